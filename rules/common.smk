"""Helpers of every rule.

A job runs one stage on a shard of targets and keeps their results in the store. Its only declared
output is a manifest in the folder of the run, `{run}`, which also holds the frozen plan.

Earlier stages have the higher priority, so that the last jobs are many and keep every core busy.
But folding comes before more geometry, whose bulky results it can then let go of.
"""

import sys
from pathlib import Path

# In a checkout the library lies beside the Snakefile; in the wheel the workflow lies inside it.
HERE = Path(workflow.basedir)
LIBRARY_ROOT = str(HERE if (HERE / "drfold_lib").is_dir() else HERE.parents[1])
sys.path.insert(0, LIBRARY_ROOT)
import drfold_lib

sys.path.pop(0)

from drfold_lib.errors import InputError
from drfold_lib.pipeline import session

if "planned_run" not in config:

    configfile: str(HERE / "config" / "config.yaml")


SESSION = session.Session(workflow, config)


wildcard_constraints:
    job=r"\d+(-\d+)?",


def plainly(action):
    """Show bad input as one line, with no traceback."""
    try:
        return action()
    except InputError as error:
        sys.exit(f"error: {error}")


def goals(wildcards):
    return plainly(SESSION.goals)


def upstream(stage):
    return lambda wildcards: session.job_inputs(wildcards.run, stage, wildcards.job)


def megabytes(stage):
    return lambda wildcards, attempt: session.job_megabytes(
        wildcards.run, stage, wildcards.job, attempt
    )


def minutes(stage):
    return lambda wildcards, attempt: session.job_minutes(
        wildcards.run, stage, wildcards.job, attempt
    )


def job_threads(wildcards):
    return session.plan_of(wildcards.run).settings["threads"]


def will_retry(wildcards, attempt):
    """1 if a failure of this attempt brings another with more memory, as only a cluster can."""
    return int(workflow.remote_exec and attempt <= session.RETRIES)


onsuccess:
    plainly(SESSION.verdict)


onerror:
    SESSION.salvage()
