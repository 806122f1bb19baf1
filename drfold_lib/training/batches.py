"""Batches of a few fixed shapes. One depends on the seed, the step and the rank alone."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import torch
from jaxtyping import Int
from torch import Tensor

from drfold_lib.features.evidence import alignment_inputs
from drfold_lib.features.inputs import network_inputs, shortcut_inputs, template_inputs
from drfold_lib.features.templates.hits import Hit
from drfold_lib.networks.network import SIDE_MULTIPLE, stack_padded
from drfold_lib.structure.nucleotides import UNKNOWN
from drfold_lib.training.dataset import Dataset, TemplateMatch
from drfold_lib.training.evolution import simulated_alignment
from drfold_lib.training.labels import (
    UNLABELLED,
    contact_labels,
    pair_labels,
    pairing_trust,
    residue_labels,
    some_contacts,
)
from drfold_lib.training.options import Options
from drfold_lib.training.samples import NO_PAIRS, Sample, Samples, cropped, example_beads
from drfold_lib.training.variants import misled, partners_within, some_stems

Batch = dict[str, Tensor]
Arrays = dict[str, np.ndarray]

#: A sample is padded to the next of these sides. Each shape costs a compilation or a GPU graph.
_SIDES = (24, 32, 48, 64, 80, 96, 112, 128, 160, 192, 224, 256, *range(320, 4096, 64))
_MAX_BATCH = 64
#: A side's chance is its examples' weight over this power of its batch size. Short samples are
#: cheap, so they are drawn somewhat more often than their weight says.
_SIZE_POWER = 0.8
#: Pairs in a batch, for each of its places, on which the binned heads are trained. All of them
#: would cost as much as the trunk.
_PAIRS_PER_PLACE = 12
#: Share of the samples that are told their true pairs, as a user may; and that are told only some.
_KNOWN_RATE, _PARTLY_KNOWN_RATE = 0.12, 0.06
#: Share of the samples that are given a guess at their pairs, as a second pass is.
_GUESS_RATE = 0.25
#: Share of the samples with templates that see them, and of the templates hidden even then.
_TEMPLATE_RATE, _TEMPLATE_DROPOUT = 0.45, 0.25
#: Share of the samples that are told a few true contacts, as a user may.
_HINT_RATE = 0.2
#: Share of the samples with a simulated alignment, of those that have no real one.
_SIMULATED_RATE, _CONTACTS_SIMULATED_RATE = 0.15, 0.6
_VALIDATION_SAMPLES = 192


class Batches:
    def __init__(self, data: Dataset, options: Options) -> None:
        self.data, self.options, self.samples = data, options, Samples(data, options)
        sides = [0, *(side for side in _SIDES if side < options.crop), options.crop]
        self.spans = [range(low + 1, high + 1) for low, high in pairwise(sides)]
        # A sample's fixed costs are those of about 30 more residues along one side.
        self.sizes = [
            int(np.clip(round(options.batch_pairs / (side * (side + 30))), 1, _MAX_BATCH))
            for side in sides[1:]
        ]
        weights = np.array([self.samples.structures.weight(span) for span in self.spans])
        chances = weights / np.power(self.sizes, _SIZE_POWER)
        self.chances = chances / chances.sum()

    def __deepcopy__(self, memo: dict[int, object]) -> "Batches":
        """Lightning's weight averaging copies the whole task, and this part never changes."""
        return self

    def training(self, step: int, rank: int) -> Batch:
        rng = np.random.default_rng([self.options.seed, step, rank])
        shape = rng.choice(len(self.spans), p=self.chances)
        span = self.spans[shape]
        samples = [self.samples.draw(span, rng) for _ in range(self.sizes[shape])]
        return self._batch([self._arrays(sample, rng, True) for sample in samples], span[-1], rng)

    def validation(self) -> Iterator[Batch]:
        """A fixed draw of whole units by cluster weight, told nothing but their sequence."""
        rng, examples = np.random.default_rng(0), self.samples.structures.examples
        examples = [e for e in examples if len(e.source) == len(self.data.units[e.unit].letters)]
        order = np.argsort(rng.exponential(size=len(examples)) / [e.weight for e in examples])
        drawn = [examples[index] for index in order[:_VALIDATION_SAMPLES]]
        samples = [cropped(self.data.units[e.unit], e, self.options.crop, rng) for e in drawn]
        for span, size in zip(self.spans, self.sizes, strict=True):
            rows = [self._arrays(s, rng, False) for s in samples if len(s.kept) in span]
            for start in range(0, len(rows), size):
                yield self._batch(rows[start : start + size], span[-1], rng)

    def _arrays(self, sample: Sample, rng: np.random.Generator, helped: bool) -> Arrays:
        """Inputs and labels. If `helped`, it may get what a user or an earlier pass gives."""

        def happens(rate: float) -> bool:
            return helped and bool(sample.unit.entry) and rng.random() < rate

        example, kept, for_contacts = sample.example, sample.kept, self.options.kind == "contacts"
        beads, letters = example_beads(sample.unit, example)[kept], example.letters[kept]
        partners = partners_within(sample.unit, example.source[kept])
        predicted = example.predicted.select(kept)
        folded, known, guessed = predicted.partners(len(kept)), None, None
        if sample.is_motif or happens(_KNOWN_RATE):
            known, predicted = partners, NO_PAIRS if happens(0.5) else predicted
        elif happens(_PARTLY_KNOWN_RATE):
            known = np.where(some_stems(partners, rng.random(), rng), partners, -1)
        elif happens(_GUESS_RATE):
            guessed = misled(partners, folded, rng)
        chain = example.chain[kept].astype(np.int64)
        arrays = network_inputs(letters, chain, predicted, known, kept, guessed)
        if example.evolution is not None:
            arrays |= alignment_inputs(letters, example.evolution.select(kept))
        elif happens(_CONTACTS_SIMULATED_RATE if for_contacts else _SIMULATED_RATE):
            simulated = simulated_alignment(letters, beads, partners, folded, rng)
            arrays |= alignment_inputs(letters, simulated)
        if for_contacts:
            contacts = contact_labels(sample.unit, example.source[kept])
            arrays |= {"contact": contacts == 1, "judged": contacts >= 0}
        elif happens(_HINT_RATE):
            arrays |= shortcut_inputs(arrays["path"], some_contacts(beads, arrays["path"], rng))
        if example.templates and happens(_TEMPLATE_RATE):
            shown = (match for match in example.templates if not happens(_TEMPLATE_DROPOUT))
            arrays |= template_inputs(letters, [self._hit(match, kept) for match in shown])
        labels = residue_labels(beads, partners)
        if not sample.unit.entry:
            labels["pairing_trust"] = pairing_trust(partners, predicted)
        return arrays | labels | {"beads": beads}

    def _hit(self, match: TemplateMatch, kept: Int[np.ndarray, " kept"]) -> Hit:
        unit, mapping = self.data.units[match.unit], match.mapping[kept]
        beads = np.where(mapping[:, None, None] < 0, np.nan, unit.beads[mapping])
        letters = np.where(mapping < 0, UNKNOWN, unit.letters[mapping])
        return Hit(unit.entry, match.unit, mapping, beads, letters, match.score, np.nan)

    def _batch(self, rows: list[Arrays], side: int, rng: np.random.Generator) -> Batch:
        side += -side % SIDE_MULTIPLE
        count = _PAIRS_PER_PLACE * side * len(rows)
        share = count / max(sum(row["placed"].sum() for row in rows), 1)
        shifts, labelled = [], []
        for index, row in enumerate(rows):
            shifts.append(int(rng.integers(min(SIDE_MULTIPLE, side - len(row["mask"]) + 1))))
            pairs, bins = pair_labels(row.pop("beads"), row["path"], share, rng)
            labelled.append(
                bins | {"chosen": np.c_[np.full(len(pairs), index), pairs + shifts[-1]]}
            )
        flat = {}
        for name in labelled[0]:
            values = np.concatenate([labels[name] for labels in labelled])
            flat[name] = torch.full((count, *values.shape[1:]), UNLABELLED * (name != "chosen"))
            flat[name][: len(values)] = torch.from_numpy(values)
        # The first row says what a batch holds. Zeros tell a network nothing.
        letters, path = rows[0]["letters"], rows[0]["path"]
        blank = alignment_inputs(letters, None)
        if self.options.kind != "contacts":
            blank |= shortcut_inputs(path, []) | template_inputs(letters, [])
        return stack_padded([blank | rows[0], *rows[1:]], shifts, side) | flat
