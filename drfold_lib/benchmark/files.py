"""Finding structure files by their names."""

import re
from collections import defaultdict
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.structure.reading import SUFFIXES
from drfold_lib.targets.target import Target

_SUFFIX = re.compile(f"({'|'.join(map(re.escape, SUFFIXES))})$", re.IGNORECASE)


def stem(path: Path) -> str:
    """A structure file's name without its suffixes."""
    return _SUFFIX.sub("", path.name)


def structures_by_stem(folder: Path) -> dict[str, Path]:
    """The structure files in `folder` itself. Of one stem's forms, the first of `SUFFIXES`."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; give a folder of PDB or mmCIF files")
    forms: dict[str, list[tuple[int, Path]]] = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if (suffix := _SUFFIX.search(path.name)) and path.is_file() and path.name[0] != ".":
            forms[stem(path)].append((SUFFIXES.index(suffix[0].lower()), path))
    return {name: min(paths)[1] for name, paths in forms.items()}


def folders_by_name(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; give a folder of models")
    return {path.name: path for path in folder.iterdir() if path.is_dir()}


def path_of(target: Target, paths: dict[str, Path]) -> Path | None:
    """The path that is named by the target's id, or by its folder in our results."""
    return paths.get(target.id) or paths.get(target.folder)
