"""Known structures that resemble the target, from the user's library."""

import datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from drfold_lib.errors import InputError
from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.features.templates.hits import Hit, if_promising, pack_hits, unpack_hits
from drfold_lib.pipeline.declaration import Cost, Output, Stage
from drfold_lib.pipeline.results.store import Arrays
from drfold_lib.pipeline.stages.secondary import constraints
from drfold_lib.pipeline.stages.shared_formats import table_file
from drfold_lib.pipeline.task import Task
from drfold_lib.structure.nucleotides import encode

if TYPE_CHECKING:
    from drfold_lib.features.templates.library import Library


def search_library(task: Task) -> Arrays:
    from drfold_lib.features.templates.compatibility import without_broken_stems
    from drfold_lib.features.templates.search import search

    path, date = task.setting("library"), task.setting("max_template_date")
    library = _library(path, task.plan.contents[path])
    (predicted,) = task.records("secondary", PairChannels)
    max_date = datetime.date.fromisoformat(date) if date else None
    hits = search(library, task.chains, predicted, constraints(task).known, max_date=max_date)
    return pack_hits(without_broken_stems(hits, encode("".join(task.chains))))


def template_hits(task: Task) -> list[Hit]:
    """Those that the networks and folding get."""
    return if_promising(_all_hits(task))


def _all_hits(task: Task) -> list[Hit]:
    return [hit for arrays in task.arrays("templates") for hit in unpack_hits(arrays)]


def template_table(task: Task) -> dict[str, bytes]:
    given = [body.as_hit() for body in constraints(task).bodies if body.is_template]
    rows = [
        (hit.name, hit.score, hit.identity, float(np.mean(hit.mapping >= 0)))
        for hit in given + _all_hits(task)
    ]
    return table_file("templates.tsv", ("name", "score", "identity", "coverage"), rows)


@cache
def _library(path: str, planned: str) -> "Library":
    from drfold_lib.features.templates.library import Library

    library = Library.open(Path(path))
    if library.fingerprint != planned:
        raise InputError(f"{path} changed during the run; run again")
    return library


STAGE = Stage(
    name="templates",
    reads=("secondary",),
    settings=("library", "max_template_date"),
    runs_if=lambda has: "library" in has,
    compute=search_library,
    outputs=(Output.intermediate("templates", r"templates\.tsv", template_table),),
    cost=Cost(seconds=(0.1, 0.5, 0.05), megabytes=(1500, 0, 5)),
    libraries=("numba",),
    compiles=True,
)
