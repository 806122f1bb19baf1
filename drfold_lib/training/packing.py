"""From a folder of structure files to a packed data set."""

import datetime
import logging
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from rich.progress import track

from drfold_lib.errors import InputError
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.structure.nucleotides import decode, split_chains
from drfold_lib.structure.reading import read_entry, structure_files
from drfold_lib.training.clusters import cluster_sequences
from drfold_lib.training.dataset import Dataset, Example, Unit
from drfold_lib.training.homologues import Homologue, thread_families
from drfold_lib.training.units import split_units
from drfold_lib.training.variants import domains, mutate, partners_within

#: Longer units are learnt as domains and spatial crops; ViennaRNA gets them mostly wrong.
MAX_WHOLE = 450
#: Units longer than this also give domains.
_MIN_DIVIDED = 130
#: A cluster of n units weighs n to this power in all.
_CLUSTER_POWER = 0.3
_FAMILY_WEIGHT = 0.7

log = logging.getLogger(__name__)


def pack(
    folder: Path,
    before: datetime.date | None,
    mutants: int = 12,
    families: Path | None = None,
    seed: int = 0,
    cores: int = 1,
) -> Dataset:
    """Pack the structures released before a date.

    `mutants` is how many a lone sequence gets; `families` is a folder of Stockholm alignments.
    """
    files = structure_files(folder)
    with ProcessPoolExecutor(cores) as pool:
        distinct: dict[tuple[bytes, bytes], Unit] = {}
        read = pool.map(partial(_read, before=before), files, chunksize=8)
        for read_units in track(read, "Reading", len(files)):
            for unit in read_units:
                distinct.setdefault((unit.letters.tobytes(), unit.chain.tobytes()), unit)
        units = list(distinct.values())
        if not units:
            released = f" released before {before}" if before else ""
            raise InputError(f"{folder}: no usable RNA structure{released}; add PDB or mmCIF files")
        labels = cluster_sequences([decode(unit.letters) for unit in units])
        shares = np.bincount(labels)[labels] ** (_CLUSTER_POWER - 1.0)
        make = partial(_examples, mutants=mutants, seed=seed)
        made = pool.map(make, range(len(units)), units, shares, chunksize=8)
        examples = [example for group in track(made, "Folding", len(units)) for example in group]
        if families is not None:
            found = list(thread_families(families, units, seed))
            made = pool.map(family_examples, found)
            examples += [e for group in track(made, "Threading", len(found)) for e in group]
    log.info("%d units in %d clusters; %d examples", len(units), labels.max() + 1, len(examples))
    return Dataset(units, examples)


def make_example(
    index: int, unit: Unit, source: np.ndarray, letters: np.ndarray, weight: float
) -> Example:
    """Predict the pairs of `letters`, as they would be for a target."""
    chain = np.maximum.accumulate(
        np.where(source < 0, unit.chain[source[source >= 0][0]], unit.chain[source])
    )
    predicted = predict_pairs(split_chains(decode(letters), chain))
    return Example(index, source, letters, chain, predicted, weight)


def family_examples(family: list[Homologue]) -> list[Example]:
    """A family of n members weighs as much as `_FAMILY_WEIGHT` times the root of n lone units."""
    weight = _FAMILY_WEIGHT / len(family) ** 0.5
    return [
        Example(
            m.unit,
            m.source,
            m.letters,
            np.zeros_like(m.letters),
            predict_pairs((decode(m.letters),)),
            weight,
        )
        for m in family
    ]


def _read(path: Path, before: datetime.date | None) -> list[Unit]:
    try:
        entry = read_entry(path)
    except InputError as error:
        log.warning("Skipped %s", error)
        return []
    if before is not None and entry.release_date is None:
        log.warning("Skipped %s: it has no release date to hold against %s", path, before)
        return []
    if before is not None and entry.release_date is not None and entry.release_date >= before:
        return []
    return split_units(path.name.split(".")[0], entry.structure)


def _examples(index: int, unit: Unit, share: float, mutants: int, seed: int) -> list[Example]:
    rng = np.random.default_rng([seed, index])
    length = len(unit.letters)
    whole = np.arange(length)
    examples = []
    if length <= MAX_WHOLE:
        # An RNA with hardly a pair takes its shape from a protein that we do not see.
        weight = share * (1.0 if (unit.partners >= 0).mean() > 0.2 else 0.25)
        count = int(np.ceil(mutants * weight * min(1.0, 150 / length)))
        examples.append(
            make_example(index, unit, whole, unit.letters, weight * (0.3 if count else 1))
        )
        for _ in range(count):
            letters = mutate(unit.letters, unit.partners, rng)
            examples.append(make_example(index, unit, whole, letters, weight * 0.7 / count))
    if length > _MIN_DIVIDED and mutants:
        weight = share * length / 150
        found = domains(unit, int(np.ceil(1.5 * mutants * weight)), rng)
        for source in found:
            letters = unit.letters[source]
            if rng.random() < 0.6:
                letters = mutate(letters, partners_within(unit, source), rng)
            examples.append(
                make_example(index, unit, source, letters, min(weight / len(found), 0.3))
            )
    return examples
