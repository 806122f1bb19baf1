"""Scoring structure files: one, or a folder of them, against one native."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from drfold_lib.errors import InputError
from drfold_lib.metrics.residues import residue_errors
from drfold_lib.metrics.scores import score
from drfold_lib.structure.model import Structure
from drfold_lib.structure.reading import read_models, structure_files

Row = dict[str, Any]


@dataclass(frozen=True)
class Request:
    """What to compute for each model."""

    metrics: tuple[str, ...]
    #: The native's states; a model is scored against the one with the best TM-score.
    natives: Sequence[Structure] = ()
    #: Score every state of a model file, and say in each row which states it compares.
    ensembles: bool = False
    #: Give a row for each residue in place of the metrics.
    per_residue: bool = False


def read_natives(
    path: Path, chains: Sequence[str] = (), ensembles: bool = False
) -> list[Structure]:
    """The first state of a native, or all of them; only the named chains, if any are named."""
    states = read_models(path, limit=None if ensembles else 1)
    names = dict.fromkeys(states[0].chain_names.tolist())
    for chain in chains:
        if chain not in names:
            raise InputError(f"{path}: has no RNA chain {chain!r}; choose from {', '.join(names)}")
    if not chains:
        return states
    return [state.select(np.flatnonzero(np.isin(state.chain_names, chains))) for state in states]


def score_file(path: Path, request: Request) -> list[Row]:
    """The rows of one model file. Raises `InputError` if it cannot be scored."""
    rows = []
    for state, model in enumerate(read_models(path, limit=None if request.ensembles else 1), 1):
        try:
            rows += [{"model": str(path)} | row for row in _rows(model, state, request)]
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return rows


def score_folder(folder: Path, request: Request) -> Iterator[Row]:
    """The rows of every structure file in or below `folder`. A bad file's row has an `error`."""
    paths = structure_files(folder)
    if not paths:
        raise InputError(f"{folder}: holds no PDB or mmCIF files; give a folder of models")
    for path in paths:
        try:
            yield from score_file(path, request)
        except InputError as error:
            yield {"model": str(path), "error": str(error)}


def _rows(model: Structure, state: int, request: Request) -> list[Row]:
    labels: Row = {"state": state} if request.ensembles else {}
    if not request.natives:
        return [labels | score(model, None, request.metrics)]
    closest = 0
    if request.ensembles:
        fits = [score(model, native, ["tm"])["tm"] or 0.0 for native in request.natives]
        closest = int(np.argmax(fits))
        labels["native_state"] = closest + 1
    native = request.natives[closest]
    if request.per_residue:
        return [labels | residue._asdict() for residue in residue_errors(model, native)]
    return [labels | score(model, native, request.metrics)]
