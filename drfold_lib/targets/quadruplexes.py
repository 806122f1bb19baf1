"""Which of the residues marked `+` make up each G-quadruplex."""

import numpy as np
from jaxtyping import Bool, Int

from drfold_lib.errors import InputError
from drfold_lib.structure.nucleotides import chain_index

MAX_TETRADS = 8


def quadruplex_runs(
    marked: Bool[np.ndarray, " res"], chains: tuple[str, ...]
) -> list[Int[np.ndarray, "4 tetrad"]]:
    """Every four runs of one length are a quadruplex. A single one may also have bulges."""
    sequence, places = np.array(list("".join(chains))), np.flatnonzero(marked)
    if not len(places):
        return []
    if len(wrong := places[sequence[places] != "G"]):
        raise InputError(
            f"+ at position {wrong[0] + 1} of the structure is on {sequence[wrong[0]]}; "
            "mark only the G of a quadruplex"
        )
    runs = np.split(places, np.flatnonzero(np.diff(places + chain_index(chains)[places]) > 1) + 1)
    fours = [runs[start : start + 4] for start in range(0, len(runs), 4)]
    if all([len(run) for run in four] == [len(four[0])] * 4 for four in fours):
        found = list(map(np.array, fours))
    else:
        found = [places.reshape(4, -1)] if len(places) % 4 == 0 else []
    if not found or not all(2 <= each.shape[1] <= MAX_TETRADS for each in found):
        raise InputError(
            f"the structure's {len(places)} + are no quadruplex; mark four equal runs of "
            f"2 to {MAX_TETRADS} G, as in +++.+++.+++.+++"
        )
    return found
