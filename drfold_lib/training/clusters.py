"""Grouping similar sequences, so that a family with many entries does not drown the rest."""

import numpy as np
from Bio.Align import PairwiseAligner
from jaxtyping import Int

_WORD = 6
_CANDIDATES = 5
#: Longer sequences are compared by their words alone.
_MAX_ALIGNED = 600
ALIGNER = PairwiseAligner(
    mode="global",
    match_score=1,
    mismatch_score=0,
    open_gap_score=-1.5,
    extend_gap_score=-0.1,
    end_gap_score=0,
)


def cluster_sequences(sequences: list[str], identity: float = 0.8) -> Int[np.ndarray, " sequence"]:
    """A label for each: longest first, each joins a like-sized representative or becomes one."""
    labels = np.full(len(sequences), -1)
    representatives: list[tuple[str, set[str]]] = []
    for index in sorted(range(len(sequences)), key=lambda k: (-len(sequences[k]), sequences[k])):
        sequence = sequences[index]
        size = _WORD if len(sequence) <= _MAX_ALIGNED else 2 * _WORD
        words = {sequence[k : k + size] for k in range(len(sequence) - size + 1)}
        shared = [
            (len(words & other_words), label)
            for label, (other, other_words) in enumerate(representatives)
            if len(other) <= 1.5 * len(sequence)
        ]
        for count, label in sorted(shared, reverse=True)[:_CANDIDATES]:
            if len(sequence) > _MAX_ALIGNED:
                similar = count >= identity**size * len(words)
            else:
                similar = ALIGNER.score(sequence, representatives[label][0]) >= identity * len(
                    sequence
                )
            if similar:
                labels[index] = label
                break
        else:
            labels[index] = len(representatives)
            representatives.append((sequence, words))
    return labels
