"""From a folder of structure files to a library's folder."""

import contextlib
import csv
import datetime
import hashlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rich.console import Console
from rich.progress import track

from drfold_lib import __version__
from drfold_lib.errors import InputError
from drfold_lib.features.templates.library import (
    FORMAT,
    LIBRARY_FILE,
    MAX_RESIDUES,
    Library,
    Template,
    printable,
)
from drfold_lib.features.templates.origin import (
    content_hash,
    entry_name,
    require_same_origin,
    write_origin,
)
from drfold_lib.files import atomic_path
from drfold_lib.structure.frames import C4, Frames
from drfold_lib.structure.reading import SUFFIXES, read_entry, structure_files
from drfold_lib.structure.units import MIN_RESIDUES, split_structure, trace

SKIPPED_FILE = "skipped.tsv"
#: Holds each structure file's templates, or why it has none, under the hash of its content.
_CACHE = "parsed"
#: Raise this when a file would give other templates than before, so that it is read again.
_READER = 2
#: Two templates of one sequence are copies below this C4' RMSD in Å, times the root of the length.
_COPY_RMSD = 0.15


@dataclass(frozen=True)
class BuildReport:
    files: int
    #: How many of them had to be read; the rest were known from an earlier build.
    parsed: int
    templates: int
    undated: int
    #: How many templates the library had before, if it was there and whole.
    earlier: int | None
    #: Why each of these files gave no template.
    skipped: dict[Path, str]


class _Source(NamedTuple):
    path: Path
    #: The hash of its content, and its file in the cache, if it could be opened.
    content: str
    cached: Path | None
    fresh: bool
    release_date: datetime.date | None = None
    fault: str = ""


def claim_folder(folder: Path) -> None:
    """Make `folder` a library's, unless it holds something else."""
    try:
        ours = (folder / _CACHE).is_dir() or (folder / LIBRARY_FILE).is_file()
        if not ours and folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder}: holds other files; give a new folder for the library")
        (folder / _CACHE).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be the library's folder ({error.strerror})") from error


def build_library(
    structures: Path, folder: Path, cores: int = 1, replacing: bool = False
) -> BuildReport:
    """Make the library in `folder` mirror the files now in or below `structures`.

    A library of other structures is refused, unless `replacing`.
    """
    files = structure_files(structures)
    if not files:
        raise InputError(f"{structures}: holds no file that ends in {', '.join(SUFFIXES)}")
    if not replacing:
        require_same_origin(folder, structures, files)
    claim_folder(folder)
    earlier = None
    with contextlib.suppress(InputError):
        earlier = len(Library.open(folder))
    with ProcessPoolExecutor(cores) as pool:
        each = partial(pool.map, chunksize=4) if cores > 1 else map
        read = each(partial(_read, cache=folder / _CACHE), files)
        console = Console(stderr=True)
        sources = list(track(read, "Reading", len(files), console=console, transient=True))
    skipped = {source.path: source.fault for source in sources if source.fault}
    if len(skipped) == len(files):
        raise InputError(f"{structures}: no file gives a template; {files[0]}: {skipped[files[0]]}")
    sources.sort(key=lambda source: source.release_date or datetime.date.max)
    templates = _without_copies(_templates(sources))
    if sum(len(template.letters) for template in templates) > MAX_RESIDUES:
        raise InputError(f"{structures}: over {MAX_RESIDUES:,} distinct residues; give fewer files")
    Library.from_templates(templates).save(folder / LIBRARY_FILE)
    write_origin(folder, structures, {source.content for source in sources if not source.fault})
    _write_skipped(folder / SKIPPED_FILE, skipped)
    for stale in set((folder / _CACHE).glob("[0-9a-f]" * 64 + ".*")) - {s.cached for s in sources}:
        stale.unlink(missing_ok=True)
    return BuildReport(
        files=len(files),
        parsed=sum(source.fresh for source in sources),
        templates=len(templates),
        undated=sum(template.release_date is None for template in templates),
        earlier=earlier,
        skipped=skipped,
    )


def _read(path: Path, cache: Path) -> _Source:
    """Bring one file's templates into the cache."""
    try:
        content = content_hash(path)
    except OSError as error:
        return _Source(path, "", None, True, fault=f"cannot be opened ({error.strerror})")
    key = hashlib.sha256(f"{FORMAT} {_READER} {__version__} {content}".encode()).hexdigest()
    stored, refusal = cache / f"{key}.npy", cache / f"{key}.txt"
    if refusal.is_file():
        return _Source(path, content, refusal, False, fault=refusal.read_text("utf-8", "replace"))
    with contextlib.suppress(InputError):
        return _Source(
            path, content, stored, False, Library.load(stored, mapped=True)[0].release_date
        )
    try:
        templates = _parse(path)
    except InputError as error:
        fault = str(error).removeprefix(f"{path}: ").replace(str(path), "the file")
        with atomic_path(refusal) as scratch:
            scratch.write_text(fault, "utf-8")
        return _Source(path, content, refusal, True, fault=fault)
    Library.from_templates(templates).save(stored)
    return _Source(path, content, stored, True, templates[0].release_date)


def _parse(path: Path) -> list[Template]:
    """The file's templates, named by their chains alone."""
    entry = read_entry(path, assembled=True)
    if not (parts := split_structure(entry.structure)):
        raise InputError(f"{path}: no RNA with {MIN_RESIDUES} residues that have P, C4' and N1/N9")
    return [
        Template("+".join(dict.fromkeys(part.chain_names)), entry.release_date, *trace(part))
        for part in parts
    ]


def _templates(sources: list[_Source]) -> Iterator[Template]:
    for source in sources:
        if source.cached and not source.fault:
            stored, entry = Library.load(source.cached), entry_name(source.path)
            for index in range(len(stored)):
                yield replace(stored[index], name=f"{entry}_{stored.names[index]}")


def _without_copies(templates: Iterable[Template]) -> list[Template]:
    """The first of each sequence and shape. Oldest come first, so no cut-off date loses one."""
    kept: list[Template] = []
    by_sequence: dict[tuple[bytes, bytes], list[Template]] = {}
    for template in templates:
        others = by_sequence.setdefault((template.letters.tobytes(), template.chain.tobytes()), [])
        if not any(_repeats(template, other) for other in others):
            others.append(template)
            kept.append(template)
    return kept


def _repeats(template: Template, other: Template) -> bool:
    """Whether `other` places all of `template`'s residues, and places them alike."""
    placed = np.isfinite(template.beads[:, C4, 0])
    own, theirs = template.beads[placed, C4], other.beads[placed, C4]
    if np.isnan(theirs).any():
        return False
    squares = ((Frames.fit(own, theirs).apply(own) - theirs) ** 2).sum(-1)
    return bool(squares.mean() < _COPY_RMSD**2 * len(own))


def _write_skipped(path: Path, skipped: dict[Path, str]) -> None:
    with (
        atomic_path(path) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerows([("file", "reason"), *((printable(str(k)), v) for k, v in skipped.items())])
