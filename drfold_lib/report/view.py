"""What a target's view shows, read from its published files. `web/molecule.js` unpacks it."""

import csv
import json
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import gemmi
import numpy as np
from jaxtyping import Float, Int

from drfold_lib.errors import InputError
from drfold_lib.report.checks import geometry_checks
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_NAMES
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.structure.reading import read_entry, read_structure

#: Coordinates are kept to this many Å: enough to draw them.
_GRID = 0.05
#: A contact less likely than this is drawn as none.
_MIN_PERCENT = 3
#: The map of expected errors has at most this many cells a side, kept to this many Å.
_PAE_CELLS, _PAE_UNIT = 250, 0.5
#: What each model is scored on, given a native.
_SCORES = ("tm", "rmsd", "lddt")
_UNREADABLE = (InputError, OSError, ValueError, TypeError, EOFError, LookupError, csv.Error)


class Reference(NamedTuple):
    """The target that a variant is compared with, and its first model."""

    id: str
    model: Path


def target_view(
    folder: Path, native: Path | None = None, reference: Reference | None = None
) -> dict[str, Any]:
    """The models in `folder`, with the others, the native and the reference laid over the first.

    A file that cannot be read is left out, and named under `problems`.
    """
    view: dict[str, Any] = {"atoms": ATOM_NAMES, "grid": _GRID, "problems": []}
    try:
        view["records"] = _records(folder / "models.tsv")
        paths = [folder / f"model_{rank + 1}.pdb" for rank in range(len(view["records"]))]
        models = [read_entry(path, jumps=False).structure for path in paths]
        first = _upright(models[0])
        view["models"] = [_model(*pair, first) for pair in zip(paths, models, strict=True)]
        offered = (path.with_suffix(".cif") for path in paths)
        view["files"] = {path.name: path.read_bytes() for path in offered if path.exists()}
    except _UNREADABLE as error:
        return {"problems": [f"The models could not be read: {error}"]}

    def add(name: str, path: Path, read: Callable[[Path], object]) -> None:
        try:
            view[name] = read(path)
        except _UNREADABLE as error:
            view["problems"].append(f"{path.name} is not shown: {error}")

    published: dict[str, Callable[[Path], object]] = {
        "templates.tsv": _records,
        "restraints.tsv": _records,
        "reactivities.tsv": lambda path: _reactivities(path, len(first)),
        "contacts.npy": lambda path: _contacts(path, len(first)),
        "pae.json": lambda path: _expected_errors(path, len(first)),
    }
    for name, read in published.items():
        if (folder / name).exists():
            add(Path(name).stem, folder / name, read)
    if native:
        add("native", native, lambda path: _native(path, first, models, view["models"]))
    if reference:
        add("reference", reference.model, lambda path: _reference(reference, first))
    return view


def _records(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", restval=""))


def _moved(structure: Structure, motion: Frames) -> Structure:
    return replace(structure, coordinates=motion.apply(structure.coordinates))


def _upright(structure: Structure) -> Structure:
    """Centred, with its longest axis along x and its shortest toward the eye."""
    points = structure.coordinates[structure.present]
    centre = points.mean(0)
    _, middle, longest = np.linalg.eigh(np.cov(points.T))[1].T
    rotation = np.array([longest, middle, np.cross(longest, middle)])
    return _moved(structure, Frames(rotation, -rotation @ centre))


def _model(path: Path, model: Structure, first: Structure) -> dict[str, Any]:
    trace = first.atom("C3'")
    placed = _moved(model, Frames.fit(model.atom("C3'"), trace))
    chains = gemmi.read_structure(str(path))[0]
    return _molecule(placed) | {
        "plddt": [round(residue[0].b_iso, 1) for chain in chains for residue in chain],
        "rmsd": float(np.sqrt(((placed.atom("C3'") - trace) ** 2).sum(-1).mean())),
        "checks": geometry_checks(model),
    }


def _native(
    path: Path, first: Structure, models: list[Structure], shown: list[dict[str, Any]]
) -> dict[str, Any]:
    """The native over the first model. Each of `shown` gets its model's scores."""
    from drfold_lib.metrics.matching import match_residues
    from drfold_lib.metrics.scores import score

    native = read_structure(path)
    for model, data in zip(models, shown, strict=True):
        data["scores"] = score(model, native, _SCORES)
    match = match_residues(first, native)
    return _laid_over(first, match.native, match.in_model, match.length)


def _reference(reference: Reference, first: Structure) -> dict[str, Any]:
    from drfold_lib.metrics.sequence_alignment import variant_residues

    other = read_structure(reference.model)
    ours, theirs = variant_residues(first, other)
    in_model = np.full(len(other), -1)
    in_model[theirs] = ours
    return _laid_over(first, other, in_model, len(other)) | {"id": reference.id}


def _laid_over(
    first: Structure, other: Structure, in_model: Int[np.ndarray, " other_res"], length: int
) -> dict[str, Any]:
    """`other`, in the superposition that gives the TM-score for this `length`."""
    from drfold_lib.metrics.tm import tm_superposition

    trace = np.where(in_model[:, None] >= 0, first.atom("C3'")[in_model], np.nan)
    _, motion = tm_superposition(trace, other.atom("C3'"), length)
    placed = _moved(other, Frames(motion[:, :3], motion[:, 3]).invert())
    return _molecule(placed) | {"inModel": in_model.tolist()}


def _molecule(structure: Structure) -> dict[str, Any]:
    """Each residue's atoms as bits, and each atom as its step from the one before."""
    points = np.rint(structure.coordinates[structure.present] / _GRID).astype(int)
    numbers = zip(structure.numbers, structure.insertion_codes, strict=True)
    return {
        "sequence": structure.sequence,
        "chains": structure.chain_names.tolist(),
        "numbers": [f"{number}{code}".strip() for number, code in numbers],
        "linked": structure.linked.tolist(),
        "partners": canonical_partners(structure).tolist(),
        "present": (structure.present @ (1 << np.arange(len(ATOM_NAMES)))).tolist(),
        "steps": np.diff(points, axis=0, prepend=0).ravel().tolist(),
    }


def _contacts(path: Path, length: int) -> dict[str, list[int]]:
    """The likely cells of the upper triangle: the step to each, row by row, and its percentage."""
    chances = _square(np.load(path, allow_pickle=False), length)
    percent = np.rint(100 * np.nan_to_num(np.triu(chances, 1))).astype(int).ravel()
    cells = np.flatnonzero(percent >= _MIN_PERCENT)
    return {"steps": np.diff(cells, prepend=0).tolist(), "percent": percent[cells].tolist()}


def _expected_errors(path: Path, length: int) -> dict[str, Any]:
    """AlphaFold's PAE file as rows of means over squares of `block` residues a side."""
    (document,) = json.loads(path.read_bytes())
    errors = _square(np.array(document["predicted_aligned_error"], dtype=float), length)
    block = math.ceil(length / _PAE_CELLS)
    starts = np.arange(0, length, block)
    sizes = np.diff(starts, append=length)
    means = np.add.reduceat(np.add.reduceat(errors, starts), starts, 1) / np.outer(sizes, sizes)
    return {
        "rows": np.rint(means / _PAE_UNIT).astype(int).tolist(),
        "block": block,
        "unit": _PAE_UNIT,
        "top": float(document["max_predicted_aligned_error"]),
    }


def _reactivities(path: Path, length: int) -> list[float | None]:
    measured = {int(row["position"]): float(row["reactivity"]) for row in _records(path)}
    return [measured.get(position) for position in range(1, length + 1)]


def _square(values: np.ndarray, length: int) -> Float[np.ndarray, "res res"]:
    if values.shape != (length, length):
        raise InputError(f"its shape is {values.shape}, and the models have {length} residues")
    return values
