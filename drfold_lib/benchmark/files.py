"""Finding files by their names."""

import itertools
import re
from collections import defaultdict
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.structure.reading import SUFFIXES
from drfold_lib.targets.target import Target

_ALIGNMENT_SUFFIXES = tuple(
    f".{form}{packing}"
    for form in ("a3m", "a2m", "sto", "stk", "afa", "fasta", "fa")
    for packing in ("", ".gz")
)


def stem(path: Path) -> str:
    """A structure file's name without its suffixes."""
    return _ending(SUFFIXES).sub("", path.name)


def structures_by_stem(folder: Path) -> dict[str, Path]:
    return _by_stem(folder, SUFFIXES, "PDB or mmCIF files")


def alignments_by_stem(folder: Path) -> dict[str, Path]:
    return _by_stem(folder, _ALIGNMENT_SUFFIXES, "alignments")


def ranked_models(folder: Path) -> tuple[Path, ...]:
    """`model_1`, `model_2` and so on, up to the first that is absent."""
    files = structures_by_stem(folder)
    names = (f"model_{rank}" for rank in itertools.count(1))
    return tuple(files[name] for name in itertools.takewhile(files.__contains__, names))


def folders_by_name(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; give a folder of models")
    return {path.name: path for path in folder.iterdir() if path.is_dir()}


def path_of(target: Target, paths: dict[str, Path]) -> Path | None:
    """The path that is named by the target's id, or by its folder in our results."""
    return paths.get(target.id) or paths.get(target.folder)


def _by_stem(folder: Path, suffixes: tuple[str, ...], kind: str) -> dict[str, Path]:
    """The files in `folder` itself. Of one stem's forms, the first of `suffixes`."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; give a folder of {kind}")
    forms: dict[str, list[tuple[int, Path]]] = defaultdict(list)
    ending = _ending(suffixes)
    for path in sorted(folder.iterdir()):
        if (suffix := ending.search(path.name)) and path.is_file() and path.name[0] != ".":
            forms[path.name[: suffix.start()]].append((suffixes.index(suffix[0].lower()), path))
    return {name: min(paths)[1] for name, paths in forms.items()}


def _ending(suffixes: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(f"({'|'.join(map(re.escape, suffixes))})$", re.IGNORECASE)
