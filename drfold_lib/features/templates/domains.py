"""Stretches of a target that may have templates of their own."""

import numpy as np
from jaxtyping import Bool, Int

_MIN_LENGTH = 10
#: A larger share of the target than this is served by the search for the whole.
_MAX_SHARE = 0.7
#: A shorter uncovered stretch is a tail or a loop, not a domain.
_MIN_UNCOVERED = 20


def find_domains(
    partners: Int[np.ndarray, " res"], covered: Bool[np.ndarray, " res"]
) -> list[slice]:
    """What the best hit leaves uncovered, then the largest stretches that a pair closes."""
    longest = _MAX_SHARE * len(partners)
    edges = np.flatnonzero(np.diff(np.r_[True, covered, True])).reshape(-1, 2)
    uncovered = [slice(a, b) for a, b in edges.tolist() if b - a >= _MIN_UNCOVERED]
    closed: list[slice] = []
    for start, last in enumerate(partners.tolist()):
        if _MIN_LENGTH <= last + 1 - start <= longest and (not closed or start >= closed[-1].stop):
            closed.append(slice(start, last + 1))
    return [
        part
        for parts in (uncovered, closed)
        for part in sorted(parts, key=lambda part: part.start - part.stop)
    ]
