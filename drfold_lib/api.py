"""From a sequence to ranked models in this process, with the workflow's own stages."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from drfold_lib.errors import InputError
from drfold_lib.pipeline.compiling import numba_cache
from drfold_lib.pipeline.configuration import check_settings
from drfold_lib.pipeline.model import Model
from drfold_lib.pipeline.plan import Task, read_shard
from drfold_lib.pipeline.planning import Request, plan_run, read_inputs
from drfold_lib.pipeline.step import Step
from drfold_lib.pipeline.steps import index_homologues, ranked, run_step
from drfold_lib.targets.cells import sequence_of, with_knowledge
from drfold_lib.targets.feasibility import with_impossible_named
from drfold_lib.targets.restraints import TABLE, parse_restraint
from drfold_lib.targets.target import Record, Restraint
from drfold_lib.targets.text import located

File = str | os.PathLike[str]
#: A file, or a value for each nucleotide with None or NaN where there is none.
Reactivities = File | Sequence[float | None] | Float[np.ndarray, " res"]
#: A file, or a row of the restraint table by the names of its columns.
RestraintSource = File | Mapping[str, object]


@dataclass(frozen=True, eq=False)
class Prediction:
    #: The sound models, best first.
    models: list[Model]
    #: The probability that two nucleotides have heavy atoms within 8 Å.
    contacts: Float[np.ndarray, "res res"] | None = field(repr=False)
    #: As in the `message` column of the summary.
    message: str

    @property
    def best(self) -> Model:
        return self.models[0]


def predict(
    sequence: str,
    *,
    structure: File = "",
    shape: Reactivities = "",
    dms: Reactivities = "",
    msa: File = "",
    restraints: File | Sequence[RestraintSource] = (),
    outside_models: File | Sequence[File] = (),
    **settings: Any,
) -> Prediction:
    """Predict one RNA. `&` joins chains.

    The named arguments are the columns of a target sheet, and the others are settings, such as
    `models=1` or `library="templates.lib"`. Bad input raises `InputError`.
    """
    sources = _listed(restraints)
    if isinstance(settings.get("models"), str | os.PathLike | Sequence):
        raise InputError("models is a number; give other predictors' files as outside_models")
    for each in sources:
        if not isinstance(each, str | os.PathLike | Mapping):
            example = '{"residue1": 1, "residue2": 14}'
            raise InputError(f"restraint {each!r}: give a file, or a dictionary as {example}")
    record = Record(
        line=0,
        id="target",
        sequence=sequence,
        structure=os.fspath(structure),
        shape=_cell(shape),
        dms=_cell(dms),
        msa=os.fspath(msa),
        restraints=_paths([each for each in sources if not isinstance(each, Mapping)]),
        models=_paths(_listed(outside_models)),
    )
    with tempfile.TemporaryDirectory() as folder:
        chosen = check_settings(settings | {"targets": folder, "output": folder}, {})
        target = with_knowledge(sequence_of(record), record, Path(), chosen.max_length)
        rows = [_row(each, target.chains) for each in sources if isinstance(each, Mapping)]
        merged = with_impossible_named([*target.restraints, *rows], target.chains, target.known)
        inputs = read_inputs(chosen, [replace(target, restraints=merged)])
        run = Path(folder, "runs", "only")
        plan = plan_run(inputs, Request(until="minimise"), run)
        numba_cache()
        if "homologues" in plan.jobs:
            index_homologues(plan)
        (molecule,) = read_shard(run, 0)
        for task in molecule.tasks:
            run_step(Step(plan, molecule, task))
        last = Step(plan, molecule, Task("rank", molecule.name))
        models, message = ranked(last)
        return Prediction(
            models, last.contact_map(), "; ".join(filter(None, (target.note, message)))
        )


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike | Mapping) else list(value)


def _paths(files: list[File]) -> str:
    return "\n".join(os.fspath(file) for file in files)


def _cell(values: Reactivities) -> str:
    if isinstance(values, str | os.PathLike):
        return os.fspath(values)
    return " ".join(map(str, values))


def _row(cells: Mapping[str, object], chains: tuple[str, ...]) -> Restraint:
    with located(f"restraint {cells}"):
        columns = TABLE.required + TABLE.optional
        if unknown := cells.keys() - set(columns):
            raise InputError(f"unknown column {min(unknown)!r}; choose from {', '.join(columns)}")
        return parse_restraint({name: str(value) for name, value in cells.items()}, chains)
