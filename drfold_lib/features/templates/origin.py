"""Which files a library was built from, so that a build from others does not replace it unasked."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.features.templates.library import LIBRARY_FILE, Library, printable
from drfold_lib.files import atomic_path
from drfold_lib.structure.reading import SUFFIXES

ORIGIN_FILE, FORMAT = "origin.json", 1
_SUFFIX = re.compile(f"({'|'.join(map(re.escape, SUFFIXES))})$", re.IGNORECASE)


def entry_name(path: Path) -> str:
    """What the names of a file's templates start with."""
    return printable(_SUFFIX.sub("", path.name))


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_origin(folder: Path, structures: Path, hashes: Iterable[str]) -> None:
    origin = {"format": FORMAT, "folder": _place(structures, folder), "files": sorted(hashes)}
    with atomic_path(folder / ORIGIN_FILE) as scratch:
        scratch.write_text(json.dumps(origin, indent=0))


def require_same_origin(folder: Path, structures: Path, files: list[Path]) -> None:
    """Refuse other `structures` than the library's own, unless their `files` hold all of those."""
    if not (folder / LIBRARY_FILE).is_file():
        return
    try:
        origin = json.loads((folder / ORIGIN_FILE).read_text())
        source, lost = origin["folder"], set(origin["files"])
    except (OSError, ValueError, KeyError, TypeError):
        source, lost = "another folder", _lost_entries(folder, files)
    else:
        if source == _place(structures, folder):
            return
        source = folder / source
        for path in files:
            with contextlib.suppress(OSError):
                lost.discard(content_hash(path))
    if lost:
        raise InputError(
            f"{folder}: holds a library built from {source}, and {structures} lacks {len(lost)} of "
            "its files; give another folder with -o, or add --replace to drop their templates"
        )


def _lost_entries(folder: Path, files: list[Path]) -> set[str]:
    """Version 0.1.0 kept no record. A folder that lacks half of the entries is another one."""
    try:
        names = Library.open(folder).names.tolist()
    except InputError:
        return set()
    entries = {printable(name).rpartition("_")[0] for name in names}
    lost = entries - set(map(entry_name, files))
    return lost if 2 * len(lost) >= len(entries) else set()


def _place(structures: Path, folder: Path) -> str:
    """A library's own downloads move with it."""
    structures, folder = structures.resolve(), folder.resolve()
    return str(structures.relative_to(folder) if structures.is_relative_to(folder) else structures)
