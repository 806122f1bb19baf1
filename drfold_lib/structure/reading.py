"""RNA out of PDB and mmCIF files, as archives and other programs write them."""

import datetime
import functools
import itertools
import logging
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from drfold_lib.errors import InputError
from drfold_lib.structure.chains import rna_chains
from drfold_lib.structure.model import Structure
from drfold_lib.structure.records import open_records
from drfold_lib.structure.residues import find_residues

SUFFIXES = tuple(
    kind + zipped for kind in (".pdb", ".ent", ".cif", ".mmcif") for zipped in ("", ".gz")
)
#: The most models that are read from one file, and the most nucleotides in them all.
MAX_MODELS, MAX_TOTAL = 1_000, 500_000

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """One model's RNA, and the date on which its file was first released, if it says."""

    structure: Structure
    release_date: datetime.date | None
    #: Gaps that end a chain, chains that got a new name, and nucleotides that were left out.
    notes: list[str]


def structure_files(folder: Path) -> list[Path]:
    """Every PDB or mmCIF file in or below `folder`, sorted. Links are followed, each folder once;
    hidden files and folders are passed over."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; give a folder of PDB or mmCIF files")
    found, seen = [], {os.path.realpath(folder)}
    for parent, folders, files in os.walk(folder, onerror=_log.warning, followlinks=True):
        unseen = []
        for name in sorted(folders):
            real = os.path.realpath(Path(parent, name))
            if not name.startswith(".") and real not in seen:
                seen.add(real)
                unseen.append(name)
        folders[:] = unseen
        for path in (Path(parent, name) for name in files if not name.startswith(".")):
            if path.is_symlink() and not path.exists():
                _log.warning("skipped %s: it links to nothing", path)
            elif path.name.lower().endswith(SUFFIXES) and path.is_file():
                found.append(path)
    return sorted(found)


def read_structure(path: Path) -> Structure:
    """The RNA of the file's first model. Modified residues become their parents."""
    return read_entry(path).structure


def read_models(path: Path, limit: int | None = None) -> list[Structure]:
    """The RNA of each model in the file, such as an NMR ensemble."""
    return [entry.structure for entry in read_entries(path, limit)]


def read_entry(path: Path, *, assembled: bool = False, jumps: bool = True) -> Entry:
    """The first model."""
    return read_entries(path, 1, assembled=assembled, jumps=jumps)[0]


def read_entries(
    path: Path, limit: int | None = None, *, assembled: bool = False, jumps: bool = True
) -> list[Entry]:
    """Up to `limit` models; if `assembled`, with the symmetry mates that the file lists.

    `structure.chains` has the rule for where a chain ends, and says what `jumps` does.
    """
    entries: list[Entry] = []
    with open_records(path) as records:

        @functools.cache
        def parent(name: str) -> str:
            modified = records.header.mod_residues
            return next((each.parent_comp_id for each in modified if each.res_id.name == name), "")

        date, total = records.release_date, 0
        for atoms in itertools.islice(records.models(), limit):
            found = find_residues(atoms)
            runs = np.concatenate([[True], atoms.chain[1:] != atoms.chain[:-1]])
            taken = {name.decode().strip() for name in atoms.chain[runs].tolist()}
            structure, residues, notes = rna_chains(found, atoms.points, parent, taken, jumps)
            if assembled:
                from drfold_lib.structure.assembly import assemble

                structure = assemble(structure, residues, list(records.header.assemblies))
            entries.append(Entry(structure, date, notes))
            if len(entries) > MAX_MODELS or (total := total + len(structure)) > MAX_TOTAL:
                raise InputError(
                    f"has over {MAX_MODELS:,} models or {MAX_TOTAL:,} nt in all, which is the "
                    "limit; save fewer models"
                )
        if not entries:
            raise InputError("holds no atoms; give a PDB or mmCIF file with coordinates")
    return entries
