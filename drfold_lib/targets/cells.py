"""What the cells of a record mean: from its text and the files that it names to a target."""

import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from drfold_lib.errors import InputError
from drfold_lib.structure.nucleotides import IN_QUADRUPLEX
from drfold_lib.targets.brackets import parse_brackets
from drfold_lib.targets.feasibility import with_impossible_named
from drfold_lib.targets.pair_files import read_pairs
from drfold_lib.targets.quadruplexes import quadruplex_runs
from drfold_lib.targets.reactivities import Reactivities, parse_reactivities, read_reactivities
from drfold_lib.targets.restraints import read_restraints
from drfold_lib.targets.sequences import parse_sequence
from drfold_lib.targets.target import Record, Target

MAX_MODEL_FILES, MAX_TEMPLATES, MAX_CHARACTERS = 100, 20, 1_000_000
#: A smaller ring has no room for its bases.
MIN_RING = 6
_YES = ("yes", "y", "true", "t", "1", "1.0", "x", "circular")
_NO = ("", "no", "n", "false", "f", "0", "0.0", "linear")
#: No list of numbers ends so, and dot-bracket only if it has pseudoknots and no plain pair.
_FILE_NAME = re.compile(r"[^()<>]*\.(?!x+$)[A-Za-z]{2,}")
#: DMS methylates the Watson-Crick edge of these alone.
_DMS_REPORTS = "AC"


def sequence_of(record: Record) -> Target:
    if record.problem:
        raise InputError(record.problem)
    for name in ("sequence", "structure"):
        if (size := len(getattr(record, name))) > MAX_CHARACTERS:
            raise InputError(f"the {name} has {size:,} characters and is far too long; split it")
    chains, note = parse_sequence(record.sequence)
    return Target(record.id, chains, note="; ".join(filter(None, (record.note, note))))


def with_knowledge(target: Target, record: Record, folder: Path, max_length: int) -> Target:
    """`target` with all else that its record gives. Paths are relative to `folder`."""
    if target.length > max_length:
        raise InputError(
            f"{target.length} nt is longer than the limit of {max_length}; "
            "split the sequence or raise the setting max_length"
        )
    chains = target.chains
    known = _known(record.structure, chains, folder) if record.structure else None
    if known and IN_QUADRUPLEX in known:
        quadruplex_runs(np.equal(known, IN_QUADRUPLEX), chains)
    if len(templates := _files(record.template, folder, "template")) > MAX_TEMPLATES:
        raise InputError(f"there are {len(templates)} templates; give at most {MAX_TEMPLATES}")
    files = _files(record.restraints, folder, "restraints")
    distances = tuple(path for path in files if path.suffix.lower() == ".npz")
    rows = [row for path in files if path not in distances for row in read_restraints(path, chains)]
    return replace(
        target,
        known=known,
        reactivities=_reactivities(record, chains, folder),
        restraints=with_impossible_named(rows, chains, known) if rows else (),
        distances=distances,
        models=_models(record.models, folder),
        templates=tuple(templates),
        circular=_is_circular(record.circular, chains),
        msa=_file(record.msa, folder, "msa") if record.msa else None,
        reference=record.reference,
        native=_file(record.native, folder, "native") if record.native else None,
    )


def _known(cell: str, chains: tuple[str, ...], folder: Path) -> tuple[int, ...]:
    if _names_file(cell, folder):
        return read_pairs(_file(cell, folder, "structure"), chains)
    return parse_brackets(cell, chains)


def _is_circular(cell: str, chains: tuple[str, ...]) -> bool:
    if cell.lower() in _NO:
        return False
    if cell.lower() not in _YES:
        raise InputError(f"circular is {cell!r}; write yes or no")
    if len(chains) > 1 or len(chains[0]) < MIN_RING:
        raise InputError(f"a circular RNA is one chain of {MIN_RING} nt or more; write no")
    return True


def _reactivities(record: Record, chains: tuple[str, ...], folder: Path) -> Reactivities:
    if record.shape and record.dms:
        raise InputError("there are both SHAPE and DMS reactivities; give one kind")
    if not (cell := record.shape or record.dms):
        return ()
    sequence, kind = "".join(chains), "SHAPE" if record.shape else "DMS"
    if _names_file(cell, folder):
        values = read_reactivities(_file(cell, folder, "reactivities"), chains, kind)
    else:
        values = parse_reactivities(cell, len(sequence))
    pairs = zip(values, sequence, strict=True)
    return tuple(value if record.shape or base in _DMS_REPORTS else None for value, base in pairs)


def _models(cell: str, folder: Path) -> tuple[Path, ...]:
    paths = []
    for name in _names(cell, folder):
        if os.path.isdir(path := _path(name, folder)):  # noqa: PTH112 (never raises)
            from drfold_lib.structure.reading import structure_files

            # macOS leaves a hidden twin of each file on other systems' disks.
            found = [each for each in structure_files(path) if not each.name.startswith(".")]
            if not found:
                raise InputError(f"the folder {name!r} holds no PDB or mmCIF file; add the models")
            paths += [_file(str(each), folder, "model") for each in found]
        else:
            paths.append(_file(name, folder, "models"))
    if len(paths) > MAX_MODEL_FILES:
        raise InputError(f"there are {len(paths)} model files; give at most {MAX_MODEL_FILES}")
    return tuple(dict.fromkeys(paths))


def _names_file(cell: str, folder: Path) -> bool:
    return bool(_FILE_NAME.fullmatch(cell)) or os.path.isfile(_path(cell, folder))  # noqa: PTH113


def _names(cell: str, folder: Path) -> list[str]:
    """Several paths stand apart by semicolons, commas or lines, unless the whole cell is one."""
    if cell and os.path.exists(_path(cell, folder)):  # noqa: PTH110 (never raises)
        return [cell]
    parts = re.split("[;\n]" if re.search("[;\n]", cell) else ",", cell)
    return [name for part in parts if (name := part.strip())]


def _files(cell: str, folder: Path, role: str) -> list[Path]:
    return [_file(name, folder, role) for name in _names(cell, folder)]


def _path(cell: str, folder: Path) -> Path:
    return (folder / os.path.expanduser(cell)).absolute()  # noqa: PTH111 (never raises)


def _file(cell: str, folder: Path, role: str) -> Path:
    path = _path(cell, folder)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # noqa: PTH113 (never raises)
        place = folder.absolute()
        raise InputError(f"cannot read the {role} {cell!r}; paths are relative to {place}")
    return path
