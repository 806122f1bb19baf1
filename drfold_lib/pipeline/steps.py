"""Each stage for one target: read what it needs from the store, call the science, keep the result.

A step imports its science when it runs, so that a job loads, and its environment holds, only that.
"""

import datetime
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from drfold_lib.errors import InputError
from drfold_lib.features.alignments.alignment import Alignment
from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.features.templates.hits import pack_hits
from drfold_lib.folding.coarse import CoarseModel
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction
from drfold_lib.pipeline import deliverables, outside
from drfold_lib.pipeline.model import Model
from drfold_lib.pipeline.plan import Plan
from drfold_lib.pipeline.publishing import Publication
from drfold_lib.pipeline.step import Step, unchanged
from drfold_lib.pipeline.store import Arrays, pack
from drfold_lib.structure.model import Structure

if TYPE_CHECKING:
    from drfold_lib.features.templates.library import Library


class NoSoundModelError(RuntimeError):
    """Every model of a target was dropped."""


def index_homologues(plan: Plan) -> None:
    """Make the database's index, unless an earlier run has."""
    from drfold_lib.features.alignments.search import index_database

    path = plan.settings["database"]
    folder = plan.results.database_index(plan.contents[path])
    if not (folder / "complete").exists():
        folder.mkdir(parents=True, exist_ok=True)
        index_database(unchanged(path, plan.contents[path]), folder)
        (folder / "complete").touch()


def homologues(step: Step) -> Arrays:
    from drfold_lib.features.alignments.search import search_homologues
    from drfold_lib.features.secondary import predict_pairs

    chains, path = step.molecule.chains, step.plan.settings["database"]
    index = step.results.database_index(step.plan.contents[path])
    pairs, threads = predict_pairs(chains, step.known), step.plan.settings["threads"]
    found = search_homologues(chains, pairs, Path(path), index, threads)
    return pack([] if found is None else [found])


def alignment(step: Step) -> Arrays:
    from drfold_lib.features.alignments.features import alignment_features
    from drfold_lib.features.alignments.reading import read_alignment

    given = [read_alignment(path, step.molecule.chains) for path in step.files("msa")]
    return pack(
        [alignment_features(each) for each in given + step.records("homologues", Alignment)]
    )


def secondary(step: Step) -> Arrays:
    from drfold_lib.features.secondary import predict_pairs

    measured = step.molecule.reactivities
    reactivities = np.array(measured, dtype=np.float64) if measured else None
    return pack([predict_pairs(step.molecule.chains, step.known, step.alignment(), reactivities)])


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

    return _of_member(step, predict_frames)


def geometry(step: Step) -> Arrays:
    from drfold_lib.networks.inference import predict_geometry

    return _of_member(step, predict_geometry)


def _of_member(step: Step, predict: Callable[..., list[Any]]) -> Arrays:
    from drfold_lib.pipeline.batching import in_company

    def together(steps: list[Step]) -> list[Any]:
        inputs = [each.network_inputs() for each in steps]
        return predict(step.weights(), inputs, step.plan.settings["float32"])

    return pack([in_company(step, together)])


def _contact_maps(steps: list[Step]) -> list[np.ndarray]:
    from drfold_lib.networks.contacts import predict_contacts

    inputs, settings = [step.contact_inputs() for step in steps], steps[0].plan.settings
    files = map(steps[0].file, settings["contacts_weights"])
    members = [predict_contacts(weights, inputs, settings["float32"]) for weights in files]
    return [np.mean(maps, axis=0) for maps in zip(*members, strict=True)]


def contacts(step: Step) -> None:
    """Store the ensemble's mean map, and publish it if the task is for a target."""
    store, task, chains = step.results.store, step.task, step.molecule.chains
    if not step.is_stored():
        from drfold_lib.pipeline.batching import in_company

        store.write("contacts", task.key, {"map": in_company(step, _contact_maps)})
    if task.folder:
        (arrays,) = step.arrays("contacts")
        pictured = step.plan.product == "contacts"
        files = deliverables.contact_files(task.folder, chains, arrays["map"], pictured)
        files |= deliverables.homologue_files(step.records("homologues", Alignment))
        facts = {"confidence": None, "message": "; ".join(step.notes()), "pictured": pictured}
        Publication.of_target(step.results.contacts, task.folder).publish(task.key, files, facts)


def fold(step: Step) -> Arrays:
    from drfold_lib.folding.fold import fold
    from drfold_lib.folding.settings import FoldSettings

    models = fold(
        step.molecule.chains,
        step.records("e2e", FramePrediction),
        step.records("geometry", GeometryPrediction),
        FoldSettings(**step.plan.settings["fold"]),
        models=step.plan.settings["models"],
        seed=step.seed,
        knowledge=step.knowledge(),
    )
    return pack(models)


def rebuild(step: Step) -> Arrays:
    from drfold_lib.atoms.rebuild import rebuild

    folded = step.records("fold", CoarseModel)
    separations = outside.separations(step.molecule.restraints)

    def build(index: int) -> Structure:
        coarse = Structure.from_beads(step.molecule.chains, folded[index].beads)
        return rebuild(coarse, folded[index].partners, step.seed, separations)

    return _survivors(build, range(len(folded)))


def minimise(step: Step) -> Arrays:
    from drfold_lib.atoms.minimise import minimise

    folded, built = step.records("fold", CoarseModel), step.structures("rebuild")
    steps, threads = step.plan.settings["minimise_steps"], step.plan.settings["threads"]

    def relax(index: int) -> Structure:
        partners = folded[index].partners
        return minimise(built[index], partners, steps=steps, threads=threads, seed=step.seed)

    return _survivors(relax, built)


def ranked(step: Step) -> tuple[list[Model], str]:
    """The sound models, in the order that folding gave them, and what the user should be told."""
    from drfold_lib.metrics.soundness import soundness_faults

    folded, relaxed = step.records("fold", CoarseModel), step.structures("minimise")
    faults = {index: soundness_faults(structure) for index, structure in relaxed.items()}
    molecule = step.molecule
    models = [
        Model.of(relaxed[index], folded[index], molecule.restraints)
        for index in relaxed
        if not faults[index]
    ]
    if not models:
        raise NoSoundModelError(next(iter(faults.values()))[0])
    notes = [f"{len(models)} of {len(folded)} models are sound"] * (len(models) < len(folded))
    notes += deliverables.pair_notes(step.known, models[0])
    notes += deliverables.unpaired_notes(step.known, models[0])
    notes += step.notes() + deliverables.restraint_notes(molecule.restraints, models[0])
    return models, "; ".join(notes)


def rank(step: Step) -> None:
    models, message = ranked(step)
    files = deliverables.model_files(models, step.molecule.restraints, step.hits())
    if step.plan.settings["work_folder"]:
        from drfold_lib.folding.work_folder_writing import work_folder_files

        frames = step.records("e2e", FramePrediction)
        geometries = step.records("geometry", GeometryPrediction)
        files |= work_folder_files(step.task.folder, step.molecule.chains, frames, geometries)
    facts = {"confidence": models[0].confidence, "message": message}
    Publication.of_target(step.results, step.task.folder).publish(step.task.key, files, facts)


def evaluate(step: Step) -> Arrays:
    """Score the published best model, as `drfold score` would."""
    from drfold_lib.metrics.scores import score
    from drfold_lib.structure.reading import read_structure

    native = read_structure(step.file(step.task.native))
    model = read_structure(step.results.predictions / step.task.folder / "model_1.pdb")
    scores = score(model, native, step.plan.settings["metrics"])
    return {name: np.asarray(np.nan if value is None else value) for name, value in scores.items()}


_STEPS: dict[str, Callable[[Step], Arrays | None]] = {
    step.__name__: step
    for step in (homologues, alignment, secondary, templates, e2e, geometry, contacts)
    + (fold, rebuild, minimise, rank, evaluate)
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


@cache
def _library(path: str, planned: str) -> "Library":
    from drfold_lib.features.templates.library import Library

    library = Library.open(Path(path))
    if library.fingerprint != planned:
        raise InputError(f"{path} changed during the run; run again")
    return library
