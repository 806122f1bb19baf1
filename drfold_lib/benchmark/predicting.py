"""Making our own models: a result folder for each run, all on one store."""

import os
from dataclasses import dataclass
from pathlib import Path

from drfold_lib.benchmark.files import ranked_models
from drfold_lib.benchmark.methods import Method, Prediction
from drfold_lib.benchmark.our_runs import FULL, UNREFINED, run_settings
from drfold_lib.benchmark.sheets import Sheets
from drfold_lib.errors import InputError
from drfold_lib.pipeline import launching
from drfold_lib.pipeline.planning import Request
from drfold_lib.pipeline.planning.inputs import read_inputs
from drfold_lib.pipeline.planning.planner import Planner
from drfold_lib.pipeline.results.folder import ResultFolder
from drfold_lib.pipeline.results.store import unpack
from drfold_lib.pipeline.results.summary import Outcome
from drfold_lib.pipeline.settings import Settings
from drfold_lib.structure.model import Structure
from drfold_lib.structure.writing import write_structure

SOURCE = "predicted and scored here"


@dataclass(frozen=True)
class Predictor:
    sheets: Sheets
    #: Its `output` is the benchmark's folder, whose lock the caller holds.
    base: Settings
    cores: int | None = None
    profile: str | None = None

    def method(self, name: str) -> Method:
        """Finish the run, and say where its models are."""
        settings = self._prepare(FULL if name == UNREFINED else name)
        result = launching.predict(settings, Request(self.cores), self.profile)
        if not result.complete or any(outcome.status == "pending" for outcome in result.outcomes):
            raise InputError(f"run {name}: a job failed; see {result.run / 'logs'}, then run again")
        if name == UNREFINED:
            predictions = self._unrefined(settings, result)
        else:
            folder = ResultFolder(settings.output).predictions
            predictions = [_prediction(each, folder / each.row.folder) for each in result.outcomes]
        ids = (case.target.id for case in self.sheets.cases)
        return Method(name, SOURCE, dict(zip(ids, predictions, strict=True)))

    def _prepare(self, name: str) -> Settings:
        own = ResultFolder(self.base.output / "runs" / name)
        share_store(own, ResultFolder(self.base.output))
        changes = {"targets": self.sheets.write(name, own.root / "inputs"), "output": own.root}
        return run_settings(name, self.base).model_copy(update=changes)

    def _unrefined(self, settings: Settings, full: launching.Result) -> list[Prediction]:
        """The best model of each target as the rebuild left it, before minimisation."""
        inputs, store, predictions = read_inputs(settings), ResultFolder(settings.output).store, []
        planner = Planner(inputs, Request())
        for target, outcome in zip(inputs.targets, full.outcomes, strict=True):
            key = None if target.problem else planner.molecule(target).keys["rebuild"][0]
            if key and store.has("rebuild", key):
                path = self.base.output / "runs" / UNREFINED / f"{outcome.row.folder}.pdb"
                write_structure(unpack(Structure, store.read("rebuild", key))[0], path)
                predictions.append(Prediction((path,)))
            else:
                predictions.append(Prediction(failure=outcome.message))
        return predictions


def share_store(own: ResultFolder, shared: ResultFolder) -> None:
    """Make `own`'s store a link to `shared`'s. The link survives a move of a folder above both."""
    link, store = own.store.root, shared.store.root
    if link.resolve() == store.resolve() and link.exists():
        return
    if link.exists():
        raise InputError(f"{own.root} has a store of its own; drop --share, or use a new folder")
    store.resolve().mkdir(parents=True, exist_ok=True)
    own.work.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(os.path.relpath(store.resolve(), own.work.resolve()))


def _prediction(outcome: Outcome, folder: Path) -> Prediction:
    if outcome.status != "ok":
        return Prediction(failure=outcome.message)
    contacts = next(folder.glob("contacts.npy"), None)
    return Prediction(ranked_models(folder), outcome.confidence, contacts=contacts)
