"""A whole run, from settings to outcomes: `drfold predict` for Python callers."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from drfold_lib.errors import InputError
from drfold_lib.pipeline import PACKAGE, WORKFLOW
from drfold_lib.pipeline.planning import Request
from drfold_lib.pipeline.planning.inputs import read_inputs
from drfold_lib.pipeline.planning.plan import Plan, Row
from drfold_lib.pipeline.planning.planner import Planner
from drfold_lib.pipeline.results.folder import ResultFolder
from drfold_lib.pipeline.results.summary import Outcome, publish_contact_summary, read_outcomes
from drfold_lib.pipeline.running import one_process
from drfold_lib.pipeline.running.compiling import user_cache, writable
from drfold_lib.pipeline.running.machine import machine_megabytes
from drfold_lib.pipeline.running.progress import memory_note, passing_on_errors, showing_progress
from drfold_lib.pipeline.settings import Settings
from drfold_lib.targets.target import Target

_PROFILES = WORKFLOW / "workflow" / "profiles"
#: The estimated seconds up to which starting a process for each job would be much of a run's cost.
_SMALL_RUN = 60
#: What Snakemake too sets for a job, so that libraries do not take every core.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Result(NamedTuple):
    #: The folder of the run's plan, logs and benchmarks.
    run: Path
    #: Whether every job ended well. A job does so even when some of its targets fail.
    complete: bool
    outcomes: list[Outcome]
    #: Where the published files went that the user had changed.
    edited: set[Path]


def preview(
    settings: Settings, request: Request, targets: list[Target] | None = None
) -> tuple[Plan, list[Row]]:
    """What `predict` would do. Nothing in the result folder changes."""
    planner = Planner(read_inputs(settings, targets), request)
    planner.add_all()
    return planner.plan, list(planner.rows.values())


def predict(
    settings: Settings,
    request: Request | None = None,
    profile: str | None = None,
    snakemake_options: Sequence[str] = (),
    targets: list[Target] | None = None,
) -> Result:
    """Plan what is missing from the result folder, and have Snakemake make it.

    With no profile and no options, a small run that leaves nothing to schedule does without it.
    `targets` stand in for the file that `settings` name.
    """
    request = request or Request()
    inputs, results = read_inputs(settings, targets), ResultFolder(settings.output)
    options = ["--profile", _located(profile or "local"), *snakemake_options]
    if request.cores:
        options += ["--cores", str(request.cores)]
    megabytes = machine_megabytes() if profile in (None, "local") else None
    if megabytes:
        # Jobs on long targets then take turns instead of exhausting the machine together.
        options += ["--resources", f"mem_mb={megabytes}"]
    with results.lock():
        planner, run = Planner(inputs, request, megabytes), results.new_run()
        planner.add_all()
        plan, edited, complete = planner.plan, results.edited_files(), True
        planner.commit(run)
        if plan.jobs:
            print(memory_note(plan), file=sys.stderr)
        if plan.jobs or plan.reports:
            with showing_progress(run, plan):
                if profile or snakemake_options or not _is_small(plan):
                    complete = _snakemake(results, run, options)
                else:
                    complete = _in_one_process(run)
        outcomes = read_outcomes(results, run)
        if plan.product == "contacts":
            publish_contact_summary(results, outcomes)
        return Result(run, complete, outcomes, results.edited_files() - edited)


def _is_small(plan: Plan) -> bool:
    jobs = [job for named in plan.jobs.values() for job in named.values()]
    in_line = all((job.shard, job.member) == (0, None) for job in jobs)
    plain = plan.settings["threads"] == 1 and "homologues" not in plan.jobs
    return in_line and plain and sum(job.seconds for job in jobs) <= _SMALL_RUN


def _in_one_process(run: Path) -> bool:
    """A new process, since the caller's may have threads, and a job forks its worker."""
    command = [sys.executable, "-m", one_process.__name__, str(run)]
    return not subprocess.call(command, cwd=PACKAGE.parent, env=os.environ | _ONE_THREAD)


def _located(profile: str) -> str:
    """The user's file or folder, else one of ours, else one that Snakemake knows by name."""
    path = Path(profile)
    if path.is_file() or any(path.glob("*.yaml")):
        return str(path.absolute())
    if (_PROFILES / profile).is_dir():
        return str(_PROFILES / profile)
    from snakemake.cli import get_profile_dir

    if get_profile_dir(profile) is None:
        raise InputError(f"no profile {profile!r}; give local, slurm or a profile's folder")
    return profile


def _snakemake(results: ResultFolder, run: Path, options: list[str]) -> bool:
    """Run it in this process, so that the folder's lock ends exactly when the scheduler does."""
    arguments = [
        *("--snakefile", str(WORKFLOW / "Snakefile"), "--directory", str(results.work)),
        *("--config", f"planned_run={run.name}"),
        *("--keep-going", "--nolock", "--drop-metadata", "--quiet", "all", *options),
    ]
    # Result folders share their conda environments.
    environments = user_cache() / "drfold" / "conda"
    if "--sdm" in options and writable(environments):
        os.environ.setdefault("SNAKEMAKE_CONDA_PREFIX", str(environments))
    with contextlib.chdir(results.work), passing_on_errors():
        from snakemake.cli import main

        try:
            main(arguments)
        except SystemExit as end:
            return not end.code
    return True
