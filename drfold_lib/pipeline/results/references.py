"""How a variant's best model compares with that of its `reference`, such as the wild type."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from drfold_lib.hashes import digest, file_digest
from drfold_lib.pipeline.planning.plan import Row
from drfold_lib.pipeline.results.folder import ResultFolder
from drfold_lib.pipeline.results.store import DamagedEntryError
from drfold_lib.pipeline.running.compiling import numba_cache
from drfold_lib.structure.model import Structure

COLUMNS = ("reference_tm", "reference_pairs")
_STORED_AS = "reference"
_CODE = file_digest(Path(__file__))


def stored_comparison(results: ResultFolder, row: Row, reference: Row) -> dict[str, float] | None:
    try:
        stored = results.store.read(_STORED_AS, _key(row, reference))
    except (FileNotFoundError, DamagedEntryError):
        return None
    return {name: stored[name].item() for name in COLUMNS}


def store_comparison(results: ResultFolder, row: Row, reference: Row) -> None:
    """Compare the two published models, unless an earlier run has."""
    if stored_comparison(results, row, reference) is None:
        numba_cache(results.work / "cache" / "numba")
        models = (
            _best_model(results.predictions / r.folder, r.product_key) for r in (row, reference)
        )
        scores = zip(COLUMNS, map(np.asarray, compare(*models)), strict=True)
        results.store.write(_STORED_AS, _key(row, reference), dict(scores))


def compare(variant: Structure, reference: Structure) -> tuple[float, float]:
    """The TM-score on the reference's length, and the share of its canonical pairs that are kept.

    A value that is undefined is NaN.
    """
    from drfold_lib.metrics.sequence_alignment import variant_residues
    from drfold_lib.metrics.tm import tm_score
    from drfold_lib.structure.pairs import canonical_partners

    ours, theirs = variant_residues(variant, reference)
    traces = variant.atom("C3'")[ours], reference.atom("C3'")[theirs]
    tm = tm_score(*traces, len(reference)) if len(ours) >= 3 else np.nan
    in_reference = dict(zip(ours.tolist(), theirs.tolist(), strict=True))
    formed = {
        (in_reference.get(first), in_reference.get(second))
        for first, second in enumerate(canonical_partners(variant).tolist())
    }
    pairs = {pair for pair in enumerate(canonical_partners(reference).tolist()) if pair[1] >= 0}
    return tm, len(pairs & formed) / len(pairs) if pairs else np.nan


@lru_cache(2)
def _best_model(folder: Path, key: str) -> Structure:
    from drfold_lib.structure.reading import read_structure

    return read_structure(folder / "model_1.pdb")


def _key(row: Row, reference: Row) -> str:
    return digest(_CODE, row.product_key, reference.product_key)
