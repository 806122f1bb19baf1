"""Every method's scores on every target. The store keeps them, so a model is scored once."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from drfold_lib.benchmark.cases import Case
from drfold_lib.benchmark.entrants import SHARES, Entrant, Entry
from drfold_lib.errors import InputError
from drfold_lib.metrics.scores import MODEL_METRICS, score
from drfold_lib.pipeline.keys import code_version, digest, file_digest
from drfold_lib.pipeline.store import Store
from drfold_lib.structure.reading import read_structure

_LABELS = ("id", "method", "source", "tabulated", "status")


@dataclass(frozen=True)
class Scorer:
    cases: list[Case]
    metrics: tuple[str, ...]
    store: Store

    def table(self, entrants: list[Entrant]) -> pd.DataFrame:
        """A row for each entrant and target. A failed one has no scores."""
        return pd.DataFrame(
            [self._row(entrant, case) for entrant in entrants for case in self.cases],
            columns=[*_LABELS, "confidence", *self.metrics, "message"],
        ).astype(dict.fromkeys(["confidence", *self.metrics], float))

    def attainable(self) -> pd.DataFrame:
        """By target, whether its native defines each metric that runs from 0 to 1."""
        shares = tuple(name for name in self.metrics if name in SHARES)
        asked = tuple(name for name in shares if name not in MODEL_METRICS)
        rows = [self._scores(case.native, case.native, asked) for case in self.cases]
        defined = pd.DataFrame(rows, index=[case.target.id for case in self.cases]).notna()
        return defined.reindex(columns=shares, fill_value=True)

    def _row(self, entrant: Entrant, case: Case) -> dict[str, Any]:
        absent = Entry(failure="no row in the table" if entrant.tabulated else "no model")
        entry = entrant.entries.get(case.target.id, absent)
        scores, failure = entry.scores, entry.failure
        if entry.model:
            try:
                scores = self._scores(entry.model, case.native, self.metrics)
            except InputError as error:
                failure = str(error)
            if not failure and np.isnan(scores["tm"]):
                scores, failure = {}, "the model has too few C3' atoms for a TM-score"
        return scores | {
            "method": entrant.method,
            "source": entrant.source,
            "tabulated": entrant.tabulated,
            "id": case.target.id,
            "status": "failed" if failure else "ok",
            "confidence": entry.confidence,
            "message": failure,
        }

    def _scores(self, model: Path, native: Path, metrics: tuple[str, ...]) -> dict[str, float]:
        key = digest(code_version("evaluate"), file_digest(model), file_digest(native), *metrics)
        if not self.store.has("benchmark", key):
            scores = score(read_structure(model), read_structure(native), metrics)
            self.store.write("benchmark", key, {"scores": np.array([*scores.values()], float)})
        return dict(zip(metrics, self.store.read("benchmark", key)["scores"].tolist(), strict=True))
