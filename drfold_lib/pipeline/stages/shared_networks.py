"""What the stages that run a network have in common."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice, takewhile

import numpy as np

from drfold_lib.errors import InputError
from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.folding.knowledge import touching
from drfold_lib.pipeline.declaration import Cost
from drfold_lib.pipeline.results.store import Arrays, pack
from drfold_lib.pipeline.stages.alignment import useful_alignment
from drfold_lib.pipeline.stages.secondary import constraints
from drfold_lib.pipeline.stages.templates import template_hits
from drfold_lib.pipeline.task import Task
from drfold_lib.targets.target import Target

#: Of one 3D network on one target, with both of its heads.
PASS_COST = Cost(
    seconds=(0.04, 0, 0.2, 0.005), megabytes=(1000, 0, 9), megabytes_with={"library": (0, 0, 6)}
)
_LACKS = {
    "e2e": "has no structure module; list it as a geometry network only",
    "geometry": "has no geometry head; list it as an e2e network only",
}


def known_contacts(target: Target) -> list[tuple[int, int]]:
    """The restraints that the networks read. Changing another does not run them again."""
    return sorted(set(touching([row for row in target.restraints if row.is_distance])))


def network_device() -> str:
    from drfold_lib.networks.running import device_name

    return device_name()


def in_batches(predict: Callable[[list[Task]], list[Arrays]]) -> Callable[[Task], Arrays]:
    """On a GPU, compute a task together with the next ones of like length, and store theirs."""

    def compute(task: Task) -> Arrays:
        from drfold_lib.networks.running import batch_shape

        shape = batch_shape(task.length)
        alike = takewhile(lambda each: batch_shape(each.length) == shape, task.following)
        others = list(islice(alike, shape[0] - 1))
        if others:
            # The fault may be another target's, which must fail alone.
            with suppress(ArithmeticError, RuntimeError, ValueError):
                own, *theirs = predict([task, *others])
                for other, arrays in zip(others, theirs, strict=True):
                    task.plan.results.store.write(task.stage.name, other.planned.key, arrays)
                return own
        return predict([task])[0]

    return compute


@in_batches
def run_3d_network(tasks: list[Task]) -> list[Arrays]:
    """The result of the tasks' stage. One pass gives both heads', so the other is stored too."""
    from drfold_lib.networks.inference import predict

    first, results = tasks[0], list[Arrays]()
    found = predict(first.member_file, list(map(_inputs, tasks)), first.setting("float32"))
    for task, (frames, geometry) in zip(tasks, found, strict=True):
        own = frames if task.stage.name == "e2e" else geometry
        if own is None:
            raise InputError(f"{task.member_file}: {_LACKS[task.stage.name]}")
        if task.planned.also_makes and geometry is not None:
            task.plan.results.store.write("geometry", task.planned.also_makes, pack([geometry]))
        results.append(pack([own]))
    return results


def _inputs(task: Task) -> dict[str, np.ndarray]:
    from drfold_lib.features.inputs import target_inputs

    (predicted,) = task.records("secondary", PairChannels)
    settled = constraints(task)
    chains, known = task.chains, settled.known
    near = settled.contacts(chains, predicted)
    if task.setting("withhold") == "secondary":
        predicted, known = (
            PairChannels(predicted.pairs[:0], predicted.values[:0]),
            np.full(task.length, -1),
        )
    elif task.setting("withhold") == "sequence":
        chains = tuple("N" * len(chain) for chain in chains)
    near += [(i, j) for i, j in task.given("known_contacts") or ()]
    hits = [body.as_hit() for body in settled.bodies] + template_hits(task)
    return target_inputs(chains, predicted, known, hits, near, useful_alignment(task))
