"""Cutting the pending work into shards of like length and equal cost, and those into jobs."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

from drfold_lib.pipeline.planning.plan import Job, Molecule, Plan, PlannedTask
from drfold_lib.pipeline.stages import STAGES

#: In estimated seconds. Starting the jobs of a smaller shard costs more than its core saves.
_SMALLEST_SHARD = 20
#: The estimated seconds of a task from which it pays to give its models spare cores, and those
#: from which each network of an ensemble is worth the start of a job of its own.
_WORTH_A_FORK, _WORTH_A_JOB = 1.5, 5
#: A job's stage, and its member if they are split.
_Slot = tuple[str, int | None]


class Shards:
    """The shards of a run. Adding to them keeps the jobs of its plan up to date."""

    def __init__(self, plan: Plan, cores: int, megabytes: float | None) -> None:
        self._megabytes = megabytes or math.inf
        self._plan, self._settings, self._cores = plan, plan.settings, cores
        self._count = 0
        #: The cores for each shard. With several, a long target's work is spread over them.
        self._spare = 1
        self._split = self._settings["split_members"]
        #: The shards that have not been written yet.
        self.unwritten: dict[int, list[Molecule]] = {}
        #: The shards with work on each sequence. Molecules of one sequence may share results.
        self.holding: dict[tuple[str, ...], list[int]] = defaultdict(list)
        #: The shard that a lone molecule with these jobs can join.
        self._open: dict[frozenset[_Slot], int] = {}

    def add_batch(self, molecules: list[Molecule]) -> None:
        """From the longest molecules to the shortest, in a number that keeps the cores busy."""
        ordered = sorted(molecules, key=lambda molecule: (-molecule.length, molecule.chains))
        groups = [list(same) for _, same in itertools.groupby(ordered, lambda each: each.chains)]
        costs = list(map(self._seconds, groups))
        total, wanted, cores = sum(costs), self._settings["shard_seconds"], self._cores
        count = min(cores * math.ceil(total / wanted / cores), self._settings["max_shards"])
        count = min(count, math.ceil(total / min(wanted, _SMALLEST_SHARD)))
        shards: dict[int, list[Molecule]] = defaultdict(list)
        before = 0.0
        for group, cost in zip(groups, costs, strict=True):
            shards[int((before + cost / 2) / total * count)] += group
            before += cost
        if shards and not self._count and self._settings["threads"] == 1:
            self._spare = max(cores // len(shards), 1)
            passes = (time for task, time in self._timed(ordered[0]) if STAGES[task.stage].members)
            self._split |= self._spare > 1 and max(passes, default=0) >= _WORTH_A_JOB
        for shard in shards.values():
            self._set(self._count, shard)

    def add_one(self, molecule: Molecule) -> None:
        """Snakemake asks for one file at a time, and at once learns which jobs lead to it.

        So a molecule joins only a shard that has the same jobs. Nobody knows how many will come,
        and later shards are larger.
        """
        if molecule.chains in self.holding:
            self._set(self._count, [molecule])
            return
        slots = frozenset(map(self._slot, molecule.tasks))
        index = self._open.get(slots, -1)
        joined = [*self.unwritten.get(index, ()), molecule]
        room = _SMALLEST_SHARD * (1 + index // self._cores)
        if len(joined) == 1 or self._seconds(joined) > min(room, self._settings["shard_seconds"]):
            index, joined = self._count, [molecule]
        self._open[slots] = index
        self._set(index, joined)

    def _set(self, index: int, molecules: list[Molecule]) -> None:
        self.unwritten[index], self._count = molecules, max(self._count, index + 1)
        after: set[int] = set()
        work: dict[_Slot, list[tuple[int, float]]] = defaultdict(list)
        for molecule in molecules:
            holding, length = self.holding[molecule.chains], molecule.length
            after.update(earlier for earlier in holding if earlier < index)
            holding += [index] * (index not in holding)
            for task, seconds in self._timed(molecule):
                work[self._slot(task)].append((length, seconds))
        jobs = self._plan.jobs
        for (stage, member), tasks in work.items():
            lengths, times = zip(*tasks, strict=True)
            spread = STAGES[stage].takes_spare_cores and max(times) >= _WORTH_A_FORK
            each = STAGES[stage].cost.memory(max(lengths), self._settings)
            room = max(self._megabytes / each, 1)
            processes = int(min(self._spare, self._settings["models"], room)) if spread else 1
            megabytes = processes * each
            name = f"{index}" if member is None else f"{index}-{member}"
            job = Job(index, member, len(tasks), sum(times), megabytes, sorted(after), processes)
            jobs.setdefault(stage, {})[name] = job
        self._plan.jobs = {stage: jobs[stage] for stage in STAGES if stage in jobs}

    def _slot(self, task: PlannedTask) -> _Slot:
        split = self._split and STAGES[task.stage].members
        return task.stage, task.member if split else None

    def _timed(self, molecule: Molecule) -> Iterator[tuple[PlannedTask, float]]:
        free, length = {task.also_makes for task in molecule.tasks}, molecule.length
        for task in molecule.tasks:
            cost = STAGES[task.stage].cost
            yield task, 0 if task.key in free else cost.time(length, self._settings)

    def _seconds(self, molecules: list[Molecule]) -> float:
        return sum(seconds for molecule in molecules for _, seconds in self._timed(molecule))
