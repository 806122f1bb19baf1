"""The pairs and shapes that the user gave, and ViennaRNA's pairs beside them."""

from typing import TYPE_CHECKING

import numpy as np

from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.pipeline.declaration import Cost, Output, Stage
from drfold_lib.pipeline.results.store import Arrays, pack
from drfold_lib.pipeline.stages.alignment import useful_alignment
from drfold_lib.pipeline.task import Task
from drfold_lib.structure.dot_bracket import chain_brackets
from drfold_lib.structure.nucleotides import CHAIN_SEPARATOR
from drfold_lib.targets.target import Restraint, Target

if TYPE_CHECKING:
    from drfold_lib.folding.constraints import Constraints


def predict_secondary(task: Task) -> Arrays:
    from drfold_lib.features.secondary import predict_pairs, predict_quadruplexes

    chains, given = task.chains, _given_constraints(task)
    free = (given.known == -1) & ~given.in_bodies
    settled = given.with_quadruplexes(predict_quadruplexes(chains, free), chains)
    measured = task.given("reactivities")
    reactivities = np.array(measured, dtype=np.float64) if measured else None
    alignment = useful_alignment(task)
    predicted = predict_pairs(chains, settled.known, alignment, reactivities, settled.circular)
    return pack([predicted]) | settled.to_arrays()


def constraints(task: Task) -> "Constraints":
    """The pairs and shapes that every later stage takes as settled."""
    from drfold_lib.folding.constraints import Constraints

    return Constraints.from_arrays(task.arrays("secondary")[0])


def base_pairs(target: Target) -> list[Restraint]:
    return [row for row in target.restraints if row.pair]


def template_names(target: Target) -> list[str]:
    """They are published with the models."""
    return [path.name for path in target.templates]


def _given_constraints(task: Task) -> "Constraints":
    from drfold_lib.folding.constraints import Constraints

    templates = []
    if paths := task.files("templates"):
        from drfold_lib.folding.user_templates import read_templates

        templates = read_templates(paths, task.chains)
    rows = [Restraint(*row) for row in task.given("base_pairs") or ()]
    return Constraints.gather(
        task.chains, task.known, rows, templates, bool(task.given("circular"))
    )


def _dot_bracket_file(task: Task) -> dict[str, bytes]:
    (predicted,) = task.records("secondary", PairChannels)
    partners = predicted.overridden(constraints(task).known).partners(task.length).tolist()
    sequence = CHAIN_SEPARATOR.join(task.chains)
    lines = (f">{task.planned.folder}", sequence, chain_brackets(partners, task.chains))
    return {"secondary.dbn": "".join(f"{line}\n" for line in lines).encode()}


STAGE = Stage(
    name="secondary",
    reads=("alignment",),
    given=("known", "reactivities", base_pairs, "templates", template_names, "circular"),
    compute=predict_secondary,
    outputs=(Output.intermediate("secondary", r"secondary\.dbn", _dot_bracket_file),),
    cost=Cost(seconds=(0.002, 0, 0.05, 0.006), megabytes=(400, 0, 1)),
    libraries=("viennarna",),
)
