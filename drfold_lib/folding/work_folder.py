"""Folding a work folder in DRfold's format: seq.fasta, e2e_*.npy and geo.npy."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from drfold_lib.errors import InputError
from drfold_lib.folding.knowledge import Knowledge
from drfold_lib.folding.problem import Problem, fold_ensemble
from drfold_lib.folding.settings import FoldSettings
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction
from drfold_lib.structure.geometry import DIHEDRAL_BINS, DIHEDRALS, DISTANCES
from drfold_lib.structure.model import Structure
from drfold_lib.targets.reading import read_targets

_PAPER_BINS = {name: len(d.paper_edges) + 1 for name, d in DISTANCES.items()} | dict.fromkeys(
    DIHEDRALS, DIHEDRAL_BINS + 1
)
#: DRfold's models come with no expected error, so every pair gets this one, in Å.
_ASSUMED_ERROR = 10.0
#: What a pickled dict of arrays refers to, under NumPy 1 and 2.
_ADMITTED = {
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): np.dtype,
    ("numpy.core.multiarray", "_reconstruct"): np.ndarray.__reduce__(np.empty(0))[0],
    ("numpy._core.multiarray", "_reconstruct"): np.ndarray.__reduce__(np.empty(0))[0],
}


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ADMITTED:
            raise pickle.UnpicklingError(f"it refers to {module}.{name}, and only arrays are read")
        return _ADMITTED[module, name]


def fold_work_folder(folder: Path) -> Structure:
    """The beads of the lowest-energy model."""
    target, *others = read_targets(folder / "seq.fasta")
    if target.problem or others:
        raise InputError(target.problem or f"{folder / 'seq.fasta'}: must hold one sequence")
    frames, geometry = read_frames(folder, target.length), read_geometry(folder, target.length)
    problem = Problem(target.chains, frames, [geometry], Knowledge(), FoldSettings(), seed=0)
    return Structure.from_beads(target.chains, fold_ensemble(problem, frames).frames.beads)


def read_frames(folder: Path, length: int) -> list[FramePrediction]:
    """Every `e2e_*.npy`, in order of name."""
    paths = sorted(folder.glob("e2e_*.npy"))
    if not paths:
        raise InputError(f"{folder}: no e2e_0.npy; give a DRfold work folder with its models")
    error = np.broadcast_to(_ASSUMED_ERROR, (length, length))
    return [FramePrediction(_checked(path, _load(path), (length, 3, 3)), error) for path in paths]


def read_geometry(folder: Path, length: int) -> GeometryPrediction:
    """`geo.npy`, without the pairs that are out of every map's range."""
    path = folder / "geo.npy"
    loaded = _load(path)
    maps = loaded.item() if loaded.dtype == object and loaded.size == 1 else None
    if not isinstance(maps, dict) or _PAPER_BINS.keys() - maps.keys():
        raise InputError(f"{path}: must hold a dict with the keys {', '.join(_PAPER_BINS)}")
    maps = {
        name: _checked(f"{path}, key {name}", maps[name], (length, length, bins))
        for name, bins in _PAPER_BINS.items()
    }
    if any((values < 0).any() for values in maps.values()):
        raise InputError(f"{path}: holds negative values; it must hold probabilities")
    i, j = np.nonzero(np.triu(np.min([maps[name][..., -1] for name in DISTANCES], axis=0) < 0.9, 1))
    means = {name: (values[i, j] + values[j, i]) / 2 for name, values in maps.items()}
    return GeometryPrediction(pairs=np.stack([i, j], axis=1), pairing=np.zeros(len(i)), **means)


def _load(path: Path) -> np.ndarray:
    try:
        with path.open("rb") as file:
            np.lib.format.read_magic(file)
            if np.lib.format.read_array_header_1_0(file)[2].hasobject:
                return np.asarray(_ArraysOnly(file).load())
        return np.load(path)
    except (OSError, ValueError, TypeError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"{path}: cannot be read as a NumPy file ({error})") from error


def _checked(source: Path | str, values: Any, shape: tuple[int, ...]) -> Float[np.ndarray, "..."]:
    values = np.asarray(values)
    if values.shape != shape:
        raise InputError(f"{source}: has shape {values.shape}, but seq.fasta calls for {shape}")
    if values.dtype.kind not in "fiu" or not np.isfinite(values).all():
        raise InputError(f"{source}: holds values that are not finite numbers")
    return values.astype(np.float32, copy=False)
