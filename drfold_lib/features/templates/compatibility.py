"""A template holds a target only as far as the target's letters can form its stems."""

from dataclasses import replace

import numpy as np
from jaxtyping import Int

from drfold_lib.features.templates.hits import Hit
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import CAN_PAIR, UNKNOWN, decode
from drfold_lib.structure.pairs import canonical_partners, stems

#: A stem of this many pairs is broken if the target cannot form at least this share of them.
_MIN_STEM, _BROKEN = 3, 0.5
#: A hit is worth nothing once this share of its pairs is in broken stems.
_HOPELESS = 0.6


def without_broken_stems(hits: list[Hit], letters: Int[np.ndarray, " res"]) -> list[Hit]:
    """Each hit less the stems that the target cannot form, with a lower score for them."""
    return sorted(filter(None, (_trimmed(hit, letters) for hit in hits)), key=lambda h: -h.score)


def _trimmed(hit: Hit, letters: Int[np.ndarray, " res"]) -> Hit | None:
    partners = canonical_partners(Structure.from_beads((decode(hit.letters),), hit.beads))
    own, other = letters, letters[partners]
    mispaired = ~CAN_PAIR[own, other] & (np.maximum(own, other) != UNKNOWN)
    lost = np.zeros(len(letters), dtype=bool)
    for stem in stems(partners):
        if len(stem) >= _MIN_STEM and mispaired[stem].mean() >= _BROKEN:
            lost[stem] = lost[partners[stem]] = True
    if not lost.any():
        return hit
    hold = 1 - lost.sum() / (partners >= 0).sum() / _HOPELESS
    if hold <= 0:
        return None
    return replace(
        hit,
        mapping=np.where(lost, -1, hit.mapping),
        beads=np.where(lost[:, None, None], np.nan, hit.beads),
        letters=np.where(lost, UNKNOWN, hit.letters),
        score=float(hit.score * hold),
    )
