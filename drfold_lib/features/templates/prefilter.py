"""A quick pass over the whole library that picks the stretches worth threading onto."""

from typing import NamedTuple

import numba
import numpy as np
from jaxtyping import Float, Int

from drfold_lib.features.templates.library import Library

#: Scores are whole multiples of one part in this many.
_GRAIN = 32
_GAP_OPEN, _GAP_EXTEND = 3.0, 0.3
#: The target is padded to a multiple of this, so that its loop is all vector instructions.
_LANES = 32
#: The most residues of the target that a gap passes for each of the template's.
_LEAP = 4
_ZERO = np.int32(0)
#: What a template loses for each unit of |log(its length / the target's)|, times sqrt(length).
_SIZE_PENALTY = 1.0


class Window(NamedTuple):
    """The residues `start:stop` of one template."""

    template: int
    start: int
    stop: int


def find_windows(
    library: Library,
    profile: Float[np.ndarray, "context letter res"],
    templates: Int[np.ndarray, " template"],
    count: int,
) -> list[Window]:
    """Up to `count` windows: the best local matches, and the best among like-sized templates."""
    length = profile.shape[-1]
    margin = 8 + length // 4
    span = length + 2 * margin
    padding = ((0, 0), (0, 0), (0, -length % _LANES))
    table = np.pad(_GRAIN * profile, padding, constant_values=-_GRAIN * _GAP_OPEN)
    table = np.rint(table).astype(np.int32)
    peaks = _scan(table, library.contexts, library.letters, library.starts, templates, span)
    template, score, end, target_end = peaks.T
    size = np.diff(library.starts)[template]
    start = np.clip(end - target_end - margin, 0, np.maximum(size - span, 0))
    stop = np.minimum(start + span, size)
    mismatch = _SIZE_PENALTY * np.sqrt(length) * np.abs(np.log(size / length))
    rankings = [np.argsort(-merit, kind="stable") for merit in (score / _GRAIN - mismatch, score)]
    chosen: dict[tuple[int, ...], Window] = {}
    for peak in np.stack(rankings, axis=1).flat:
        window = Window(int(template[peak]), int(start[peak]), int(stop[peak]))
        # Ribosomes repeat: the same score at the same place of the target is the same match.
        key = window if size[peak] <= span else (score[peak], target_end[peak])
        chosen.setdefault(key, window)
        if len(chosen) == count:
            break
    return list(dict.fromkeys(chosen.values()))


@numba.njit(cache=True)
def _scan(
    table: Int[np.ndarray, "context letter res"],
    contexts: np.ndarray,
    letters: np.ndarray,
    starts: np.ndarray,
    templates: np.ndarray,
    span: int,
) -> Int[np.ndarray, "peak 4"]:
    """Smith-Waterman without traceback. A gap always moves along the template, so the cells of
    a row do not depend on each other.

    For each `span` residues of each template: the template, the best score that ends there, and
    where it ends in the template and in the target.
    """
    length = table.shape[2]
    opening, extension = np.int32(_GRAIN * _GAP_OPEN), np.int32(_GRAIN * _GAP_EXTEND)
    sizes = starts[templates + 1] - starts[templates]
    peaks = np.zeros((((sizes + span - 1) // span).sum(), 4), np.int64)
    # The best paths, and the best that may go on as a gap, for the last row and this one.
    best, gap = np.empty((2, _LEAP + length), np.int32), np.empty((2, _LEAP + length), np.int32)
    peak = -1
    for template in templates:
        best[:] = gap[:] = 0
        first = starts[template]
        for j in range(starts[template + 1] - first):
            if j % span == 0:
                peak += 1
                peaks[peak, 0], peaks[peak, 2] = template, j
            context, letter = contexts[first + j], letters[first + j]
            row, last, top = j & 1, ~j & 1, np.int32(0)
            for i in range(length):
                here = i + _LEAP
                matched = max(np.int32(best[last, here - 1] + table[context, letter, i]), _ZERO)
                leapt = np.int32(gap[last, i] - extension)
                gapped = max(gap[last, here], gap[last, here - 2], leapt)
                best[row, here] = max(matched, gapped)
                gap[row, here] = max(np.int32(gapped - extension), np.int32(matched - opening))
                top = max(top, matched)
            if top > peaks[peak, 1]:
                end = np.argmax(best[row, _LEAP:])
                peaks[peak, 1], peaks[peak, 2], peaks[peak, 3] = top, j, end
    return peaks
