"""Scores of the published best model against the native, as `drfold score` would give them."""

import numpy as np

from drfold_lib.pipeline.declaration import Cost, Stage
from drfold_lib.pipeline.results.store import Arrays
from drfold_lib.pipeline.task import Task


def score_best_model(task: Task) -> Arrays:
    from drfold_lib.metrics.scores import score
    from drfold_lib.structure.reading import read_structure

    (native,) = map(read_structure, task.files("native"))
    model = read_structure(task.plan.results.predictions / task.planned.folder / "model_1.pdb")
    scores = score(model, native, task.setting("metrics"))
    return {name: np.asarray(np.nan if value is None else value) for name, value in scores.items()}


STAGE = Stage(
    name="evaluate",
    reads=("rank",),
    given=("native",),
    settings=("metrics",),
    runs_if=lambda has: "native" in has,
    compute=score_best_model,
    cost=Cost(seconds=(0.02, 0.2, 0.05), megabytes=(800, 0, 5)),
    compiles=True,
)
