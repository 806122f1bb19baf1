"""One job: a stage on every target of a shard."""

import os
import resource
from collections import Counter
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from drfold_lib.devices import computing_on
from drfold_lib.pipeline.planning.keys import inputs_digest, source_version
from drfold_lib.pipeline.planning.plan import Plan, read_shard
from drfold_lib.pipeline.results.documents import write_document
from drfold_lib.pipeline.results.publishing import Publication
from drfold_lib.pipeline.results.summary import withdraw_summaries
from drfold_lib.pipeline.running.compiling import first_in_line, numba_cache
from drfold_lib.pipeline.running.journal import (
    SETTLED,
    Event,
    State,
    append_event,
    devices_of,
    journal_path,
    read_events,
)
from drfold_lib.pipeline.running.worker import Worker
from drfold_lib.pipeline.stages import STAGES
from drfold_lib.pipeline.task import Task

#: A task is given up after it has been started this often without an end.
_MAX_STARTS = 2
#: The default time limit of a task: enough to compile and to load libraries on a busy file
#: system, and many times its estimate.
_GRACE_SECONDS, _PATIENCE = 600, 30


class JobError(Exception):
    """The job as a whole must stop, or be tried again."""


def run_job(
    run: Path, stage: str, name: str, worker: Worker | None, will_retry: bool = False
) -> None:
    """Settle every task of the job, and then write its manifest.

    With no `worker`, the tasks run in this process and the first error is raised. With
    `will_retry`, the job fails after its other tasks if one ran out of memory or time, so that the
    cluster tries that one again with more of both.
    """
    job = _Job(run, stage, name, worker)
    states = [job.settle(index, will_retry) for index in range(len(job.tasks))]
    if "died" in states:
        raise JobError(f"{states.count('died')} tasks need another attempt")
    made = [task.planned.key for task, end in zip(job.tasks, states, strict=True) if end == "done"]
    devices = devices_of(read_events(job.journal))
    manifest = {"keys": made, "devices": devices, **Counter(map(str, states))}
    write_document(run / "manifests" / stage / f"{name}.json", manifest)


def log_to(path: Path) -> None:
    """Send all output of this process and its children, compiled code included, to a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)


class _Job:
    def __init__(self, run: Path, stage: str, name: str, worker: Worker | None) -> None:
        self.run, self.name, self.worker = run, name, worker
        self.stage, self.tasks = STAGES[stage], _tasks(run, stage, name)
        self.plan = self.tasks[0].plan
        self.journal = journal_path(run, stage, name)
        earlier = list(read_events(self.journal))
        self.latest = {event.task: event for event in earlier}
        self.starts = Counter(event.task for event in earlier if event.state == "started")
        self.uncompiled = self.stage.compiles
        self.cache = numba_cache(self.plan.results.work / "cache" / "numba" if worker else None)
        #: For each result that is not kept, the last task that reads it.
        self.last_use = {
            (read, key): index
            for index, task in enumerate(self.tasks)
            for read in task.reads
            if STAGES[read].kept_with and self.plan.switched_on.isdisjoint(STAGES[read].kept_with)
            for key in task.molecule.keys[read]
        }

    def settle(self, index: int, will_retry: bool) -> State:
        results, task = self.plan.results, self.tasks[index]
        if results.current_run() != results.work / "runs" / self.run.name:
            raise JobError("a later run has taken over the result folder")
        latest = self.latest.get(index)
        if latest and latest.state in SETTLED:
            return latest.state
        subject = task.planned.folder or task.molecule.name
        state: State
        if _is_stored(task) and not task.planned.outputs:
            state, message = "done", ""
        elif not _is_ready(task):
            state, message = "skipped", ""
        elif self.starts[index] >= _MAX_STARTS:
            state, message = "failed", "its job was ended twice while at this target; run again"
        else:
            append_event(self.journal, Event(index, "started", subject))
            state, message = self._attempt(index)
            if state == "died" and not (will_retry and self.starts[index] + 1 < _MAX_STARTS):
                state = "failed"
        for read in task.reads if state == "done" else ():
            for key in task.molecule.keys[read]:
                if self.last_use.get((read, key)) == index:
                    results.store.remove(read, key)
        append_event(self.journal, Event(index, state, subject, message))
        return state

    def _attempt(self, index: int) -> tuple[State, str]:
        if self.worker is None:
            return "done", _perform(self.tasks, index)
        settings = self.plan.settings
        estimate = self.stage.cost.time(self.tasks[index].length, settings)
        patience = _GRACE_SECONDS + _PATIENCE * estimate
        timeout = settings["target_timeout"] or round(patience * settings["resource_factor"])
        perform = partial(_perform_in_worker, self.run, self.stage.name, self.name, index)
        with self._turn_to_compile() as compiles:
            seconds = timeout * (1 + self.starts[index])
            state, message = self.worker.run(partial(perform, compiles), seconds)
        if state != "done":
            print(f"\t{state}: {message}", flush=True)
        return state, message

    def _turn_to_compile(self) -> AbstractContextManager[bool]:
        first, self.uncompiled = self.uncompiled, False
        if not first:
            return nullcontext(False)
        return first_in_line(self.cache, self.stage.name, source_version(self.stage.name))


@lru_cache(1)
def _tasks(run: Path, stage: str, name: str) -> list[Task]:
    plan = Plan.read(run)
    job = plan.jobs[stage][name]
    # Shortest first: other jobs may be waiting for the first task to compile.
    return [
        Task(STAGES[stage], plan, molecule, planned, processes=job.processes)
        for molecule in reversed(read_shard(run, job.shard))
        for planned in molecule.tasks
        if planned.stage == stage and job.member in (None, planned.member)
    ]


def _is_stored(task: Task) -> bool:
    return task.plan.results.store.has(task.stage.name, task.planned.key)


def _is_ready(task: Task) -> bool:
    """Whether all that it reads is there: in the store or, if a stage stores nothing, published."""
    results, folder = task.plan.results, task.planned.folder
    outputs = (each for each in task.stage.outputs if each.name in task.planned.outputs)
    if _is_stored(task) and all(each.optional for each in outputs):
        return True
    return all(
        results.store.has(stage.name, key)
        if stage.compute
        else Publication.of_target(results, stage.outputs[0].name, folder).facts(key) is not None
        for stage in map(STAGES.__getitem__, task.reads)
        for key in task.molecule.keys[stage.name]
    )


def _perform(tasks: list[Task], index: int) -> str:
    """Compute the task's result unless it is stored, and publish its outputs.

    Return the name of the device that computed it, if its stage has a choice.
    """
    task, device = tasks[index], ""
    stage, planned, results = task.stage, task.planned, task.plan.results
    if stage.compute and not _is_stored(task):
        later = (tasks[each] for each in range(index + 1, len(tasks)))
        alike = (each for each in later if each.planned.member == planned.member)
        following = (each for each in alike if not _is_stored(each) and _is_ready(each))
        with computing_on(task.setting("device") if stage.device_name else "cpu"):
            device = stage.device_name() if stage.device_name else ""
            arrays = stage.compute(replace(task, following=following))
        results.store.write(stage.name, planned.key, arrays)
    for output in (each for each in stage.outputs if each.name in planned.outputs):
        contents, kind = output.write(task), stage.receipt_kind(output, planned.member)
        publication = Publication.of_target(results, kind, planned.folder)
        if kind == task.plan.product and publication.key not in (None, planned.key):
            withdraw_summaries(results, task.plan.product)
        facts = {name: getattr(contents, name) for name in ("message", "confidence", "columns")}
        origin = (task.chains, inputs_digest(stage.name, task.molecule.given_digests))
        publication.publish(planned.key, contents.files, facts, origin)
    return device


def _perform_in_worker(run: Path, stage: str, name: str, index: int, compiles: bool) -> str:
    tasks = _tasks(run, stage, name)
    if compiles:
        # Numba's cache is not safe for two processes that compile at once.
        tasks[index] = replace(tasks[index], processes=1)
    task = tasks[index]
    if task.stage.environment == "networks":
        # Snakemake lowers a job's threads to the cores that it has, and they change results.
        threads = str(task.plan.settings["threads"])
        os.environ.update(OMP_NUM_THREADS=threads, MKL_NUM_THREADS=threads)
        # Without huge pages, PyTorch spends half of a long RNA's time on page faults.
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    print(task.planned.folder or task.planned.key, f"{task.length} nt", sep="\t", flush=True)
    start = _cpu_seconds()
    device = _perform(tasks, index)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"\t{_cpu_seconds() - start:.3f} CPU s\t{megabytes} MB so far", device, sep="\t")
    return device


def _cpu_seconds() -> float:
    """With those of the forks that have ended."""
    uses = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(use.ru_utime + use.ru_stime for use in uses)
