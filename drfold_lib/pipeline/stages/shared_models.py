"""A target's several models, on their way from folding to ranking."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np

from drfold_lib.parallel import side_by_side
from drfold_lib.pipeline.declaration import Output
from drfold_lib.pipeline.results.store import Arrays, pack, unpack
from drfold_lib.pipeline.stages.shared_formats import pdb_bytes
from drfold_lib.pipeline.task import Task
from drfold_lib.structure.model import Structure
from drfold_lib.targets.target import Restraint


class NoSoundModelError(RuntimeError):
    """Every model of a target was dropped."""


def distance_restraints(task: Task) -> list[Restraint]:
    return [each for each in task.restraints if each.is_distance]


def survivors(make: Callable[[int], Structure], places: Collection[int], processes: int) -> Arrays:
    """A model that cannot be made is dropped; a lack of memory or disk is no fault of a model."""

    def attempt(place: int) -> Structure | Exception:
        try:
            return make(place)
        except (ArithmeticError, RuntimeError, ValueError) as error:
            return error

    made, errors = {}, []
    results = side_by_side((partial(attempt, place) for place in places), processes)
    for place, result in zip(places, results, strict=True):
        if isinstance(result, Exception):
            print(f"dropped folded model {place + 1}: {result}")
            errors.append(result)
        else:
            made[place] = result
    if not made:
        raise NoSoundModelError(errors[0]) from errors[0]
    return pack(list(made.values())) | {"kept": np.array(list(made))}


def kept_models(task: Task, stage: str) -> dict[int, Structure]:
    """The `survivors` of a stage, by their place among the folded models."""
    (arrays,) = task.arrays(stage)
    return dict(zip(arrays["kept"].tolist(), unpack(Structure, arrays), strict=True))


def model_output(stage: str, prefix: str) -> Output:
    """The stage's `survivors` as PDB files, numbered as the folded models are."""

    def write(task: Task) -> dict[str, bytes]:
        models = kept_models(task, stage).items()
        return {f"{prefix}_{place + 1}.pdb": pdb_bytes(model) for place, model in models}

    return Output.intermediate(stage, rf"{prefix}_\d+\.pdb", write)
