"""Base pairs and their probabilities, from ViennaRNA."""

import numpy as np

from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.pipeline.declaration import Cost, Output, Stage
from drfold_lib.pipeline.results.store import Arrays, pack
from drfold_lib.pipeline.stages.alignment import useful_alignment
from drfold_lib.pipeline.task import Task
from drfold_lib.structure.dot_bracket import chain_brackets
from drfold_lib.structure.nucleotides import CHAIN_SEPARATOR


def predict_secondary(task: Task) -> Arrays:
    from drfold_lib.features.secondary import predict_pairs

    measured = task.given("reactivities")
    reactivities = np.array(measured, dtype=np.float64) if measured else None
    return pack([predict_pairs(task.chains, task.known, useful_alignment(task), reactivities)])


def _dot_bracket_file(task: Task) -> dict[str, bytes]:
    (predicted,) = task.records("secondary", PairChannels)
    partners = predicted.overridden(task.known).partners(task.length).tolist()
    sequence = CHAIN_SEPARATOR.join(task.chains)
    lines = (f">{task.planned.folder}", sequence, chain_brackets(partners, task.chains))
    return {"secondary.dbn": "".join(f"{line}\n" for line in lines).encode()}


STAGE = Stage(
    name="secondary",
    reads=("alignment",),
    given=("known", "reactivities"),
    compute=predict_secondary,
    outputs=(Output.intermediate("secondary", r"secondary\.dbn", _dot_bracket_file),),
    cost=Cost(seconds=(0.002, 0, 0.03, 0.003), megabytes=(400, 0, 1)),
    libraries=("viennarna",),
)
