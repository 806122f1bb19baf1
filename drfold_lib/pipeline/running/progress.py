"""How far a run has come, read from its plan and its jobs' journals."""

import logging
import re
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from drfold_lib.pipeline.planning.plan import Plan
from drfold_lib.pipeline.running.journal import SETTLED, last_events

#: Seconds between looks at the journals: one for each of this many tasks, and at least one.
_TASKS_PER_SECOND = 2000
_OF_A_JOB = re.compile("At least one job did not complete|CalledProcessError|SpawnedJobError")
#: Where Snakemake's messages go on from the cause to commands and general advice.
_ADVICE = re.compile("sbatch call:|For further error details|Detailed failure reason")


def stage_totals(plan: Plan) -> dict[str, int]:
    """The tasks of each stage that has work: one for each target and ensemble member."""
    return {stage: sum(job.tasks for job in jobs.values()) for stage, jobs in plan.jobs.items()}


def settled_tasks(run: Path, stage: str) -> int:
    return sum(event.state in SETTLED for event in last_events(run, stage))


def memory_note(plan: Plan) -> str:
    peak = max(job.megabytes for jobs in plan.jobs.values() for job in jobs.values())
    return f"memory: the longest target needs up to {peak / 1000:.1f} GB"


@contextmanager
def passing_on_errors() -> Iterator[None]:
    """Snakemake runs quietly, but what the scheduler or conda refuses must reach the user."""
    told: set[str] = set()

    def tell(record: logging.LogRecord) -> bool:
        # A job's own failure has no message here. It is in the job's log.
        text = getattr(record, "rule_msg", None) or ""
        if getattr(record, "exception", None) and not _OF_A_JOB.search(record.getMessage()):
            text = record.getMessage()
        text = " ".join(_ADVICE.split(text)[0].split())
        kind = re.sub(r"SLURM-job '\w+'", "", text)
        if text and kind not in told:
            told.add(kind)
            print(text, file=sys.stderr, flush=True)
        return True

    logger = logging.getLogger("snakemake.logging")
    logger.addFilter(tell)
    try:
        yield
    finally:
        logger.removeFilter(tell)


def edited_notes(paths: Collection[Path]) -> list[str]:
    """What to tell the user of the files that a run has set aside."""
    return [f"kept your edited file as {path}" for path in sorted(paths)]


def job_failure(run: Path) -> str:
    """Where to look after a run that did not complete, with the last words of a failed job."""
    logs = run / "logs"
    for log in [*sorted(logs.glob("*/*.log")), *sorted(logs.glob("*.log"))]:
        job = log.relative_to(logs).with_suffix("")
        ended = any((run / "manifests" / f"{job}{end}").exists() for end in (".json", ".done"))
        if not ended and (lines := log.read_text(errors="replace").splitlines()):
            return f"a {job.parts[0]} job stopped at {lines[-1].strip()!r}; see {log}"
    return f"the run did not complete; check the free disk space and {run / 'logs'}"


@contextmanager
def showing_progress(run: Path, plan: Plan) -> Iterator[None]:
    """A bar for each stage on a terminal; in a log, a line whenever a stage is complete."""
    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    bars = Progress(*columns, console=console, auto_refresh=False, disable=not console.is_terminal)
    totals = stage_totals(plan)
    waiting = {stage: bars.add_task(stage, total=total) for stage, total in totals.items()}
    ended = threading.Event()

    def look() -> None:
        for stage, bar in list(waiting.items()):
            settled = settled_tasks(run, stage)
            bars.update(bar, completed=settled)
            if settled == totals[stage]:
                del waiting[stage]
                if not console.is_terminal:
                    console.print(f"{stage}: {settled}/{totals[stage]}")
        bars.refresh()

    def watch() -> None:
        while not ended.wait(max(1, sum(totals.values()) / _TASKS_PER_SECOND)):
            look()
        look()

    watcher = threading.Thread(target=watch, daemon=True)
    with bars:
        watcher.start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()
