"""All heavy atoms of each folded model."""

from drfold_lib.folding.coarse import CoarseModel
from drfold_lib.pipeline.declaration import Cost, Stage
from drfold_lib.pipeline.results.store import Arrays
from drfold_lib.pipeline.stages.secondary import constraints
from drfold_lib.pipeline.stages.shared_models import distance_restraints, model_output, survivors
from drfold_lib.pipeline.task import Task
from drfold_lib.structure.model import Structure


def rebuild_models(task: Task) -> Arrays:
    from drfold_lib.atoms.known_shapes import with_body_atoms
    from drfold_lib.atoms.rebuild import rebuild

    folded, restraints = task.records("fold", CoarseModel), distance_restraints(task)
    settled = constraints(task)

    def build(place: int) -> Structure:
        coarse = Structure.from_beads(task.chains, folded[place].beads)
        start, partners = with_body_atoms(coarse, settled.bodies), folded[place].partners
        known = restraints, settled.pairs, settled.circular, settled.in_bodies
        return rebuild(start, partners, task.seed, *known)

    return survivors(build, range(len(folded)), task.processes)


STAGE = Stage(
    name="rebuild",
    reads=("secondary", "fold"),
    given=("restraints",),
    settings=("seed",),
    compute=rebuild_models,
    outputs=(model_output("rebuild", "rebuilt"),),
    cost=Cost(seconds=(0.005, 0.05, 0.02), megabytes=(800, 20), per_model=True),
    libraries=("numba",),
    compiles=True,
    takes_spare_cores=True,
)
