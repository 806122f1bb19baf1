"""Cutting the pending work into shards of like length and equal cost, and those into jobs."""

import itertools
import math
from collections import defaultdict

from drfold_lib.pipeline.plan import Job, Molecule
from drfold_lib.pipeline.settings import Settings
from drfold_lib.pipeline.stages import MEMBER_STAGES, STAGES

#: In estimated seconds. Starting the jobs of a smaller shard costs more than its core saves.
_SMALLEST_SHARD = 20
#: For each pair of residues, while geo.npy is made.
_WORK_FOLDER_MEGABYTES = 0.002


def cut_shards(molecules: list[Molecule], settings: Settings, cores: int) -> list[list[Molecule]]:
    """Shards from the longest molecules to the shortest, in a number that keeps `cores` busy.

    Molecules of one sequence may share results, so they share a shard.
    """
    ordered = sorted(molecules, key=lambda molecule: (-molecule.length, molecule.chains))
    kin = [list(group) for _, group in itertools.groupby(ordered, lambda each: each.chains)]
    costs = [sum(_seconds(molecule, settings.models) for molecule in group) for group in kin]
    total = sum(costs)
    count = min(cores * math.ceil(total / settings.shard_seconds / cores), settings.max_shards)
    count = min(count, math.ceil(total / min(settings.shard_seconds, _SMALLEST_SHARD)))
    shards: dict[int, list[Molecule]] = defaultdict(list)
    before = 0.0
    for group, cost in zip(kin, costs, strict=True):
        shards[int((before + cost / 2) / total * count)] += group
        before += cost
    return list(shards.values())


def shard_jobs(shards: list[list[Molecule]], settings: Settings) -> dict[str, dict[str, Job]]:
    """A job for each stage in which a shard has work."""
    split = MEMBER_STAGES if settings.split_members else ()
    lengths = defaultdict(list)
    for shard, molecules in enumerate(shards):
        for molecule in molecules:
            length = molecule.length
            for task in molecule.tasks:
                member = task.member if task.stage in split else None
                lengths[task.stage, shard, member].append(length)
    jobs: dict[str, dict[str, Job]] = {name: {} for name in STAGES}
    for (name, shard, member), sizes in lengths.items():
        stage = STAGES[name]
        label = f"{shard}" if member is None else f"{shard}-{member}"
        seconds = sum(stage.time(size, settings.models) for size in sizes)
        megabytes = stage.memory(max(sizes))
        if name == "rank" and settings.work_folder:
            megabytes += _WORK_FOLDER_MEGABYTES * max(sizes) ** 2
        jobs[name][label] = Job(shard, member, len(sizes), seconds, megabytes)
    return {name: named for name, named in jobs.items() if named}


def _seconds(molecule: Molecule, models: int) -> float:
    length = molecule.length
    return sum(STAGES[task.stage].time(length, models) for task in molecule.tasks)
