"""Every method's scores on every target. The store keeps them, so a model is scored once."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from drfold_lib.benchmark import native_labels
from drfold_lib.benchmark.cases import Case
from drfold_lib.benchmark.methods import ZERO_TO_ONE, Method, Prediction
from drfold_lib.benchmark.molprobity import molprobity_score
from drfold_lib.benchmark.native_labels import PAIR_COUNTS, pair_counts
from drfold_lib.errors import InputError
from drfold_lib.hashes import digest, file_digest
from drfold_lib.metrics.scores import MODEL_METRICS, score
from drfold_lib.pipeline.planning.keys import code_version
from drfold_lib.pipeline.results.store import Store
from drfold_lib.structure.reading import read_structure

_LABELS = ("id", "method", "source", "from_table", "status")


@dataclass(frozen=True)
class Scorer:
    cases: list[Case]
    metrics: tuple[str, ...]
    store: Store

    def table(self, methods: list[Method]) -> pd.DataFrame:
        """A row for each method and target. A failed one has no scores."""
        numbers = ["confidence", *self.metrics, "models", "tm_best", *PAIR_COUNTS]
        table = pd.DataFrame(
            [self._row(method, case) for method in methods for case in self.cases],
            columns=[*_LABELS, *numbers, "message"],
        ).astype(dict.fromkeys(numbers, float))
        if "clashscore" in table:
            table["molprobity"] = molprobity_score(table["clashscore"])
        return table

    def native_facts(self) -> pd.DataFrame:
        """By target, its native's pairs, and whether it defines each metric from 0 to 1."""
        shares = tuple(name for name in self.metrics if name in ZERO_TO_ONE)
        asked = tuple(name for name in shares if name not in MODEL_METRICS)
        rows = [self._scores(case.native, case.native, asked + PAIR_COUNTS) for case in self.cases]
        own = pd.DataFrame(rows, index=[case.target.id for case in self.cases])
        defined = own.notna().reindex(columns=shares, fill_value=True)
        return defined.join(own[["pairs", "knot_pairs"]])

    def _row(self, method: Method, case: Case) -> dict[str, Any]:
        absent = Prediction(failure="no row in the table" if method.from_table else "no model")
        prediction = method.predictions.get(case.target.id, absent)
        scores, failure = prediction.scores, prediction.failure
        if prediction.models:
            try:
                scores = self._of_models(prediction.models, case.native)
            except InputError as error:
                failure = str(error)
        return scores | {
            "method": method.name,
            "source": method.source,
            "from_table": method.from_table,
            "id": case.target.id,
            "status": "failed" if failure else "ok",
            "confidence": prediction.confidence,
            "message": failure,
        }

    def _of_models(self, models: tuple[Path, ...], native: Path) -> dict[str, float]:
        """The first model's scores, and the best TM-score of those that can be scored."""
        scores = self._scores(models[0], native, self.metrics + PAIR_COUNTS)
        if np.isnan(scores["tm"]):
            raise InputError("the model has too few C3' atoms for a TM-score")
        fits = [scores["tm"]]
        for model in models[1:]:
            with contextlib.suppress(InputError):
                fits.append(self._scores(model, native, ("tm",))["tm"])
        return scores | {"models": len(fits), "tm_best": float(np.nanmax(fits))}

    def _scores(self, model: Path, native: Path, names: tuple[str, ...]) -> dict[str, float]:
        """Only what the store lacks is computed."""
        files = (Path(native_labels.__file__), model, native)
        key = digest(code_version("evaluate"), *map(file_digest, files))
        known = self.store.read("benchmark", key) if self.store.has("benchmark", key) else {}
        if missing := [name for name in names if name not in known]:
            pair = read_structure(model), read_structure(native)
            scores = score(*pair, (name for name in missing if name not in PAIR_COUNTS))
            if not set(missing).isdisjoint(PAIR_COUNTS):
                scores.update(pair_counts(*pair))
            known |= {name: np.array(value, float) for name, value in scores.items()}
            self.store.write("benchmark", key, known)
        return {name: float(known[name]) for name in names}
