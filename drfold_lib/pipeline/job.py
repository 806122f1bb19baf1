"""One job: a stage on every target of a shard."""

import os
import resource
import time
from collections import Counter
from contextlib import AbstractContextManager, closing, nullcontext
from functools import lru_cache, partial
from pathlib import Path

from drfold_lib.pipeline.compiling import first_in_line, numba_cache
from drfold_lib.pipeline.documents import write_document
from drfold_lib.pipeline.isolation import Worker
from drfold_lib.pipeline.journal import (
    SETTLED,
    Event,
    State,
    append_event,
    journal_path,
    read_events,
)
from drfold_lib.pipeline.keys import source_version
from drfold_lib.pipeline.plan import Molecule, Plan, Task, read_shard
from drfold_lib.pipeline.publishing import Publication
from drfold_lib.pipeline.stages import NETWORK_STAGES, PUBLISHING_STAGES, STAGES
from drfold_lib.pipeline.step import Step
from drfold_lib.pipeline.steps import run_step

#: A task is given up after it has been started this often without an end.
_MAX_STARTS = 2
#: The default time limit of a task: enough to compile and to load libraries on a busy file
#: system, and many times its estimate.
_GRACE_SECONDS, _PATIENCE = 600, 30
_KEEPING_GEOMETRY = ("keep_geometry", "work_folder")


class JobError(Exception):
    """The job as a whole must stop, or be tried again."""


def run_job(run: Path, stage: str, name: str, manifest: Path, will_retry: bool = False) -> None:
    """Settle every task of the job, and then write its manifest.

    With `will_retry`, the job fails after its other tasks if one ran out of memory or time, so
    that the cluster tries that one again with more of both.
    """
    with closing(Worker()) as worker:
        settle_job(worker, run, stage, name, manifest, will_retry)


def settle_job(
    worker: Worker, run: Path, stage: str, name: str, manifest: Path, will_retry: bool = False
) -> None:
    """`run_job` in a worker that may serve other jobs too."""
    job = _Job(run, stage, name)
    states = [job.settle(index, worker, will_retry) for index in range(len(job.work))]
    if "died" in states:
        raise JobError(f"{states.count('died')} tasks need another attempt")
    write_document(manifest, Counter(states))


@lru_cache(1)
def _work(run: Path, stage: str, name: str) -> tuple[Plan, list[tuple[Molecule, Task]]]:
    plan = Plan.read(run)
    job = plan.jobs[stage][name]
    # Shortest first: other jobs may be waiting for the first task to compile.
    return plan, [
        (molecule, task)
        for molecule in reversed(read_shard(run, job.shard))
        for task in molecule.tasks
        if task.stage == stage and job.member in (None, task.member)
    ]


def _compute(run: Path, stage: str, name: str, index: int) -> None:
    plan, work = _work(run, stage, name)
    molecule, task = work[index]
    if stage in NETWORK_STAGES:
        # Snakemake lowers a job's threads to the cores that it has, and they change results.
        threads = str(plan.settings["threads"])
        os.environ.update(OMP_NUM_THREADS=threads, MKL_NUM_THREADS=threads)
        # Without huge pages, PyTorch spends half of a long RNA's time on page faults.
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    print(task.folder or task.key, f"{molecule.length} nt", sep="\t", flush=True)
    start = time.process_time()
    following = (Step(plan, *work[later]) for later in range(index + 1, len(work)))
    run_step(Step(plan, molecule, task, following))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"\t{time.process_time() - start:.3f} CPU s\t{megabytes} MB so far")


class _Job:
    def __init__(self, run: Path, stage: str, name: str) -> None:
        self.run, self.stage, self.name = run, stage, name
        self.plan, self.work = _work(run, stage, name)
        self.results = self.plan.results
        self.journal = journal_path(run, stage, name)
        earlier = list(read_events(self.journal))
        self.latest = {event.task: event for event in earlier}
        self.starts = Counter(event.task for event in earlier if event.state == "started")
        self.uncompiled = STAGES[stage].compiles
        self.cache = numba_cache(self.results.work / "cache" / "numba")
        #: For each geometry result that folding lets go of, the last task that reads it.
        drops = stage == "fold" and not any(map(self.plan.settings.get, _KEEPING_GEOMETRY))
        work = enumerate(self.work if drops else ())
        self.last_use = {key: index for index, (each, _) in work for key in each.keys["geometry"]}

    def settle(self, index: int, worker: Worker, will_retry: bool) -> State:
        if self.results.current_run() != self.results.work / "runs" / self.run.name:
            raise JobError("a later run has taken over the result folder")
        molecule, task = self.work[index]
        latest = self.latest.get(index)
        if latest and latest.state in SETTLED:
            return latest.state
        subject = task.folder or molecule.name
        state: State
        step = Step(self.plan, molecule, task)
        if self._done(step):
            state, message = "done", ""
        elif not self._ready(step):
            state, message = "skipped", ""
        elif self.starts[index] >= _MAX_STARTS:
            state, message = "failed", "its job was ended twice while at this target; run again"
        else:
            append_event(self.journal, Event(index, "started", subject))
            state, message = self._attempt(index, worker)
            if state == "died" and not (will_retry and self.starts[index] + 1 < _MAX_STARTS):
                state = "failed"
        for key in molecule.keys["geometry"]:
            if state == "done" and self.last_use.get(key) == index:
                self.results.store.remove("geometry", key)
        append_event(self.journal, Event(index, state, subject, message))
        return state

    def _attempt(self, index: int, worker: Worker) -> tuple[State, str]:
        molecule, _ = self.work[index]
        settings = self.plan.settings
        estimate = STAGES[self.stage].time(molecule.length, settings["models"])
        patience = _GRACE_SECONDS + _PATIENCE * estimate
        timeout = settings["target_timeout"] or round(patience * settings["resource_factor"])
        compute = partial(_compute, self.run, self.stage, self.name, index)
        with self._turn_to_compile():
            state, message = worker.run(compute, timeout * (1 + self.starts[index]))
        if message:
            print(f"\t{state}: {message}", flush=True)
        return state, message

    def _turn_to_compile(self) -> AbstractContextManager[None]:
        first, self.uncompiled = self.uncompiled, False
        if not first:
            return nullcontext()
        return first_in_line(self.cache, self.stage, source_version(self.stage))

    def _done(self, step: Step) -> bool:
        return not (step.task.folder and self.stage in PUBLISHING_STAGES) and step.is_stored()

    def _ready(self, step: Step) -> bool:
        if self.stage == "evaluate":
            models = Publication.of_target(self.results, step.task.folder)
            return models.facts(step.molecule.keys["rank"][0]) is not None
        return step.is_ready()


def log_to(path: Path) -> None:
    """Send all output of this process and its children, compiled code included, to a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
