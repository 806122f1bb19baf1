"""From a folder of structure files to a packed data set."""

import datetime
import hashlib
import logging
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from rich.progress import track

from drfold_lib.errors import InputError
from drfold_lib.structure.nucleotides import decode
from drfold_lib.structure.reading import read_entry, structure_files
from drfold_lib.training.aligned_examples import with_family
from drfold_lib.training.alignments import with_templates
from drfold_lib.training.clusters import cluster_sequences
from drfold_lib.training.dataset import Dataset, Example, Unit, checksum
from drfold_lib.training.examples import family_examples, unit_examples
from drfold_lib.training.homologues import Homologue, family_files, thread_families
from drfold_lib.training.pairings import pairing_example, read_pairings
from drfold_lib.training.units import split_units

#: A cluster of n units weighs n to this power in all.
_CLUSTER_POWER = 0.3
_SEARCHES_IN_A_TASK = 1000
#: Members of a family that may get couplings of their own, and all that a contact network gets.
_ALIGNED_MEMBERS = 12
#: Packing has a seed of its own, so that every run shares one data set.
_SEED = 0

Item = TypeVar("Item")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PackOptions:
    #: Only entries known to have been released before this day are used.
    before: datetime.date | None = None
    #: How many mutants a sequence with no relatives gets.
    mutants: int = 3
    #: A folder of alignments.
    families: Path | None = None
    templates: bool = True
    #: Add the heavy-atom contacts that contact networks learn from.
    contacts: bool = False
    #: Only entries known to have been released on this day or later are used.
    since: datetime.date | None = None


def packed(data: Path, destination: Path, options: PackOptions, cores: int) -> Path:
    """`data` if it is packed already; else `destination`, packed from it unless that was done."""
    if data.suffix == ".npz":
        return data
    files = structure_files(data) if data.is_dir() else [data]
    described = [options.before, options.mutants, options.templates, *map(checksum, files)]
    if options.families is not None:
        described += map(checksum, family_files(options.families))
    if options.contacts:
        described.append("contacts")
    if options.since:
        described.append(options.since)
    digest, stamp = (
        hashlib.sha256(repr(described).encode()).hexdigest(),
        destination.with_suffix(".source"),
    )
    if not destination.exists():
        dataset = pack(data, options, cores) if data.is_dir() else pack_pairings(data, cores)
        destination.parent.mkdir(parents=True, exist_ok=True)
        stamp.write_text(digest)
        dataset.save(destination)
    elif not stamp.exists() or stamp.read_text() != digest:
        raise InputError(
            f"{destination}: was packed from other files or options; choose another --out"
        )
    return destination


def pack(folder: Path, options: PackOptions, cores: int = 1) -> Dataset:
    """Read, cluster and weight the structures, and make their examples."""
    files = structure_files(folder)
    with ProcessPoolExecutor(cores) as pool:
        distinct: dict[tuple[bytes, bytes], Unit] = {}
        read = pool.map(partial(_read, options=options), files, chunksize=8)
        for unit in _gather(read, "Reading", len(files)):
            distinct.setdefault((unit.letters.tobytes(), unit.chain.tobytes()), unit)
        units = list(distinct.values())
        if not units:
            released = " released within the dates" if options.before or options.since else ""
            raise InputError(f"{folder}: no usable RNA structure{released}; add PDB or mmCIF files")
        clusters = cluster_sequences([decode(unit.letters) for unit in units])
        shares = np.bincount(clusters)[clusters] ** (_CLUSTER_POWER - 1.0)
        families = list(thread_families(options.families, units, _SEED)) if options.families else []
        make = partial(unit_examples, mutants=options.mutants, seed=_SEED)
        made = pool.map(make, range(len(units)), units, shares, chunksize=8)
        examples = _gather(made, "Predicting pairs", len(units))
        if families:
            threaded = pool.map(partial(_family_examples, options=options), families)
            examples += _gather(threaded, "Threading", len(families))
        if not examples:
            raise InputError(
                f"{folder}: no structure is short enough, or has a domain, to learn from"
            )
        if options.templates:
            size = _SEARCHES_IN_A_TASK
            tasks = [examples[start : start + size] for start in range(0, len(examples), size)]
            align = partial(with_templates, units=units, clusters=clusters, seed=_SEED)
            examples = _gather(pool.map(align, tasks), "Finding templates", len(tasks))
    return Dataset(units, examples)


def pack_pairings(path: Path, cores: int = 1) -> Dataset:
    """The RNAs of a table of secondary structures, or of Stockholm alignments that have one."""
    found = read_pairings(path, _SEED)
    if not found:
        raise InputError(f"{path}: no sequence with a usable secondary structure")
    units, weights = zip(*found, strict=True)
    with ProcessPoolExecutor(cores) as pool:
        made = pool.map(pairing_example, range(len(units)), units, weights, chunksize=64)
        return Dataset(list(units), list(track(made, "Predicting pairs", len(units))))


def _family_examples(family: list[Homologue], options: PackOptions) -> list[Example]:
    examples = family_examples(family[:_ALIGNED_MEMBERS] if options.contacts else family)
    aligned = with_family(examples[:_ALIGNED_MEMBERS], family[:_ALIGNED_MEMBERS], _SEED)
    return examples[_ALIGNED_MEMBERS:] + aligned


def _gather(groups: Iterable[list[Item]], label: str, total: int) -> list[Item]:
    return [item for group in track(groups, label, total) for item in group]


def _read(path: Path, options: PackOptions) -> list[Unit]:
    try:
        entry = read_entry(path)
    except InputError as error:
        log.warning("Skipped %s", error)
        return []
    if limit := options.before or options.since:
        if (day := entry.release_date) is None:
            log.warning("Skipped %s: it has no release date to hold against %s", path, limit)
            return []
        if not (options.since or day.min) <= day < (options.before or day.max):
            return []
    return split_units(path.name.split(".")[0], entry.structure, options.contacts)
