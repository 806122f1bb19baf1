"""The jobs of a run one after another, without Snakemake, so that each library is imported once.

It serves small runs and the Python API.
Usage: python -m drfold_lib.pipeline.running.one_process RUN
"""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path

from drfold_lib.pipeline.planning.plan import Plan
from drfold_lib.pipeline.results.documents import write_document
from drfold_lib.pipeline.results.summary import write_report
from drfold_lib.pipeline.running.job import JobError, log_to, run_job
from drfold_lib.pipeline.running.worker import DiskFullError, Worker


def run_jobs(run: Path, worker: Worker | None = None) -> bool:
    """Say whether every job ended well.

    With a `worker`, a target fails alone and all output goes to the logs that the rules would
    leave. With none, the stages run in this process and the first error is raised.
    """

    def log(path: Path) -> None:
        if worker:
            log_to(path)
            worker.run(partial(log_to, path))

    plan, complete = Plan.read(run), True
    for stage, name in ((stage, name) for stage, jobs in plan.jobs.items() for name in jobs):
        log(run / "logs" / stage / f"{name}.log")
        try:
            run_job(run, stage, name, worker)
        except (DiskFullError, OSError) as error:
            if worker is None:
                raise
            # The report still names the targets that did finish.
            print(error, flush=True)
            complete = False
            break
    if plan.reports:
        log(run / "logs" / "report.log")
        if worker is None:
            write_report(run)
        elif failure := worker.run(partial(write_report, run))[1]:
            raise JobError(failure)
        write_document(run / "manifests" / "report.done", {})
    return complete


if __name__ == "__main__":
    with closing(Worker()) as child:
        try:
            sys.exit(not run_jobs(Path(sys.argv[1]), child))
        except JobError as stop:
            sys.exit(str(stop))
