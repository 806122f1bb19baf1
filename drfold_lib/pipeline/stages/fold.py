"""Coarse models that best meet the networks, the templates and what the user knows."""

from drfold_lib.folding.coarse import CoarseModel
from drfold_lib.folding.knowledge import Knowledge
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction
from drfold_lib.pipeline.declaration import Cost, Output, Stage
from drfold_lib.pipeline.results.store import Arrays, pack
from drfold_lib.pipeline.stages.alignment import has_alignment, useful_alignment
from drfold_lib.pipeline.stages.secondary import constraints
from drfold_lib.pipeline.stages.shared_formats import pdb_bytes
from drfold_lib.pipeline.stages.shared_models import distance_restraints
from drfold_lib.pipeline.stages.templates import template_hits
from drfold_lib.pipeline.task import Task
from drfold_lib.structure.model import Structure
from drfold_lib.targets.target import Target


def fold_target(task: Task) -> Arrays:
    from drfold_lib.folding.fold import fold
    from drfold_lib.folding.other_predictors import read_distogram, read_external_models
    from drfold_lib.folding.settings import FoldSettings

    maps = [arrays["map"] for arrays in task.arrays("contacts")]
    settled = constraints(task)
    knowledge = Knowledge(
        partners=settled.known,
        pairs=settled.pairs,
        bodies=settled.bodies,
        circular=settled.circular,
        hits=template_hits(task),
        restraints=distance_restraints(task),
        models=read_external_models(task.files("models"), task.chains),
        distograms=[read_distogram(path, task.length) for path in task.files("distances")],
        contacts=maps[0] if maps and useful_alignment(task) is not None else None,
    )
    models = fold(
        task.chains,
        task.records("e2e", FramePrediction),
        task.records("geometry", GeometryPrediction),
        FoldSettings(**task.setting("fold")),
        models=task.setting("models"),
        seed=task.seed,
        knowledge=knowledge,
        processes=task.processes,
    )
    return pack(models)


def model_names(target: Target) -> list[str]:
    """They are published, as the origin of the folds that start from those models."""
    return [path.name for path in target.models]


def _model_files(task: Task) -> dict[str, bytes]:
    return {
        f"fold_{number}.pdb": pdb_bytes(
            Structure.from_beads(task.chains, model.beads), model.residue_confidence
        )
        for number, model in enumerate(task.records("fold", CoarseModel), start=1)
    }


STAGE = Stage(
    name="fold",
    reads=("alignment", "secondary", "templates", "e2e", "geometry", "contacts"),
    reads_only_if={"contacts": has_alignment},
    given=("restraints", "models", model_names, "distances"),
    settings=("fold", "models", "seed"),
    compute=fold_target,
    outputs=(Output.intermediate("fold", r"fold_\d+\.pdb", _model_files),),
    cost=Cost(seconds=(0.005, 0.08, 0.013), megabytes=(800, 60, 6), per_model=True),
    libraries=("numba",),
    compiles=True,
    takes_spare_cores=True,
)
