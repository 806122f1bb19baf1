"""All heavy atoms of each folded model."""

from drfold_lib.folding.coarse import CoarseModel
from drfold_lib.pipeline.declaration import Cost, Stage
from drfold_lib.pipeline.results.store import Arrays
from drfold_lib.pipeline.stages.shared_models import model_output, possible_restraints, survivors
from drfold_lib.pipeline.task import Task
from drfold_lib.structure.model import Structure


def rebuild_models(task: Task) -> Arrays:
    from drfold_lib.atoms.rebuild import rebuild

    folded, restraints = task.records("fold", CoarseModel), possible_restraints(task)

    def build(place: int) -> Structure:
        coarse = Structure.from_beads(task.chains, folded[place].beads)
        return rebuild(coarse, folded[place].partners, task.seed, restraints)

    return survivors(build, range(len(folded)))


STAGE = Stage(
    name="rebuild",
    reads=("fold",),
    given=("restraints",),
    settings=("seed",),
    compute=rebuild_models,
    outputs=(model_output("rebuild", "rebuilt"),),
    cost=Cost(seconds=(0.005, 0.05, 0.02), megabytes=(800, 20), per_model=True),
    libraries=("numba",),
    compiles=True,
)
