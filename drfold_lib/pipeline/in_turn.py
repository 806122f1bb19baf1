"""The jobs of a small run, one after another in one worker, which imports each library once.

Usage: python -m drfold_lib.pipeline.in_turn RUN
"""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path

from drfold_lib.pipeline.isolation import Worker
from drfold_lib.pipeline.job import log_to, settle_job
from drfold_lib.pipeline.plan import Plan
from drfold_lib.pipeline.summary import write_report


def run_in_turn(run: Path) -> bool:
    """Leave the logs and manifests that the rules would. Say whether the report was written."""
    plan = Plan.read(run)
    with closing(Worker()) as worker:

        def log(path: Path) -> None:
            log_to(path)
            worker.run(partial(log_to, path))

        try:
            for stage, jobs in plan.jobs.items():
                for name in jobs:
                    log(run / "logs" / stage / f"{name}.log")
                    settle_job(worker, run, stage, name, run / "manifests" / stage / f"{name}.json")
        finally:
            # Also after a job has failed: the report names the targets that did finish.
            worker.run(partial(log_to, run / "logs" / "report.log"))
            state, _ = worker.run(partial(write_report, run)) if plan.reports else ("done", "")
    return state == "done"


if __name__ == "__main__":
    sys.exit(not run_in_turn(Path(sys.argv[1])))
