"""Alignments of a target to templates, in a form that needs NumPy alone."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.errors import InputError

FORMAT = 1

#: A hit is promising from this score on, as chosen on the validation set.
_MIN_SCORE = 0.33
#: So is a close relative of one domain, or of a short RNA, although neither can score high.
_CLOSE_IDENTITY, _CLOSE_RESIDUES = 0.8, 40


@dataclass(frozen=True, eq=False)
class Hit:
    """One template, laid along the target."""

    #: The entry and its chains, such as `1ehz_A`.
    name: str
    #: The template's index in the library.
    template: int
    #: The template's residue for each of the target's, or -1. Only resolved residues are aligned.
    mapping: Int[np.ndarray, " res"]
    #: The template's P, C4' and N in Å; NaN where unaligned or absent.
    beads: Float[np.ndarray, "res 3 3"]
    #: The template's letters; `UNKNOWN` where unaligned.
    letters: Int[np.ndarray, " res"]
    #: An estimate of the TM-score that copying `beads` gives.
    score: float
    #: The share of aligned residues that have the target's letter.
    identity: float


def if_promising(hits: list[Hit]) -> list[Hit]:
    """All of them, or none if all are doubtful: those mislead as often as they help."""

    def is_close(hit: Hit) -> bool:
        enough = min(_CLOSE_RESIDUES, _CLOSE_IDENTITY * len(hit.mapping))
        return hit.identity >= _CLOSE_IDENTITY and (hit.mapping >= 0).sum() >= enough

    return hits if any(hit.score >= _MIN_SCORE or is_close(hit) for hit in hits) else []


def pack_hits(hits: list[Hit]) -> dict[str, np.ndarray]:
    """One target's hits as plain arrays, for `np.savez`."""
    columns = {field.name: [getattr(hit, field.name) for hit in hits] for field in fields(Hit)}
    return {"format": np.array(FORMAT)} | {key: np.array(rows) for key, rows in columns.items()}


def unpack_hits(arrays: Mapping[str, np.ndarray]) -> list[Hit]:
    """The inverse of `pack_hits`."""
    if arrays["format"] != FORMAT:
        raise InputError(f"template hits have format {arrays['format']}; run the search again")
    columns = (arrays[field.name] for field in fields(Hit))
    return list(map(Hit, *(rows.tolist() if rows.ndim == 1 else rows for rows in columns)))
