"""What the Snakefile asks for: a plan, each job's inputs and resources, and the verdict."""

import math
import os
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

from drfold_lib.errors import InputError
from drfold_lib.pipeline.folder import ResultFolder
from drfold_lib.pipeline.plan import Plan
from drfold_lib.pipeline.stages import STAGE_NAMES, STAGES
from drfold_lib.pipeline.summary import read_outcomes, write_report

#: Attempts of a job after its first. Each asks for as much memory and time again.
RETRIES = 2
#: A job asks for this many times its estimate, and these minutes for starting and compiling.
_TIME_MARGIN, _START_MINUTES = 4, 20
#: In bytes, on a slow file system.
_INDEXED_A_MINUTE = 2e8


@cache
def plan_of(run: str) -> Plan:
    return Plan.read(Path(run))


def manifests(run: str, stages: tuple[str, ...], shard: int | None = None) -> list[str]:
    """The outputs of these stages' jobs, for one shard or for all."""
    return [
        f"{run}/manifests/{stage}/{name}.json"
        for stage in stages
        for name, job in plan_of(run).jobs.get(stage, {}).items()
        if shard in (None, job.shard)
    ]


def job_inputs(run: str, stage: str, name: str) -> list[str]:
    return manifests(run, STAGES[stage].waits_for, plan_of(run).jobs[stage][name].shard)


def job_megabytes(run: str, stage: str, name: str, attempt: int) -> int:
    plan = plan_of(run)
    return math.ceil(plan.jobs[stage][name].megabytes * plan.settings["resource_factor"] * attempt)


def job_minutes(run: str, stage: str, name: str, attempt: int) -> int:
    plan = plan_of(run)
    minutes = _START_MINUTES + _TIME_MARGIN * plan.jobs[stage][name].seconds / 60
    return math.ceil(minutes * plan.settings["resource_factor"] * attempt)


def index_minutes(run: str, attempt: int) -> int:
    settings = plan_of(run).settings
    minutes = _START_MINUTES + Path(settings["database"]).stat().st_size / _INDEXED_A_MINUTE
    return math.ceil(minutes * settings["resource_factor"] * attempt)


class Session:
    """The run that one Snakemake process schedules. A cluster job finds its plan by wildcard."""

    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._workflow, self._config = workflow, config
        #: `drfold predict` makes the plan, holds the lock and gives the verdict itself.
        self._planned = "planned_run" in config
        self._run: str | None = config.get("planned_run")
        self._held = ExitStack()

    def goals(self) -> list[str]:
        """The files that end the run. Call it once Snakemake has read its own flags."""
        run = self._run = self._run or self._plan()
        if plan_of(run).reports:
            return [f"{run}/manifests/report.done"]
        if not plan_of(run).jobs:
            self.verdict()
        return manifests(run, tuple(STAGES))

    def gpu_resources(self) -> dict[str, object]:
        """Empty with no GPU partition: even a resource of None would hide the profile's own."""
        settings = plan_of(self._config["planned_run"]).settings if self._planned else self._config
        partition = settings.get("gpu_partition")
        return {"slurm_partition": str(partition), "gpu": 1} if partition else {}

    def verdict(self) -> None:
        """Fail the run if a target failed."""
        if self._run and not self._planned and self._executes():
            outcomes = read_outcomes(plan_of(self._run).results, Path(self._run))
            failed = [outcome for outcome in outcomes if outcome.status == "failed"]
            if failed:
                first = f"{failed[0].row.id!r} ({failed[0].message})"
                raise InputError(f"{len(failed)} of {len(outcomes)} targets failed, first {first}")

    def salvage(self) -> None:
        """Report on the targets that did finish, after a job has failed for good."""
        if self._run and plan_of(self._run).reports:
            write_report(Path(self._run))

    def _executes(self) -> bool:
        # With no executor, Snakemake only draws, lists, lints or reports.
        workflow = self._workflow
        return not (workflow.dryrun or workflow.touch or workflow.executor_plugin is None)

    def _plan(self) -> str:
        from drfold_lib.pipeline.configuration import check_settings, setting_places
        from drfold_lib.pipeline.planning import Request, plan_run, read_inputs

        workflow, flags = self._workflow, self._workflow.dag_settings
        places: dict[tuple[str, ...], str] = {}
        for path in workflow.overwrite_configfiles or workflow.configfiles:
            places |= setting_places(Path(path))
        settings = check_settings(self._config, places)
        until = [name for name in STAGE_NAMES if name in flags.until] or STAGE_NAMES
        forced = [name for name in STAGE_NAMES if flags.forceall or name in flags.forcerun]
        cores = workflow.resource_settings.cores if workflow.local_exec else None
        request, inputs = Request(cores, until[-1], forced), read_inputs(settings)
        if not self._executes():
            run = Path(self._held.enter_context(tempfile.TemporaryDirectory()))
            plan_run(inputs, request, run, dry_run=True)
            return str(run)
        results = ResultFolder(settings.output)
        self._held.enter_context(results.lock())
        run = results.new_run()
        plan_run(inputs, request, run)
        return os.path.relpath(run.resolve())
