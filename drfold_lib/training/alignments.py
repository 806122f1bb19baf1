"""Templates for the training examples, found among the data set's own units."""

from dataclasses import replace
from itertools import groupby

import numpy as np
from jaxtyping import Int

from drfold_lib.features.templates.library import Library, Template
from drfold_lib.features.templates.search import search
from drfold_lib.structure.nucleotides import decode, split_chains
from drfold_lib.training.dataset import Example, TemplateMatch, Unit

_KEPT_HITS = 5
#: Share of the searches from which the example's whole cluster is hidden, not just its entry.
_HIDDEN_RATE = 0.5
#: Share of the domains and homologues that are searched at all, since each needs its own search.
_PART_RATE = 0.2


def unit_library(units: list[Unit]) -> Library:
    """The units in their order, each named by its entry."""
    return Library.from_templates(
        [Template(u.entry, None, u.letters, u.chain, u.beads, u.partners) for u in units]
    )


def with_templates(
    examples: list[Example], units: list[Unit], clusters: Int[np.ndarray, " unit"], seed: int
) -> list[Example]:
    """The examples with their alignments. Mutants share those of the sequence before them."""
    library = unit_library(units)
    result = []
    for (unit, source), group in groupby(examples, lambda e: (e.unit, tuple(e.source.tolist()))):
        alike = list(group)
        rng = np.random.default_rng([seed, unit, len(source), source[0] + 1])
        alignments: tuple[TemplateMatch, ...] = ()
        if source == tuple(range(len(units[unit].letters))) or rng.random() < _PART_RATE:
            allowed = library.names != units[unit].entry
            if rng.random() < _HIDDEN_RATE:
                allowed &= clusters != clusters[unit]
            chains = split_chains(decode(alike[0].letters), alike[0].chain)
            hits = search(library, chains, alike[0].predicted, allowed=allowed, count=_KEPT_HITS)
            alignments = tuple(TemplateMatch(hit.template, hit.mapping, hit.score) for hit in hits)
        result += [replace(example, templates=alignments) for example in alike]
    return result
