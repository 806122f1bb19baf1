"""Helpers of every rule.

A job runs one stage on a shard of targets. Snakemake deletes a job's outputs when the job fails or
runs again, so each target's result goes into the store, and the job's output is a manifest that
lists those results. Manifests and logs lie in `RUN`, the folder of one run, beside its plan.

Earlier stages have the higher priority, so that the last jobs are many and keep every core busy.
But folding comes before more 3D networks, whose bulky results it can then let go of.
"""

import sys
from pathlib import Path

HERE = Path(str(workflow.current_basedir)).absolute().parent
# In a checkout the library lies beside the Snakefile; in the wheel the workflow lies inside it.
sys.path.insert(0, str(HERE if (HERE / "drfold_lib").is_dir() else HERE.parents[1]))
import drfold_lib

sys.path.pop(0)

from drfold_lib.errors import InputError
from drfold_lib.pipeline.running.snakemake_session import PUBLISHED, RETRIES, Session

if "planned_run" not in config:

    configfile: str(HERE / "config" / "config.yaml")


def plainly(action, *arguments):
    """Show bad input as one line, with no traceback."""
    try:
        return action(*arguments)
    except InputError as error:
        sys.exit(f"error: {error}")


SESSION = plainly(Session, workflow, config)
OUT, RUN = SESSION.output, SESSION.runs + "/{run}"


wildcard_constraints:
    run=r"[^/]+",
    job=r"\d+(-\d+)?",
    target=r"[^/]+",
    file=PUBLISHED,


def everything(wildcards):
    return plainly(SESSION.everything)


def made_by(stage):
    """That stage's results for the job's shard. Empty if they are stored already, or not needed."""
    return lambda wildcards: SESSION.job_inputs(wildcards.run, wildcards.job, stage)


def setting(name):
    return lambda wildcards: SESSION.plan(wildcards.run).settings[name]


def cores_of(stage):
    """With more cores than shards, a job makes a target's models side by side."""
    return lambda wildcards: SESSION.cores(wildcards.run, stage, wildcards.job)


def resources_of(stage):
    """Memory and minutes follow from the stage's cost, and from the lengths in the job's shard."""
    return {
        "mem_mb": lambda wildcards, attempt: SESSION.megabytes(
            wildcards.run, stage, wildcards.job, attempt
        ),
        "runtime": lambda wildcards, attempt: SESSION.minutes(
            wildcards.run, stage, wildcards.job, attempt
        ),
        # Whether a failure brings another attempt with more of both, as only a cluster can.
        "will_retry": lambda wildcards, attempt: int(workflow.remote_exec and attempt <= RETRIES),
        **SESSION.gpu_resources(stage),
    }


class Yielding(str):
    """A default target that gives way to the next rule, because Snakemake takes it for unset."""

    def __bool__(self):
        return False


def yielding_target(name):
    """A workflow that uses this one as a module keeps its own first rule as its default."""
    return Yielding(workflow.modifier.modify_rulename(name))


onsuccess:
    plainly(SESSION.verdict)


onerror:
    SESSION.salvage()
