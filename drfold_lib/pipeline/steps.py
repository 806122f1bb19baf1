"""Each stage for one target: read what it needs from the store, call the science, keep the result.

A step imports its science when it runs, so that a job loads, and its environment holds, only that.
"""

import datetime
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from jaxtyping import Int

from drfold_lib.errors import InputError
from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.features.templates.hits import Hit, pack_hits, unpack_hits
from drfold_lib.folding.coarse import CoarseModel
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction
from drfold_lib.pipeline.folder import ResultFolder
from drfold_lib.pipeline.keys import digest, file_digest
from drfold_lib.pipeline.plan import Molecule, Plan, Task
from drfold_lib.pipeline.publishing import Publication
from drfold_lib.pipeline.store import Arrays, pack, unpack
from drfold_lib.pipeline.tables import table_text
from drfold_lib.structure.model import Structure

if TYPE_CHECKING:
    from drfold_lib.features.templates.library import Library

_Record = TypeVar("_Record")
_MODEL_COLUMNS = ("rank", "confidence", "energy", "origin", "templates")


class NoSoundModelError(RuntimeError):
    """Every model of a target was dropped."""


@dataclass(frozen=True)
class Step:
    """One task, with all that it may read."""

    plan: Plan
    results: ResultFolder
    molecule: Molecule
    task: Task

    @property
    def known(self) -> Int[np.ndarray, " res"] | None:
        return None if self.molecule.known is None else np.array(self.molecule.known)

    @property
    def seed(self) -> int:
        """From the sequence and the `seed` setting, never from the id or the shard."""
        return int(digest(str(self.plan.settings["seed"]), *self.molecule.chains)[:7], 16)

    def arrays(self, stage: str) -> list[Arrays]:
        return [self.results.store.read(stage, key) for key in self.molecule.keys[stage]]

    def records(self, stage: str, kind: type[_Record]) -> list[_Record]:
        return [record for arrays in self.arrays(stage) for record in unpack(kind, arrays)]

    def hits(self) -> list[Hit]:
        return [hit for arrays in self.arrays("templates") for hit in unpack_hits(arrays)]

    def structures(self, stage: str) -> dict[int, Structure]:
        """The models that a stage kept, by their place among the folded ones."""
        (arrays,) = self.arrays(stage)
        return dict(zip(arrays["kept"].tolist(), unpack(Structure, arrays), strict=True))

    def network_inputs(self) -> dict[str, np.ndarray]:
        from drfold_lib.features.inputs import target_inputs

        (predicted,) = self.records("secondary", PairChannels)
        chains, known = self.molecule.chains, self.known
        if self.plan.settings["withhold"] == "secondary":
            predicted, known = PairChannels(predicted.pairs[:0], predicted.values[:0]), None
        elif self.plan.settings["withhold"] == "sequence":
            chains = tuple("N" * len(chain) for chain in chains)
        return target_inputs(chains, predicted, known, self.hits())

    def weights(self) -> Path:
        path = self.plan.settings[f"{self.task.stage}_weights"][self.task.member]
        return _unchanged(path, self.plan.contents[path])


def secondary(step: Step) -> Arrays:
    from drfold_lib.features.secondary import predict_pairs

    return pack([predict_pairs(step.molecule.chains, step.known)])


def templates(step: Step) -> Arrays:
    from drfold_lib.features.templates.search import search

    path, date = step.plan.settings["library"], step.plan.settings["max_template_date"]
    library = _library(path, step.plan.contents[path])
    (predicted,) = step.records("secondary", PairChannels)
    max_date = datetime.date.fromisoformat(date) if date else None
    hits = search(library, step.molecule.chains, predicted, step.known, max_date=max_date)
    return pack_hits(hits)


def e2e(step: Step) -> Arrays:
    from drfold_lib.networks.inference import predict_frames

    return pack([predict_frames(step.weights(), step.network_inputs())])


def geometry(step: Step) -> Arrays:
    from drfold_lib.networks.inference import predict_geometry

    return pack([predict_geometry(step.weights(), step.network_inputs())])


def fold(step: Step) -> Arrays:
    from drfold_lib.folding.fold import fold
    from drfold_lib.folding.knowledge import Knowledge
    from drfold_lib.folding.settings import FoldSettings

    models = fold(
        step.molecule.chains,
        step.records("e2e", FramePrediction),
        step.records("geometry", GeometryPrediction),
        FoldSettings(**step.plan.settings["fold"]),
        models=step.plan.settings["models"],
        seed=step.seed,
        knowledge=Knowledge(step.known, step.hits()),
    )
    return pack(models)


def rebuild(step: Step) -> Arrays:
    from drfold_lib.atoms.rebuild import rebuild

    folded = step.records("fold", CoarseModel)

    def build(index: int) -> Structure:
        coarse = Structure.from_beads(step.molecule.chains, folded[index].beads)
        return rebuild(coarse, folded[index].partners, step.seed)

    return _survivors(build, range(len(folded)))


def minimise(step: Step) -> Arrays:
    from drfold_lib.atoms.minimise import minimise

    folded, built = step.records("fold", CoarseModel), step.structures("rebuild")
    steps, threads = step.plan.settings["minimise_steps"], step.plan.settings["threads"]

    def relax(index: int) -> Structure:
        partners = folded[index].partners
        return minimise(built[index], partners, steps=steps, threads=threads, seed=step.seed)

    return _survivors(relax, built)


def rank(step: Step) -> None:
    """Publish the sound models, in the order that folding gave them."""
    from drfold_lib.metrics.soundness import soundness_faults

    folded, relaxed = step.records("fold", CoarseModel), step.structures("minimise")
    faults = {index: soundness_faults(structure) for index, structure in relaxed.items()}
    sound = [index for index in relaxed if not faults[index]]
    if not sound:
        raise NoSoundModelError(next(iter(faults.values()))[0])
    used = ",".join(dict.fromkeys(hit.name for hit in step.hits()))
    files: dict[str, bytes] = {}
    table: list[tuple[object, ...]] = [_MODEL_COLUMNS]
    for place, index in enumerate(sound, start=1):
        model = folded[index]
        files |= _model_files(f"model_{place}", relaxed[index], model)
        table.append((place, model.confidence, model.energy, model.origin, used))
    files["models.tsv"] = table_text(table).encode()
    message = f"{len(sound)} of {len(folded)} models are sound" if len(sound) < len(folded) else ""
    facts = {"confidence": folded[sound[0]].confidence, "message": message}
    Publication.of_target(step.results, step.task.folder).publish(step.task.key, files, facts)


def evaluate(step: Step) -> Arrays:
    """Score the published best model, as `drfold score` would."""
    from drfold_lib.metrics.scores import score
    from drfold_lib.structure.reading import read_structure

    native = read_structure(_unchanged(step.task.native, step.plan.contents[step.task.native]))
    model = read_structure(step.results.predictions / step.task.folder / "model_1.pdb")
    scores = score(model, native, step.plan.settings["metrics"])
    return {name: np.asarray(np.nan if value is None else value) for name, value in scores.items()}


_STEPS: dict[str, Callable[[Step], Arrays | None]] = {
    step.__name__: step
    for step in (secondary, templates, e2e, geometry, fold, rebuild, minimise, rank, evaluate)
}


def run_step(step: Step) -> None:
    arrays = _STEPS[step.task.stage](step)
    if arrays is not None:
        step.results.store.write(step.task.stage, step.task.key, arrays)


def _survivors(make: Callable[[int], Structure], indices: Iterable[int]) -> Arrays:
    """A model that cannot be made is dropped; a lack of memory or disk is no fault of a model."""
    made, errors = {}, []
    for index in indices:
        try:
            made[index] = make(index)
        except (ArithmeticError, RuntimeError, ValueError) as error:
            print(f"dropped folded model {index + 1}: {error}")
            errors.append(error)
    if not made:
        raise NoSoundModelError(errors[0]) from errors[0]
    return pack(list(made.values())) | {"kept": np.array(list(made))}


def _model_files(stem: str, structure: Structure, model: CoarseModel) -> dict[str, bytes]:
    from drfold_lib.structure.writing import write_structure

    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, stem + suffix) for suffix in (".pdb", ".cif")]
        for path in paths:
            write_structure(structure, path, model.residue_confidence, model.confidence)
        return {path.name: path.read_bytes() for path in paths}


@cache
def _unchanged(path: str, planned: str) -> Path:
    """A file that changed since the plan would put a wrong result under the planned key."""
    if file_digest(Path(path)) != planned:
        raise InputError(f"{path} changed during the run; run again")
    return Path(path)


@cache
def _library(path: str, planned: str) -> "Library":
    from drfold_lib.features.templates.library import Library

    library = Library.open(Path(path))
    if library.fingerprint != planned:
        raise InputError(f"{path} changed during the run; run again")
    return library
