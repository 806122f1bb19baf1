"""The jobs of a small run, one after another in one worker, which imports each library once.

Usage: python -m drfold_lib.pipeline.in_turn RUN
"""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path

from drfold_lib.pipeline.documents import write_document
from drfold_lib.pipeline.isolation import DiskFullError, Worker
from drfold_lib.pipeline.job import JobError, log_to, settle_job
from drfold_lib.pipeline.plan import Plan
from drfold_lib.pipeline.summary import write_report


def run_in_turn(run: Path) -> bool:
    """Leave the logs and manifests that the rules would. Say whether every job ended well."""
    plan = Plan.read(run)
    with closing(Worker()) as worker:

        def log(path: Path) -> None:
            log_to(path)
            worker.run(partial(log_to, path))

        complete = True
        for stage, name in ((stage, name) for stage, jobs in plan.jobs.items() for name in jobs):
            log(run / "logs" / stage / f"{name}.log")
            try:
                settle_job(worker, run, stage, name, run / "manifests" / stage / f"{name}.json")
            except JobError:
                return False
            except (DiskFullError, OSError) as error:
                # The report still names the targets that did finish.
                print(error, flush=True)
                complete = False
                break
        if plan.reports:
            log(run / "logs" / "report.log")
            state, message = worker.run(partial(write_report, run))
            if state != "done":
                print(message)
                return False
            write_document(run / "manifests" / "report.done", {})
    return complete


if __name__ == "__main__":
    sys.exit(not run_in_turn(Path(sys.argv[1])))
