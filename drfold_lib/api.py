"""From a sequence to ranked models in this process, with the workflow's own stages."""

import os
import tempfile
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from drfold_lib.errors import InputError
from drfold_lib.pipeline.configuration import check_settings
from drfold_lib.pipeline.folder_defaults import folder_defaults
from drfold_lib.pipeline.planning import Request
from drfold_lib.pipeline.planning.inputs import read_inputs
from drfold_lib.pipeline.planning.plan import PlannedTask
from drfold_lib.pipeline.planning.planner import Planner
from drfold_lib.pipeline.results.folder import ResultFolder
from drfold_lib.pipeline.results.model import Model
from drfold_lib.pipeline.running.one_process import run_jobs
from drfold_lib.pipeline.running.progress import edited_notes
from drfold_lib.pipeline.settings import Settings
from drfold_lib.pipeline.stages import STAGES
from drfold_lib.pipeline.stages.rank import sound_models
from drfold_lib.pipeline.task import Task
from drfold_lib.targets.cells import sequence_of, with_knowledge
from drfold_lib.targets.feasibility import with_impossible_named
from drfold_lib.targets.restraints import TABLE, parse_restraint
from drfold_lib.targets.target import Record, Restraint, Target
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
    #: The folder of its published files, if `output` was given.
    folder: Path | None = None

    @property
    def best(self) -> Model:
        return self.models[0]


def predict(
    sequence: str,
    *,
    structure: File | None = None,
    shape: Reactivities | None = None,
    dms: Reactivities | None = None,
    msa: File | None = None,
    restraints: File | Sequence[RestraintSource] | None = None,
    outside_models: File | Sequence[File] | None = None,
    template: File | Sequence[File] | None = None,
    circular: bool = False,
    output: File | None = None,
    **settings: Any,
) -> Prediction:
    """Predict one RNA. `&` joins chains.

    The named arguments are the columns of a target sheet, and the others are settings, such as
    `models=1` or `library="templates.lib"`. With `output`, the files of `drfold predict` are
    published in that result folder. Bad input raises `InputError`.
    """
    if not isinstance(sequence, str):
        raise InputError(
            f"sequence is of type {type(sequence).__name__}; give one sequence as text, with & "
            "between its chains"
        )
    if isinstance(settings.get("models"), str | os.PathLike | Sequence):
        raise InputError("models is a number; give other predictors' files as outside_models")
    if "targets" in settings:
        raise InputError("predict takes one sequence; for targets, see Batches in docs/python.md")
    sources = _listed("restraints", restraints)
    for each in sources:
        if not isinstance(each, str | os.PathLike | Mapping):
            example = '{"residue1": 1, "residue2": 14}'
            raise InputError(f"restraint {each!r}: give a file, or a dictionary as {example}")
    tables = [each for each in sources if not isinstance(each, Mapping)]
    record = Record(
        line=0,
        id="target",
        sequence=sequence,
        structure=_text("structure", structure),
        shape=_cell("shape", shape),
        dms=_cell("dms", dms),
        msa=_text("msa", msa),
        restraints=_paths("restraints", tables),
        models=_paths("outside_models", outside_models),
        template=_paths("template", template),
        circular=str(circular or ""),
    )
    with tempfile.TemporaryDirectory() as folder:
        places = {"targets": folder, "output": folder if output is None else output}
        chosen = check_settings(folder_defaults(places["output"]) | settings | places, {})
        target = with_knowledge(sequence_of(record), record, Path(), chosen.max_length)
        rows = [_row(each, target.chains) for each in sources if isinstance(each, Mapping)]
        merged = with_impossible_named([*target.restraints, *rows], target.chains, target.known)
        return _predicted(replace(target, restraints=merged), chosen, output is not None)


def _predicted(target: Target, settings: Settings, publish: bool) -> Prediction:
    inputs, results = read_inputs(settings, [target]), ResultFolder(settings.output)
    # Named by its inputs, so that no call replaces the models of another RNA.
    named = replace(target, id=f"rna-{Planner(inputs, Request()).molecule(target).name[:8]}")
    # Ranking again brings back whatever the store has lost.
    request = Request(forcerun=["rank"]) if publish else Request(until="minimise")
    with results.lock():
        planner, run = Planner(replace(inputs, targets=[named]), request), results.new_run()
        planner.add_all(intermediates=publish and settings.keep_stages)
        edited = results.edited_files()
        planner.commit(run)
        run_jobs(run)
        molecule, folder = planner.molecule(named), results.predictions / named.folder
        ranking = Task(STAGES["rank"], planner.plan, molecule, PlannedTask("rank", ""))
        models, message = sound_models(ranking)
        contacts = np.load(folder / "contacts.npy") if molecule.keys["contacts"] else None
    notes = (target.note, message, *edited_notes(results.edited_files() - edited))
    return Prediction(models, contacts, "; ".join(filter(None, notes)), folder if publish else None)


def _listed(name: str, value: Any) -> list[Any]:
    if value is None:
        return []
    if isinstance(value, str | os.PathLike | Mapping):
        return [value]
    try:
        return list(value)
    except TypeError:
        raise InputError(f"{name} is {value!r}; give a file or a list") from None


def _text(name: str, value: object) -> str:
    if value is not None and not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} is of type {type(value).__name__}; give text or a path")
    return "" if value is None else os.fspath(value)


def _paths(name: str, files: object) -> str:
    return "\n".join(_text(name, file) for file in _listed(name, files))


def _cell(name: str, values: Reactivities | None) -> str:
    if values is None or isinstance(values, str | os.PathLike):
        return _text(name, values)
    if isinstance(values, Mapping | Set | bytes):
        raise InputError(f"{name} is a {type(values).__name__}; give a file, or a list of values")
    return " ".join(map(str, _listed(name, values)))


def _row(cells: Mapping[str, object], chains: tuple[str, ...]) -> Restraint:
    with located(f"restraint {cells}"):
        columns = TABLE.required + TABLE.optional
        if unknown := cells.keys() - set(columns):
            raise InputError(
                f"unknown column {min(map(str, unknown))!r}; choose from {', '.join(columns)}"
            )
        return parse_restraint({name: str(value) for name, value in cells.items()}, chains)
