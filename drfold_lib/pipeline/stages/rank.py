"""The sound models of a target, best first, published with their tables."""

import json
from collections.abc import Collection, Sequence

import numpy as np
from jaxtyping import Float

from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.folding.coarse import CoarseModel
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction
from drfold_lib.pipeline.declaration import Contents, Cost, Output, Stage
from drfold_lib.pipeline.results.model import Model
from drfold_lib.pipeline.results.notes import (
    pair_notes,
    probing_notes,
    restraint_notes,
    shape_notes,
    stem_notes,
    unpaired_notes,
)
from drfold_lib.pipeline.stages.alignment import alignment_notes
from drfold_lib.pipeline.stages.secondary import constraints
from drfold_lib.pipeline.stages.shared_formats import saved_bytes, table_file
from drfold_lib.pipeline.stages.shared_models import NoSoundModelError, kept_models
from drfold_lib.pipeline.stages.templates import template_table
from drfold_lib.pipeline.task import Task
from drfold_lib.structure.nucleotides import chain_index
from drfold_lib.targets.restraints import UNBOUNDED, residue_labels
from drfold_lib.targets.target import Restraint

_FILES = (
    r"model_\d+\.(pdb|cif)|(models|templates|restraints|reactivities)\.tsv"
    r"|pae\.json|seq\.fasta|(geo|e2e_\d+)\.npy"
)


def sound_models(task: Task) -> tuple[list[Model], str]:
    """In the order that folding gave them, and with what the user should be told."""
    from drfold_lib.metrics.soundness import soundness_faults

    folded, relaxed = task.records("fold", CoarseModel), kept_models(task, "minimise")
    faults = {place: soundness_faults(structure) for place, structure in relaxed.items()}
    models = [
        Model.of(relaxed[place], folded[place], task.restraints)
        for place in relaxed
        if not faults[place]
    ]
    if not models:
        raise NoSoundModelError(next(iter(faults.values()))[0])
    notes = [f"{len(models)} of {len(folded)} models are sound"] * (len(models) < len(folded))
    notes += pair_notes(task.known, models[0]) + unpaired_notes(task.known, models[0])
    notes += shape_notes(constraints(task), task.known, models[0])
    notes += probing_notes(task.given("reactivities"), models[0])
    notes += stem_notes(task.records("secondary", PairChannels)[0], models[0])
    notes += alignment_notes(task) + restraint_notes(task.restraints, models[0])
    return models, "; ".join(notes)


def _model_files(task: Task) -> Contents:
    from drfold_lib.folding.confidence import aligned_error, interface_score

    models, message = sound_models(task)
    frames = task.records("e2e", FramePrediction)
    error = aligned_error(frames)
    ranked = list(enumerate(models, start=1))
    files = {
        name: saved_bytes(model.save, name)
        for rank, model in ranked
        for name in (f"model_{rank}.pdb", f"model_{rank}.cif")
    }
    files |= table_file(
        "models.tsv",
        ("rank", "confidence", "energy", "origin", "templates", "verdict"),
        [
            (rank, each.confidence, each.energy, each.origin, each.templates, each.verdict)
            for rank, each in ranked
        ],
    )
    files |= _pae_file(error) | template_table(task) | _restraint_table(task.restraints, models)
    files |= _reactivity_table(task.given("reactivities") or (), models[0])
    if task.setting("work_folder"):
        from drfold_lib.folding.work_folder_writing import work_folder_files

        geometries = task.records("geometry", GeometryPrediction)
        files |= work_folder_files(task.planned.folder, task.chains, frames, geometries)
    best = models[0]
    columns: dict[str, str | float | None] = {
        "pairs": best.pairs,
        "plddt": float(best.residue_confidence.mean()),
        "template": best.templates,
        "verdict": best.verdict,
    }
    if len(task.chains) > 1:
        columns["interface_confidence"] = interface_score(error, chain_index(task.chains))
    return Contents(files, message, best.confidence, columns)


def _pae_file(error: Float[np.ndarray, "res res"]) -> dict[str, bytes]:
    """In the form of AlphaFold's database."""
    rounded = error.astype(float).round(1)
    document = {
        "predicted_aligned_error": rounded.tolist(),
        "max_predicted_aligned_error": rounded.max(),
    }
    return {"pae.json": json.dumps([document], separators=(",", ":")).encode()}


def _restraint_table(restraints: Sequence[Restraint], models: list[Model]) -> dict[str, bytes]:
    labels, best, rows = residue_labels(models[0].structure.chains), models[0], []
    for index, each in enumerate(restraints):
        ranks = [str(rank) for rank, model in enumerate(models, start=1) if model.met[index]]
        rows.append(
            (
                *(labels[each.first], each.first_atom, labels[each.second], each.second_atom),
                *(each.low, None if each.high == UNBOUNDED else each.high),
                *(float(best.distances[index]), "yes" if best.met[index] else "no"),
                *(" ".join(ranks), each.impossible and f"impossible: {each.impossible}"),
                each.pair,
            )
        )
    ends = ("residue1", "atom1", "residue2", "atom2")
    header = (*ends, "min", "max", "measured", "met", "met_in", "note", "pair")
    return table_file("restraints.tsv", header, rows)


def _reactivity_table(reactivities: Sequence[float | None], best: Model) -> dict[str, bytes]:
    rows = [
        (i + 1, best.structure.sequence[i], value, "yes" if best.partners[i] >= 0 else "no")
        for i, value in enumerate(reactivities)
        if value is not None
    ]
    return table_file("reactivities.tsv", ("position", "nucleotide", "reactivity", "paired"), rows)


def _with_work_folder(has: Collection[str]) -> bool:
    return "work_folder" in has


STAGE = Stage(
    name="rank",
    reads=("alignment", "secondary", "templates", "e2e", "geometry", "fold", "minimise"),
    reads_only_if={"geometry": _with_work_folder},
    given=("known", "restraints", "reactivities"),
    settings=("work_folder",),
    outputs=(Output("models", _FILES, _model_files),),
    cost=Cost(
        seconds=(0.002, 0.015),
        megabytes=(500, 20),
        per_model=True,
        megabytes_with={"work_folder": (0, 0, 20)},
    ),
    libraries=("gemmi",),
)
