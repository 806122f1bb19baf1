"""Scoring structure files: one, or a folder of them, against one native."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from drfold_lib.errors import InputError
from drfold_lib.metrics.residues import residue_errors
from drfold_lib.metrics.scores import score, score_with_notes
from drfold_lib.structure.reading import Entry, read_entries, structure_files

Row = dict[str, Any]


@dataclass(frozen=True)
class Request:
    """What to compute for each model."""

    metrics: tuple[str, ...]
    #: The native's states; a model is scored against the one with the best TM-score.
    natives: Sequence[Entry] = ()
    #: Score every state of a model file, and say in each row which states it compares.
    ensembles: bool = False
    #: Give a row for each residue in place of the metrics.
    per_residue: bool = False


def read_natives(path: Path, chains: Sequence[str] = (), ensembles: bool = False) -> list[Entry]:
    """The first state of a native, or all of them; only the named chains, if any are named."""
    states = read_entries(path, limit=None if ensembles else 1)
    names = dict.fromkeys(states[0].structure.chain_names.tolist())
    for chain in chains:
        if chain not in names:
            raise InputError(f"{path}: has no RNA chain {chain!r}; choose from {', '.join(names)}")
    if not chains:
        return states
    kept = (np.flatnonzero(np.isin(state.structure.chain_names, chains)) for state in states)
    return [
        replace(s, structure=s.structure.select(rows)) for s, rows in zip(states, kept, strict=True)
    ]


def score_file(path: Path, request: Request) -> list[Row]:
    """The rows of one model file. Raises `InputError` if it cannot be scored."""
    rows = []
    for state, model in enumerate(read_entries(path, limit=None if request.ensembles else 1), 1):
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


def _rows(entry: Entry, state: int, request: Request) -> list[Row]:
    model, natives = entry.structure, request.natives
    labels: Row = {"state": state} if request.ensembles else {}
    native = natives[0] if natives else None
    if request.ensembles and natives:
        closest = int(
            np.argmax([score(model, each.structure, ["tm"])["tm"] or 0 for each in natives])
        )
        native, labels["native_state"] = natives[closest], closest + 1
    if native and request.per_residue:
        return [labels | residue._asdict() for residue in residue_errors(model, native.structure)]
    scores, notes = score_with_notes(model, native.structure if native else None, request.metrics)
    notes += [f"in the model, {note}" for note in entry.notes]
    notes += [f"in the native, {note}" for note in native.notes] if native else []
    return [labels | scores | ({"note": "; ".join(notes)} if notes else {})]
