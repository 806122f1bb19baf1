"""Other predictors' files, in the forms that folding takes."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from jaxtyping import Float

from drfold_lib.errors import InputError
from drfold_lib.folding.knowledge import Distogram, ExternalModel
from drfold_lib.structure.frames import require_angstroms
from drfold_lib.structure.model import Structure
from drfold_lib.targets.text import located

MAX_MODELS = 100
#: DeepFoldRNA's maps. Their first bin is beyond the last of these edges, in Å; none is below.
_DEEPFOLD_MAPS = {"pp": "dist_p", "cc": "dist_c4", "nn": "dist_n"}
_DEEPFOLD_EDGES = np.arange(2.0, 41.0)
#: A pair is left out when it is this surely out of every map's range.
_OUT_OF_RANGE = 0.9


def read_external_models(paths: Sequence[Path], chains: tuple[str, ...]) -> list[ExternalModel]:
    """Every model of these PDB or mmCIF files, laid along the target by sequence."""
    models: list[ExternalModel] = []
    for path in paths:
        from drfold_lib.structure.reading import read_models

        structures = read_models(path, MAX_MODELS + 1)
        if len(models) + len(structures) > MAX_MODELS:
            raise InputError(f"{path}: makes over {MAX_MODELS} models for one target; give fewer")
        for number, structure in enumerate(structures, start=1):
            name = f"{path.name}#{number}" if len(structures) > 1 else path.name
            with located(path):
                models.append(ExternalModel(name, _beads_along(structure, chains)))
    return models


def _beads_along(model: Structure, chains: tuple[str, ...]) -> Float[np.ndarray, "res 3 3"]:
    from drfold_lib.metrics.limits import require_scorable
    from drfold_lib.metrics.matching import match_residues

    require_scorable(model, "model")
    beads = np.full((sum(map(len, chains)), 3, 3), np.nan)
    target = replace(Structure.from_beads(chains, beads), numbers=np.arange(len(beads)))
    try:
        match = match_residues(model, target)
    except InputError:
        raise InputError(
            f"its {len(model)} nucleotides do not match the target's sequence; "
            "give models of this target"
        ) from None
    beads[match.native.numbers] = match.in_native_order(model.beads)
    if np.isfinite(beads).all((1, 2)).sum() < min(3, len(beads) - len(chains)):
        raise InputError("its nucleotides lack P, C4' or N1/N9; add them with `drfold refine`")
    require_angstroms(beads)
    return beads


def read_distogram(path: Path, length: int) -> Distogram:
    """DeepFoldRNA's npz file."""
    wanted = f"give DeepFoldRNA's npz file, with {', '.join(_DEEPFOLD_MAPS.values())}"
    if not zipfile.is_zipfile(path):
        raise InputError(f"{path}: not a complete npz file; {wanted}")
    try:
        with np.load(path, allow_pickle=False) as arrays, located(path):
            maps = {
                name: _checked(key, arrays[key], length) for name, key in _DEEPFOLD_MAPS.items()
            }
    except InputError:
        raise
    except (KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: {error.args[0]}; {wanted}") from None
    beyond = np.min([values[..., 0] + values[..., 0].T for values in maps.values()], axis=0) / 2
    i, j = np.nonzero(np.triu(beyond < _OUT_OF_RANGE, 1))
    means = {name: (values[i, j] + values[j, i]) / 2 for name, values in maps.items()}
    binned = {name: np.pad(np.roll(mean, -1, 1), ((0, 0), (1, 0))) for name, mean in means.items()}
    return Distogram(np.stack([i, j], axis=1), _DEEPFOLD_EDGES, **binned)


def _checked(key: str, values: np.ndarray, length: int) -> Float[np.ndarray, "res res bin"]:
    shape = (length, length, len(_DEEPFOLD_EDGES))
    if np.shape(values) != shape:
        raise InputError(
            f"{key} has shape {np.shape(values)}, but the target calls for {shape}; "
            "give the file of this target"
        )
    i, j = np.triu_indices(length, 1)
    if values.dtype.kind != "f" or not ((values >= 0).all() and np.isfinite(values).all()):
        raise InputError(f"{key} holds values that are not probabilities; make the file again")
    if not np.allclose(values.sum(-1, dtype=np.float32)[i, j], 1, atol=0.05):
        raise InputError(f"the bins of {key} do not add up to 1; give probabilities")
    return values.astype(np.float32, copy=False)
