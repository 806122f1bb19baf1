"""The profile and the couplings of a target's alignment, where it has one."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from drfold_lib.features.alignments.alignment import Alignment
from drfold_lib.pipeline.declaration import Cost, Output, Stage
from drfold_lib.pipeline.results.store import Arrays, pack
from drfold_lib.pipeline.stages.shared_formats import npy_bytes
from drfold_lib.pipeline.task import Task

if TYPE_CHECKING:
    from drfold_lib.features.alignments.features import AlignmentFeatures


def has_alignment(has: Collection[str]) -> bool:
    return "msa" in has or "database" in has


def describe_alignment(task: Task) -> Arrays:
    from drfold_lib.features.alignments.features import alignment_features
    from drfold_lib.features.alignments.reading import read_alignment

    given = [read_alignment(path, task.chains) for path in task.files("msa")]
    found = task.records("homologues", Alignment)
    return pack([alignment_features(each) for each in given + found])


def useful_alignment(task: Task) -> "AlignmentFeatures | None":
    """None in single-sequence mode."""
    if not task.molecule.keys["alignment"]:
        return None
    from drfold_lib.features.alignments.features import AlignmentFeatures

    found = task.records("alignment", AlignmentFeatures)
    return next((features for features in found if features.informative), None)


def alignment_notes(task: Task) -> list[str]:
    """What the summary says of an alignment that was asked for and not used."""
    if not task.molecule.keys["alignment"] or useful_alignment(task) is not None:
        return []
    cause = "the database gave" if task.molecule.keys["homologues"] else "the alignment has"
    return [f"single-sequence mode: {cause} no homologue that differs enough"]


def _couplings_file(task: Task) -> dict[str, bytes]:
    features = useful_alignment(task)
    return {} if features is None else {"couplings.npy": npy_bytes(features.couplings)}


STAGE = Stage(
    name="alignment",
    reads=("homologues",),
    given=("msa",),
    runs_if=has_alignment,
    compute=describe_alignment,
    outputs=(Output.intermediate("alignment", r"couplings\.npy", _couplings_file),),
    cost=Cost(seconds=(0.1, 0, 2), megabytes=(1000, 0, 15)),
)
