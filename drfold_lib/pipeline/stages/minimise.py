"""Each all-atom model, relaxed in the force field."""

from drfold_lib.folding.coarse import CoarseModel
from drfold_lib.pipeline.declaration import Cost, Stage
from drfold_lib.pipeline.results.store import Arrays
from drfold_lib.pipeline.stages.shared_models import kept_models, model_output, survivors
from drfold_lib.pipeline.task import Task
from drfold_lib.structure.model import Structure


def minimise_models(task: Task) -> Arrays:
    from drfold_lib.atoms.minimise import minimise

    folded, built = task.records("fold", CoarseModel), kept_models(task, "rebuild")
    steps, threads = task.setting("minimise_steps"), task.setting("threads")

    def relax(place: int) -> Structure:
        partners = folded[place].partners
        return minimise(built[place], partners, steps=steps, threads=threads, seed=task.seed)

    # CUDA does not survive a fork.
    return survivors(relax, built, task.processes if _platform() == "cpu" else 1)


def _platform() -> str:
    from drfold_lib.atoms.amber import best_platform

    return best_platform().lower()


STAGE = Stage(
    name="minimise",
    reads=("fold", "rebuild"),
    settings=("minimise_steps", "threads", "seed", "device"),
    compute=minimise_models,
    outputs=(model_output("minimise", "minimised"),),
    cost=Cost(seconds=(0.005, 0.07, 0.003), megabytes=(800, 40), per_model=True),
    environment="atoms",
    device_name=_platform,
    libraries=("openmm", "pdbfixer"),
    compiles=True,
    takes_spare_cores=True,
)
