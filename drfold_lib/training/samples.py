"""Drawing one training sample of a given length: which RNA it is, and how it is varied."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.features.pair_channels import CHANNELS, PairChannels
from drfold_lib.structure.frames import C4
from drfold_lib.training.chimeras import Molecule, cuts, graft
from drfold_lib.training.dataset import Dataset, Example, Unit
from drfold_lib.training.options import Options
from drfold_lib.training.variants import mutated, partners_within, with_tails

NO_PAIRS = PairChannels(np.zeros((0, 2), dtype=np.int64), np.zeros((0, len(CHANNELS)), np.float32))
#: Share of the samples that are spatial crops, their lengths, and the least unit they are cut from.
_MOTIF_RATE, _MOTIF_LENGTHS, _MOTIF_SOURCE = 0.08, range(40, 200), 200
#: Share of the samples that are mutated afresh, and that get ends of unknown shape.
_MUTANT_RATE, _TAIL_RATE = 0.6, 0.15
#: A chimera has up to this many grafts, from this many tries.
_MAX_GRAFTS, _GRAFT_TRIES = 3, 10


@dataclass(frozen=True, eq=False)
class Sample:
    unit: Unit
    example: Example
    #: The positions of `example` that the crop keeps.
    kept: Int[np.ndarray, " res"]
    #: Its strands are cut out of their context, so it must be told its pairs.
    is_motif: bool = False


class Pool:
    """Examples in order of length, to be drawn by weight."""

    def __init__(self, examples: list[Example], crop: int, length_power: float = 0.0) -> None:
        self.examples = sorted(examples, key=lambda example: len(example.letters))
        self.lengths = np.minimum([len(example.letters) for example in self.examples], crop)
        weights = np.array([example.weight for example in self.examples])
        self.below = np.r_[0, np.cumsum(weights * self.lengths**length_power)]

    def weight(self, lengths: range) -> float:
        low, high = self._span(lengths)
        return high - low

    def draw(self, lengths: range, rng: np.random.Generator) -> Example:
        place = np.searchsorted(self.below, rng.uniform(*self._span(lengths)), side="right")
        return self.examples[place - 1]

    def _span(self, lengths: range) -> tuple[float, float]:
        low, high = self.below[np.searchsorted(self.lengths, [lengths.start, lengths.stop])]
        return low, high


class Samples:
    def __init__(self, data: Dataset, options: Options) -> None:
        self.units, self.options = data.units, options
        solved = [example for example in data.examples if data.units[example.unit].entry]
        unsolved = [example for example in data.examples if not data.units[example.unit].entry]
        self.structures, self.pairings = Pool(solved, options.crop), Pool(unsolved, options.crop)
        self.parts = Pool(solved, options.crop, length_power=1)
        large = np.array([len(unit.letters) > _MOTIF_SOURCE for unit in data.units])
        self.motif_weights = large * np.bincount(
            [e.unit for e in solved], [e.weight for e in solved], len(large)
        )

    def draw(self, lengths: range, rng: np.random.Generator) -> Sample:
        """`structures` must have some of these `lengths`."""
        options, most = self.options, lengths[-1]
        if most in _MOTIF_LENGTHS and self.motif_weights.any() and rng.random() < _MOTIF_RATE:
            return self._motif(most, rng)
        unsolved = self.pairings.weight(lengths) and rng.random() < options.pairing_rate
        example = (self.pairings if unsolved else self.structures).draw(lengths, rng)
        unit = self.units[example.unit]
        grafted = not unsolved and rng.random() < options.chimera_rate
        if grafted and (chimera := self._chimera(lengths, rng)):
            unit, example = chimera.unit, _whole(chimera)
        if example.evolution is None:
            if rng.random() < _MUTANT_RATE:
                example = mutated(example, partners_within(unit, example.source), rng)
            if rng.random() < _TAIL_RATE:
                example = with_tails(example, most - len(example.letters), rng)
        return cropped(unit, example, most, rng)

    def _motif(self, length: int, rng: np.random.Generator) -> Sample:
        """The surroundings of one residue of a large unit."""
        chances = self.motif_weights / self.motif_weights.sum()
        unit = self.units[rng.choice(len(chances), p=chances)]
        whole = mutated(_whole(Molecule(unit, NO_PAIRS)), unit.partners, rng)
        return Sample(unit, whole, _spatial_crop(unit.beads, length, rng), is_motif=True)

    def _chimera(self, lengths: range, rng: np.random.Generator) -> Molecule | None:
        """Grafts are added until there are enough of them and the length is right."""
        host, wanted = self._part(lengths.stop, rng), rng.integers(1, _MAX_GRAFTS + 1)
        sites, made, found = cuts(host.unit), 0, None
        for _ in range(_GRAFT_TRIES):
            if not len(sites):
                host = self._part(lengths.stop, rng)
                sites = cuts(host.unit)
                continue
            donor = self._part(2 * lengths.stop, rng)
            branches = cuts(donor.unit)
            total = len(host.unit.letters) - np.diff(sites) + np.diff(branches).T
            reach = np.where(total < lengths.stop, np.minimum(total, lengths.start), 0)
            if reach.max(initial=0) < min(len(host.unit.letters), lengths.start):
                continue
            site, branch = rng.choice(np.argwhere(reach == reach.max()))
            if (grown := graft(host, sites[site], donor, branches[branch])) is None:
                continue
            host, made = grown, made + 1
            if len(host.unit.letters) in lengths:
                found = host
                if made >= wanted:
                    break
            sites = cuts(host.unit)
        return found

    def _part(self, limit: int, rng: np.random.Generator) -> Molecule:
        example = self.parts.draw(range(limit), rng)
        unit = self.units[example.unit]
        beads, partners = example_beads(unit, example), partners_within(unit, example.source)
        own = Unit(unit.entry, example.letters, example.chain, beads, partners)
        return Molecule(own, example.predicted)


def example_beads(unit: Unit, example: Example) -> Float[np.ndarray, "res 3 3"]:
    return np.where(example.source[:, None, None] < 0, np.nan, unit.beads[example.source])


def cropped(unit: Unit, example: Example, crop: int, rng: np.random.Generator) -> Sample:
    """All of an example that fits; else a stretch of it, or the surroundings of one residue."""
    length = len(example.letters)
    if length > crop and unit.entry and rng.random() < 0.5:
        return Sample(unit, example, _spatial_crop(example_beads(unit, example), crop, rng))
    start = rng.integers(max(length - crop, 0) + 1)
    return Sample(unit, example, np.arange(length)[start : start + crop])


def _whole(molecule: Molecule) -> Example:
    unit = molecule.unit
    return Example(
        -1, np.arange(len(unit.letters)), unit.letters, unit.chain, molecule.predicted, 1
    )


def _spatial_crop(
    beads: Float[np.ndarray, "res 3 3"], length: int, rng: np.random.Generator
) -> Int[np.ndarray, " kept"]:
    """The residues nearest a random one. Smoothing along the chain avoids stray fragments."""
    sugars = beads[:, C4]
    centre = sugars[rng.choice(np.flatnonzero(np.isfinite(sugars[:, 0])))]
    distance = np.nan_to_num(np.linalg.norm(sugars - centre, axis=-1), nan=100.0)
    smooth = np.convolve(np.pad(distance, 3, mode="edge"), np.ones(7), mode="valid")
    return np.sort(np.argsort(smooth, kind="stable")[:length])
