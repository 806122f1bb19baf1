"""Crops and batches. A batch depends on the seed, the step and the rank alone, so runs resume."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor

from drfold_lib.features.evidence import alignment_inputs
from drfold_lib.features.inputs import network_inputs, shortcut_inputs, template_inputs
from drfold_lib.features.pair_channels import CHANNELS, PairChannels
from drfold_lib.features.templates.hits import Hit
from drfold_lib.networks.network import SIDE_MULTIPLE, stack_padded
from drfold_lib.structure.frames import C4
from drfold_lib.structure.nucleotides import UNKNOWN
from drfold_lib.training.dataset import Alignment, Dataset, Example
from drfold_lib.training.evolution import simulated_alignment
from drfold_lib.training.labels import contact_labels, pair_labels, residue_labels, some_contacts
from drfold_lib.training.options import Options
from drfold_lib.training.variants import partners_within, some_stems

Batch = dict[str, Tensor]

_NO_PAIRS = PairChannels(np.zeros((0, 2), dtype=np.int64), np.zeros((0, len(CHANNELS)), np.float32))
#: Samples of one batch differ in length by at most this factor.
_BUCKET_RATIO = 1.2
_MAX_BATCH = 64
_PAIR_MULTIPLE = 256
#: Share of the samples that are told their true pairs, as a user may; and that are told only some.
_KNOWN_RATE, _PARTLY_KNOWN_RATE = 0.12, 0.06
#: Share of the batches that are spatial crops, their length, and the least unit they are cut from.
_MOTIF_RATE, _MOTIF_LENGTH, _MOTIF_SOURCE = 0.1, 80, 130
#: Share of the batches that see templates, and of the templates that are hidden even then.
_TEMPLATE_RATE, _TEMPLATE_DROPOUT = 0.4, 0.25
#: Share of the batches that are told a few true contacts, as a user may.
_HINT_RATE = 0.35
#: Share of the batches with a simulated alignment for each sample that has no real one.
_SIMULATED_RATE, _CONTACTS_SIMULATED_RATE = 0.3, 0.6
_VALIDATION_SAMPLES = 96


@dataclass(frozen=True, eq=False)
class _Sample:
    example: Example
    kept: Int[np.ndarray, " res"]
    #: The share of its stems that it is told.
    known: float
    alignments: tuple[Alignment, ...] = ()


class Batches:
    def __init__(self, data: Dataset, options: Options) -> None:
        self.data, self.options = data, options
        self.weights = np.array([example.weight for example in data.examples])
        self.aligned = np.array([bool(example.alignments) for example in data.examples])
        lengths = np.minimum([len(example.letters) for example in data.examples], options.crop)
        bucket = np.ceil(np.log(lengths) / np.log(_BUCKET_RATIO))
        self.buckets = [np.flatnonzero(bucket == value) for value in np.unique(bucket)]
        self.sizes = [self._batch_size(lengths[members].mean()) for members in self.buckets]
        # Short samples are cheap, so they are drawn somewhat more often than their weight says.
        self.chances = np.array([self.weights[m].sum() for m in self.buckets]) / np.power(
            self.sizes, 0.7
        )
        large = np.array([len(unit.letters) > _MOTIF_SOURCE for unit in data.units])
        self.motif_weights = large * np.bincount(
            [e.unit for e in data.examples], self.weights, len(large)
        )

    def _batch_size(self, length: float) -> int:
        # A sample's fixed costs are those of about 30 more residues along one side.
        return int(
            np.clip(round(self.options.batch_pairs / (length * (length + 30))), 1, _MAX_BATCH)
        )

    def training(self, step: int, rank: int) -> Batch:
        rng = np.random.default_rng([self.options.seed, step, rank])
        if self.motif_weights.any() and rng.random() < _MOTIF_RATE:
            length = min(_MOTIF_LENGTH, self.options.crop)
            units = _draw(self.motif_weights, self._batch_size(length), rng)
            return self._batch([self._motif(unit, length, rng) for unit in units], rng)
        bucket = _draw(self.chances, 1, rng)[0]
        members = self.buckets[bucket]
        weights = self.weights[members]
        templated = rng.random() < _TEMPLATE_RATE and self.aligned[members].any()
        if templated:
            weights = weights * self.aligned[members]
        samples = []
        for index in members[_draw(weights, self.sizes[bucket], rng)]:
            example, known = self.data.examples[index], float(rng.random() < _KNOWN_RATE)
            if known and rng.random() < 0.5:
                example = replace(example, predicted=_NO_PAIRS)
            elif rng.random() < _PARTLY_KNOWN_RATE:
                known = rng.random()
            shown = tuple(
                a for a in example.alignments if templated and rng.random() > _TEMPLATE_DROPOUT
            )
            samples.append(_Sample(example, self._crop(example, rng), known, shown))
        for_contacts = self.options.kind == "contacts"
        hinted = not for_contacts and rng.random() < _HINT_RATE
        simulated = rng.random() < (_CONTACTS_SIMULATED_RATE if for_contacts else _SIMULATED_RATE)
        return self._batch(samples, rng, hinted, simulated)

    def validation(self) -> Iterator[Batch]:
        """A fixed draw of whole examples, by cluster weight."""
        rng = np.random.default_rng(0)
        order = np.argsort(rng.exponential(size=len(self.weights)) / self.weights)
        for index in order[:_VALIDATION_SAMPLES]:
            example = self.data.examples[index]
            yield self._batch([_Sample(example, self._crop(example, rng), 0)], rng)

    def _beads(self, example: Example) -> Float[np.ndarray, "res 3 3"]:
        beads = self.data.units[example.unit].beads[example.source]
        return np.where(example.source[:, None, None] < 0, np.nan, beads)

    def _hit(self, alignment: Alignment, kept: Int[np.ndarray, " kept"]) -> Hit:
        unit, mapping = self.data.units[alignment.unit], alignment.mapping[kept]
        beads = np.where(mapping[:, None, None] < 0, np.nan, unit.beads[mapping])
        letters = np.where(mapping < 0, UNKNOWN, unit.letters[mapping])
        return Hit(unit.entry, alignment.unit, mapping, beads, letters, alignment.score, np.nan)

    def _crop(self, example: Example, rng: np.random.Generator) -> Int[np.ndarray, " kept"]:
        length, crop = len(example.letters), self.options.crop
        if length <= crop:
            return np.arange(length)
        if rng.random() < 0.5:
            return spatial_crop(self._beads(example), crop, rng)
        return np.arange(crop) + rng.integers(length - crop + 1)

    def _motif(self, index: int, length: int, rng: np.random.Generator) -> _Sample:
        """The surroundings of one residue of a large unit, with their true pairs."""
        unit = self.data.units[index]
        whole = Example(
            index, np.arange(len(unit.letters)), unit.letters, unit.chain, _NO_PAIRS, 1.0
        )
        return _Sample(whole, spatial_crop(unit.beads, length, rng), 1)

    def _batch(
        self,
        samples: list[_Sample],
        rng: np.random.Generator,
        hinted: bool = False,
        simulated: bool = False,
    ) -> Batch:
        shifts = rng.integers(SIDE_MULTIPLE, size=len(samples)).tolist()
        arrays, chosen, bins = [], [], []
        for row, (sample, shift) in enumerate(zip(samples, shifts, strict=True)):
            example, kept = sample.example, sample.kept
            beads = self._beads(example)[kept]
            partners = partners_within(self.data.units[example.unit], example.source[kept])
            letters, predicted = example.letters[kept], example.predicted.select(kept)
            known = np.where(some_stems(partners, sample.known, rng), partners, -1)
            chain = example.chain[kept].astype(np.int64)
            inputs = network_inputs(letters, chain, predicted, known, kept)
            if simulated or any(other.example.evolution for other in samples):
                evolution = example.evolution and example.evolution.select(kept)
                if simulated and evolution is None:
                    searched = predicted.partners(len(kept))
                    evolution = simulated_alignment(letters, beads, partners, searched, rng)
                inputs |= alignment_inputs(letters, evolution)
            if hinted:
                inputs |= shortcut_inputs(inputs["path"], some_contacts(beads, inputs["path"], rng))
            if any(other.alignments for other in samples):
                hits = [self._hit(alignment, kept) for alignment in sample.alignments]
                inputs |= template_inputs(inputs["letters"], hits)
            if self.options.kind == "contacts":
                contacts = contact_labels(self.data.units[example.unit], example.source[kept])
                inputs |= {"contact": contacts == 1, "judged": contacts >= 0}
            arrays.append(inputs | residue_labels(beads, partners))
            pairs, labels = pair_labels(beads, inputs["path"], rng)
            chosen.append(np.c_[np.full(len(pairs), row), pairs + shift])
            bins.append(labels)
        flat = {name: np.concatenate([labels[name] for labels in bins]) for name in bins[0]}
        flat["chosen"] = np.concatenate(chosen)
        # The CPU compiles a kernel for every new shape, so the count of pairs is rounded down.
        count = len(flat["chosen"])
        drawn = rng.permutation(count)[: count - count % _PAIR_MULTIPLE or count]
        flat = {name: array[np.sort(drawn)] for name, array in flat.items()}
        return stack_padded(arrays, shifts) | {
            name: torch.from_numpy(a) for name, a in flat.items()
        }


def spatial_crop(
    beads: Float[np.ndarray, "res 3 3"], length: int, rng: np.random.Generator
) -> Int[np.ndarray, " kept"]:
    """The residues nearest a random one. Smoothing along the chain avoids stray fragments."""
    sugars = beads[:, C4]
    centre = sugars[rng.choice(np.flatnonzero(np.isfinite(sugars[:, 0])))]
    distance = np.nan_to_num(np.linalg.norm(sugars - centre, axis=-1), nan=100.0)
    smooth = np.convolve(np.pad(distance, 3, mode="edge"), np.ones(7), mode="valid")
    return np.sort(np.argsort(smooth, kind="stable")[:length])


def _draw(weights: np.ndarray, count: int, rng: np.random.Generator) -> Int[np.ndarray, " count"]:
    return rng.choice(len(weights), count, p=weights / weights.sum())
