"""A whole run, from settings to outcomes: `drfold predict` for Python callers."""

import contextlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from drfold_lib.errors import InputError
from drfold_lib.pipeline.compiling import user_cache, writable
from drfold_lib.pipeline.folder import ResultFolder
from drfold_lib.pipeline.plan import Plan, Row, read_rows
from drfold_lib.pipeline.planning import Request, plan_run, read_inputs
from drfold_lib.pipeline.progress import showing_progress
from drfold_lib.pipeline.settings import Settings
from drfold_lib.pipeline.summary import Outcome, read_outcomes

_PACKAGE = Path(__file__).parents[1]
#: The wheel carries the workflow inside the package; a checkout has it at its top.
WORKFLOW = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
_PROFILES = WORKFLOW / "workflow" / "profiles"


class Result(NamedTuple):
    #: The folder of the run's plan, logs and benchmarks.
    run: Path
    #: Whether every job ended well. A job does so even when some of its targets fail.
    complete: bool
    outcomes: list[Outcome]


def preview(settings: Settings, request: Request) -> tuple[Plan, list[Row]]:
    """What `predict` would do. Nothing in the result folder changes."""
    with tempfile.TemporaryDirectory() as run:
        plan = plan_run(read_inputs(settings), request, Path(run), dry_run=True)
        return plan, read_rows(Path(run))


def predict(
    settings: Settings,
    request: Request | None = None,
    profile: str = "local",
    snakemake_options: Sequence[str] = (),
) -> Result:
    """Plan what is missing from the result folder, and have Snakemake make it."""
    request = request or Request()
    inputs, results = read_inputs(settings), ResultFolder(settings.output)
    options = ["--profile", _located(profile), *snakemake_options]
    if request.cores:
        options += ["--cores", str(request.cores)]
    if profile == "local":
        # Jobs on long targets then take turns instead of exhausting the machine together.
        options += ["--resources", f"mem_mb={psutil.virtual_memory().total >> 20}"]
    with results.lock():
        run = results.new_run()
        plan = plan_run(inputs, request, run)
        complete = True
        if plan.jobs or plan.reports:
            with showing_progress(run, plan):
                complete = _snakemake(results, run, options)
        return Result(run, complete, read_outcomes(results, run))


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
        *("--config", f"planned_run=runs/{run.name}"),
        *("--keep-going", "--nolock", "--drop-metadata", "--quiet", "all", *options),
    ]
    # Result folders share their conda environments.
    environments = user_cache() / "drfold" / "conda"
    if "--sdm" in options and writable(environments):
        os.environ.setdefault("SNAKEMAKE_CONDA_PREFIX", str(environments))
    with contextlib.chdir(results.work):
        from snakemake.cli import main

        try:
            main(arguments)
        except SystemExit as end:
            return not end.code
    return True
