"""The best templates for a target: prefilter, thread, rank, and keep those that differ."""

import datetime

import numpy as np
from jaxtyping import Bool, Float, Int

from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.features.templates.alignment import Threading, thread
from drfold_lib.features.templates.domains import find_domains
from drfold_lib.features.templates.evidence import (
    agreement,
    copied_sugars,
    describe,
    identical_residues,
)
from drfold_lib.features.templates.hits import Hit
from drfold_lib.features.templates.library import Library
from drfold_lib.features.templates.prefilter import find_windows
from drfold_lib.features.templates.ranking import estimate_tm
from drfold_lib.features.templates.scoring import Query
from drfold_lib.structure.nucleotides import UNKNOWN

#: Templates threaded for a target: this budget over its length, within these bounds.
_BUDGET = 16_000
_FEWEST, _MOST = 8, 160
#: A domain gets this many times fewer.
_DOMAIN_THRIFT = 4
_MIN_ALIGNED = 4
#: An exact copy of a hit already chosen loses this share of its score.
_REDUNDANCY = 0.2
#: A domain needs no hit of its own when a hit of this score covers nearly all of it.
_TRUSTED, _NEARLY_ALL = 0.6, 0.8
#: A hit with this share of the letters of a target this long is the same RNA, and comes first.
_SAME_RNA, _MIN_UNIQUE = 0.97, 20


def search(
    library: Library,
    chains: tuple[str, ...],
    predicted: PairChannels,
    known: Int[np.ndarray, " res"] | None = None,
    max_date: datetime.date | None = None,
    allowed: Bool[np.ndarray, " template"] | None = None,
    count: int = 8,
) -> list[Hit]:
    """Up to `count` hits that differ from each other, best first.

    `known` holds partners (or -1) that override `predicted`. `max_date` excludes templates that
    are later or undated. Of the places after the second, up to half go to domains of the target.
    """
    usable = np.ones(len(library), dtype=bool) if allowed is None else allowed
    if max_date is not None:
        usable = usable & library.released_by(max_date)
    templates = np.flatnonzero(usable)
    query = Query.prepare(chains, predicted, known)
    alignments = candidates(query, library, templates)
    if not alignments:
        return []
    scores, _ = _judge(query, library, alignments)
    domains = _domain_candidates(
        query, library, templates, alignments[scores.argmax()], scores.max(), (count - 2) // 2
    )
    scores, alike = _judge(query, library, alignments + domains)
    whole = len(alignments)
    chosen = _diverse(scores[:whole], alike[:whole, :whole], count - len(domains))
    chosen += range(whole, len(scores))
    alignments += domains
    chosen.sort(key=lambda index: -scores[index])
    return [_make_hit(query, library, alignments[index], scores[index]) for index in chosen]


def candidates(
    query: Query, library: Library, templates: Int[np.ndarray, " template"], thrift: int = 1
) -> list[Threading]:
    """Distinct alignments to the most promising of `templates`."""
    count = min(max(_BUDGET // len(query), _FEWEST), _MOST, len(templates) + _FEWEST) // thrift
    windows = find_windows(library, query.profile, templates, count)
    alignments = (thread(query, library, window) for window in windows)
    distinct = {(each.template, each.mapping.tobytes()): each for each in alignments}
    return [each for each in distinct.values() if (each.mapping >= 0).sum() >= _MIN_ALIGNED]


def _domain_candidates(
    query: Query,
    library: Library,
    templates: Int[np.ndarray, " template"],
    best: Threading,
    best_score: float,
    count: int,
) -> list[Threading]:
    """The best alignment of each of up to `count` domains, where it adds to the `best` one."""
    covered = best.mapping >= 0
    parts = [
        part
        for part in find_domains(query.partners, covered)
        if best_score < _TRUSTED or covered[part].mean() < _NEARLY_ALL
    ]
    found = [best]
    for part in parts[: max(count, 0)]:
        domain = query.select(part)
        if not (alignments := candidates(domain, library, templates, _DOMAIN_THRIFT)):
            continue
        local = alignments[_judge(domain, library, alignments)[0].argmax()]
        placed = place_domain(local, part, len(query))
        repeats = (
            each.template == placed.template
            and (each.mapping == placed.mapping)[part].mean() > _NEARLY_ALL
            for each in found
        )
        if not any(repeats):
            found.append(placed)
    return found[1:]


def place_domain(local: Threading, part: slice, length: int) -> Threading:
    """The alignment of a `part` of a target, as one of the whole."""
    mapping, certainty = np.full(length, -1), np.zeros(length)
    mapping[part], certainty[part] = local.mapping, local.certainty
    return local._replace(mapping=mapping, certainty=certainty)


def _make_hit(query: Query, library: Library, alignment: Threading, score: float) -> Hit:
    template, mapping = library[alignment.template], alignment.mapping
    aligned = mapping >= 0
    letters = np.where(aligned, template.letters[mapping].astype(np.int64), UNKNOWN)
    beads = np.where(aligned[:, None, None], template.beads[mapping], np.nan)
    identity = ((letters == query.letters) & (letters != UNKNOWN)).sum() / aligned.sum()
    return Hit(
        template.name, alignment.template, mapping, beads, letters, float(score), float(identity)
    )


def _judge(
    query: Query, library: Library, alignments: list[Threading]
) -> tuple[Float[np.ndarray, " hit"], Float[np.ndarray, "hit hit"]]:
    sugars = copied_sugars(library, alignments)
    alike = agreement(sugars)
    scores = estimate_tm(describe(query, library, alignments, sugars, alike))
    itself = identical_residues(query, library, alignments).mean(1) >= _SAME_RNA
    if len(query) >= _MIN_UNIQUE and itself.any() and not itself[scores.argmax()]:
        scores[itself] += scores.max() - scores[itself].max() + 1e-6
    return scores, alike


def _diverse(
    scores: Float[np.ndarray, " hit"], alike: Float[np.ndarray, "hit hit"], count: int
) -> list[int]:
    """Choose greedily. The more hits already say the same, the less another is worth."""
    repeats = (alike / np.maximum(alike.diagonal(), 1e-9)) ** 4
    worth = scores.copy()
    chosen: list[int] = []
    for _ in range(min(count, len(scores))):
        chosen.append(int(worth.argmax()))
        worth *= 1 - _REDUNDANCY * repeats[chosen[-1]]
        worth[chosen[-1]] = -1
    return chosen
