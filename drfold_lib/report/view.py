"""What a target's view shows, read from its published files. `web/molecule.js` unpacks it."""

import csv
from dataclasses import replace
from pathlib import Path
from typing import Any

import gemmi
import numpy as np
from jaxtyping import Float

from drfold_lib.errors import InputError
from drfold_lib.report.checks import geometry_checks
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_NAMES
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.structure.reading import read_structure

#: Coordinates are kept to this many Å: enough to draw them.
_GRID = 0.05
#: A contact less likely than this is drawn as none.
_MIN_PERCENT = 3
_UNREADABLE = (InputError, OSError, ValueError, EOFError, LookupError, csv.Error)


def target_view(folder: Path, native: Path | None = None) -> dict[str, Any]:
    """The models in `folder`, with the others and the native laid over the first.

    A file that cannot be read is left out, and named under `problems`.
    """
    view: dict[str, Any] = {"atoms": ATOM_NAMES, "grid": _GRID, "tables": {}, "problems": []}
    try:
        table = _table(folder / "models.tsv")
        paths = [folder / f"model_{rank}.pdb" for rank in range(1, len(table))]
        models = [read_structure(path) for path in paths]
        first = _upright(models[0])
        view["models"] = [_model(*pair, first) for pair in zip(paths, models, strict=True)]
        view["tables"]["models"] = table
    except _UNREADABLE as error:
        return {"problems": [f"The models could not be read: {error}"]}
    extras = [folder / name for name in ("templates.tsv", "restraints.tsv", "contacts.npy")]
    for path in [*filter(Path.exists, extras), *filter(None, [native])]:
        try:
            if path is native:
                view["native"] = _native(path, first)
            elif path.suffix == ".npy":
                view["contacts"] = _contacts(path, len(first))
            else:
                view["tables"][path.stem] = _table(path)
        except _UNREADABLE as error:
            view["problems"].append(f"{path.name} is not shown: {error}")
    return view


def _table(path: Path) -> list[list[str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return [row for row in csv.reader(file, delimiter="\t") if row]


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
        "confidence": [round(residue[0].b_iso, 1) for chain in chains for residue in chain],
        "rmsd": float(np.sqrt(((placed.atom("C3'") - trace) ** 2).sum(-1).mean())),
        "checks": geometry_checks(model),
    }


def _native(path: Path, first: Structure) -> dict[str, Any]:
    """The native, in the superposition that gives the TM-score."""
    from drfold_lib.metrics.matching import match_residues
    from drfold_lib.metrics.tm import tm_superposition

    match = match_residues(first, read_structure(path))
    trace = match.in_native_order(first.atom("C3'"))
    _, motion = tm_superposition(trace, match.native.atom("C3'"), match.length)
    placed = _moved(match.native, Frames(motion[:, :3], motion[:, 3]).invert())
    return _molecule(placed) | {"inModel": match.in_model.tolist()}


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
    chances: Float[np.ndarray, "res res"] = np.load(path, allow_pickle=False)
    if chances.shape != (length, length):
        raise InputError(f"its shape is {chances.shape}, and the models have {length} residues")
    percent = np.rint(100 * np.nan_to_num(np.triu(chances, 1))).astype(int).ravel()
    cells = np.flatnonzero(percent >= _MIN_PERCENT)
    return {"steps": np.diff(cells, prepend=0).tolist(), "percent": percent[cells].tolist()}
