"""An alignment, cut to the columns of its query."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, UInt8

from drfold_lib.structure.nucleotides import LETTERS, UNKNOWN, encode

#: A gap and an unknown nucleotide are one state.
GAP, STATES = UNKNOWN, len(LETTERS)
#: Rows at least this identical count as one (GREMLIN's and PLMC's default).
SAME_IDENTITY = 0.8
_ROWS_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class Alignment:
    #: Indices into `LETTERS`. The query is first.
    rows: UInt8[np.ndarray, "row res"]


def encode_rows(rows: list[str]) -> UInt8[np.ndarray, "row column"]:
    """Rows of equal length, in either case, as RNA or DNA."""
    return np.array([encode(row.upper().replace("T", "U")).astype(np.uint8) for row in rows])


def one_hot(rows: UInt8[np.ndarray, "row res"]) -> Float[np.ndarray, "row state res"]:
    return (rows[:, None] == np.arange(STATES, dtype=np.uint8)[:, None]).astype(np.float32)


def sequence_weights(rows: UInt8[np.ndarray, "row res"]) -> Float[np.ndarray, " row"]:
    """One over each row's number of near copies, itself included. Their sum is Neff."""
    flat = one_hot(rows).reshape(len(rows), -1)
    least = SAME_IDENTITY * rows.shape[1] - 1e-3
    copies = np.zeros(len(rows))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        stop = start + _ROWS_AT_ONCE
        alike = flat[start:stop] @ flat[start:].T >= least
        copies[start:stop] += alike.sum(1)
        copies[stop:] += alike[:, _ROWS_AT_ONCE:].sum(0)
    return 1 / copies


def subsample(
    weights: Float[np.ndarray, " row"], count: int, rng: np.random.Generator
) -> np.ndarray:
    """The query's row and a draw of the others by weight, `count` at most, in their order."""
    order = rng.exponential(size=len(weights)) / weights
    order[0] = -1
    return np.sort(np.argsort(order)[:count])
