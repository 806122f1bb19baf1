"""What the Snakefile asks for: the plan, each job's inputs and resources, and the verdict."""

import atexit
import logging
import math
import os
import re
import sys
from collections.abc import Collection
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from drfold_lib.devices import gpu_is_visible
from drfold_lib.errors import InputError
from drfold_lib.pipeline.planning.plan import Job, Plan
from drfold_lib.pipeline.results.folder import ResultFolder
from drfold_lib.pipeline.results.summary import read_outcomes, write_report
from drfold_lib.pipeline.running.progress import edited_notes
from drfold_lib.pipeline.running.slurm import watch_slurm
from drfold_lib.pipeline.stages import REPORT, STAGES

if TYPE_CHECKING:
    from drfold_lib.pipeline.planning.planner import Planner
    from drfold_lib.targets.target import Target

#: Attempts of a job after its first. Each asks for as much memory and time again.
RETRIES = 2
#: The files that a target's folder can hold, as a regular expression.
PUBLISHED = "|".join(output.files for stage in STAGES.values() for output in stage.outputs)
#: A job asks for this many times its estimate, and these minutes for starting and compiling.
_TIME_MARGIN, _START_MINUTES = 4, 20
#: In bytes, on a slow file system.
_INDEXED_A_MINUTE = 2e8


class Session:
    """The run of one Snakemake process.

    Its plan grows with each file that Snakemake asks for, and is written before a job starts. A
    job on a cluster reads that plan, as does the Snakemake that `drfold predict` starts.
    """

    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        """Call it while the Snakefile is read, when a module's names and prefix are known."""
        self._workflow, self._config, modifier = workflow, config, workflow.modifier
        self._rule_names = {modifier.modify_rulename(name): name for name in (*STAGES, REPORT)}
        self._is_whole_workflow = modifier.is_main_snakefile()
        #: `drfold predict` makes the plan, holds the lock and gives the verdict itself.
        self._planned: str | None = config.get("planned_run")
        output = os.path.expanduser(str(config.get("output", "results")))  # noqa: PTH111
        #: The result folder and the folder of its runs, as the rules spell them.
        self.output = ".." if self._planned else os.path.normpath(output)
        self.runs = "runs" if self._planned else f"{self.output}/.drfold/runs"
        if re.search("[{}]", self.output):
            raise InputError(
                f"Snakemake takes the braces in {output} for wildcards; leave them out"
            )
        prefixed = modifier.path_modifier.replace_prefix
        self.results, self._runs = ResultFolder(Path(prefixed(self.output))), prefixed(self.runs)
        self._run = self._planned or self.results.new_run().name
        self._plans: dict[str, Plan] = {}
        self._targets: dict[str, Target] = {}
        self._has_all = self._unwritten = self._is_prepared = False
        self._held = ExitStack()
        logging.getLogger("snakemake.logging").addFilter(self._is_news)

    def everything(self) -> list[str]:
        """The files that end a run on all targets."""
        ends = self._plan_all()
        if not ends and self._is_whole_workflow:
            # With no job to run, Snakemake does not ask for it.
            self.verdict()
        return ends

    def _plan_all(self) -> list[str]:
        if not (self._planned or self._has_all) and self._workflow.is_main_process:
            self._planner.add_all()
            self._has_all = self._unwritten = True
            self._write_plan()
        if not (self._planned or self._has_all):
            return []
        if self.plan(self._run).reports:
            return [f"{self.runs}/{self._run}/manifests/report.done"]
        return self.manifests(self._run, STAGES)

    def report_goal(self, path: str) -> list[str]:
        """What leads to the summary or the report."""
        needed = self._plan_all()
        if not (needed and self.plan(self._run).reports):
            return self._up_to_date(path)
        return self._outdated(path, needed)

    def target_goal(self, folder: str, file: str) -> list[str]:
        """What leads to one file of one target."""
        path = f"predictions/{folder}/{file}"
        if not self._workflow.is_main_process:
            return []
        planner, (stage, output, kind, _) = self._planner, self._locate(folder, file)
        planner.add_goal(self._targets[folder], output)
        self._unwritten = True
        if problem := planner.rows[folder].problem:
            raise InputError(f"{self.results.root / path} cannot be made: {problem}")
        if (folder, kind) not in planner.due:
            return self._up_to_date(path)
        shards = planner.shards.holding[self._targets[folder].chains]
        return self._outdated(path, self.manifests(self._run, [stage], shards))

    def goal_receipt(self, folder: str, file: str) -> tuple[str, str, str]:
        """The run's folder, and the kind and the key of the receipt that should list the file."""
        return (f"{self._runs}/{self._run}", *self._locate(folder, file)[2:])

    def plan(self, run: str) -> Plan:
        if run not in self._plans:
            self._plans[run] = Plan.read(Path(self._runs, run))
        return self._plans[run]

    def manifests(
        self, run: str, stages: Collection[str], shards: Collection[int] | None = None
    ) -> list[str]:
        """The outputs of these stages' jobs, for some shards or for all."""
        self._prepare_executor()
        return [
            f"{self.runs}/{run}/manifests/{stage}/{name}.json"
            for stage in stages
            for name, job in self.plan(run).jobs.get(stage, {}).items()
            if shards is None or job.shard in shards
        ]

    def job_inputs(self, run: str, name: str, stage: str) -> list[str]:
        """The jobs of `stage` that a job of this name waits for."""
        shard = int(name.partition("-")[0])
        jobs = (job for named in self.plan(run).jobs.values() for job in named.values())
        after = next(job.after for job in jobs if job.shard == shard)
        return self.manifests(run, [stage], {shard, *after})

    def cores(self, run: str, stage: str, name: str) -> int:
        threads = self.plan(run).settings["threads"] if "threads" in STAGES[stage].settings else 1
        return threads * self._job(run, stage, name).processes

    def megabytes(self, run: str, stage: str, name: str, attempt: int) -> int:
        return self._scaled(run, self._job(run, stage, name).megabytes, attempt)

    def minutes(self, run: str, stage: str, name: str, attempt: int) -> int:
        seconds = self._job(run, stage, name).seconds
        return self._scaled(run, _START_MINUTES + _TIME_MARGIN * seconds / 60, attempt)

    def index_minutes(self, run: str, attempt: int) -> int:
        size = Path(self.plan(run).settings["database"]).stat().st_size
        return self._scaled(run, _START_MINUTES + size / _INDEXED_A_MINUTE, attempt)

    def local_minutes(self) -> int:
        """Of a job that only checks or reports."""
        self._write_plan()
        return _START_MINUTES

    def gpu_resources(self, stage: str) -> dict[str, object]:
        """Empty with no GPU: even a resource of None would hide the profile's own."""
        settings = self.plan(self._planned).settings if self._planned else self._config
        device, partition = settings.get("device", "auto"), settings.get("gpu_partition")
        if STAGES[stage].environment != "networks" or device == "cpu":
            return {}
        resources: dict[str, object] = {}
        if partition:
            resources |= {"slurm_partition": str(partition), "gpu": 1}
        if device == "cuda" or gpu_is_visible():
            resources["gpu_jobs"] = 1
        return resources

    def _prepare_executor(self) -> None:
        """Snakemake knows where jobs will run when it asks for files, and has yet to start any."""
        workflow = self._workflow
        if self._is_prepared or not (workflow.is_main_process and self._executes()):
            return
        self._is_prepared = True
        if workflow.executor_plugin.name == "slurm":
            watch_slurm()
        elif workflow.local_exec and "gpu_jobs" not in workflow.global_resources:
            workflow.register_resource("gpu_jobs", 1)

    def verdict(self) -> None:
        """Fail the run if a target failed."""
        run = Path(self._runs, self._run)
        if not self._planned and self._executes() and run.exists():
            outcomes = read_outcomes(self.results, run)
            failed = [outcome for outcome in outcomes if outcome.status == "failed"]
            if failed:
                first = f"{failed[0].row.id!r} ({failed[0].message})"
                raise InputError(f"{len(failed)} of {len(outcomes)} targets failed, first {first}")

    def salvage(self) -> None:
        """Report on the targets that did finish, after a job has failed for good.

        If no job got as far as its first target, the earlier report stays.
        """
        run = Path(self._runs, self._run)
        if (run / "journals").exists() and self.plan(self._run).reports:
            write_report(run)

    def _name_edited(self, earlier: set[Path]) -> None:
        for line in edited_notes(self.results.edited_files() - earlier):
            print(line, file=sys.stderr)

    def _is_news(self, record: logging.LogRecord) -> bool:
        """That a stage's job has written a goal before the goal's own rule runs is no surprise."""
        text = str(record.msg)
        return "not present when the DAG was" not in text or f"{self.results.root}/" not in text

    def _executes(self) -> bool:
        # With no executor, Snakemake only draws, lists, lints or reports.
        workflow = self._workflow
        return not (workflow.dryrun or workflow.touch or workflow.executor_plugin is None)

    @cached_property
    def _planner(self) -> "Planner":
        """Made on first use, when Snakemake has read its own flags."""
        from drfold_lib.pipeline.configuration import check_settings, setting_places
        from drfold_lib.pipeline.folder_defaults import folder_defaults
        from drfold_lib.pipeline.planning import Request
        from drfold_lib.pipeline.planning.inputs import read_inputs
        from drfold_lib.pipeline.planning.planner import Planner
        from drfold_lib.pipeline.running.machine import machine_megabytes

        workflow, flags = self._workflow, self._workflow.dag_settings
        places: dict[tuple[str, ...], str] = {}
        if self._is_whole_workflow:
            for path in workflow.overwrite_configfiles or workflow.configfiles:
                places |= setting_places(Path(path))
        given = folder_defaults(self.results.root) | self._config
        inputs = read_inputs(check_settings(given | {"output": self.results.root}, places))
        names = self._rule_names
        until = [names[rule] for rule in names if rule in flags.until] or [REPORT]
        forced = [names[rule] for rule in names if flags.forceall or rule in flags.forcerun]
        cores = workflow.resource_settings.cores if workflow.local_exec else None
        if self._executes():
            self._held.enter_context(self.results.lock())
            atexit.register(self._name_edited, self.results.edited_files())
        memory = machine_megabytes() if workflow.local_exec and self._executes() else None
        planner = Planner(inputs, Request(cores, until[-1], forced), memory)
        self._targets = {target.folder: target for target in inputs.targets}
        self._plans[self._run] = planner.plan
        return planner

    def _write_plan(self) -> None:
        """Snakemake asks for a job's resources after it has asked for all files, and before the
        job starts. So each resource calls this."""
        if self._unwritten and self._executes():
            self._planner.commit(Path(self._runs, self._run))
            self._unwritten = False

    def _job(self, run: str, stage: str, name: str) -> Job:
        return self.plan(run).jobs[stage][name]

    def _scaled(self, run: str, amount: float, attempt: int) -> int:
        self._write_plan()
        return math.ceil(amount * self.plan(run).settings["resource_factor"] * attempt)

    def _locate(self, folder: str, file: str) -> tuple[str, str, str, str]:
        """The stage, the output, the kind of receipt and the key of a target's file."""
        planner = self._planner
        if folder not in self._targets:
            raise InputError(f"{planner.plan.settings['targets']} has no target {folder!r}")
        stage, output = next(
            (stage, output)
            for stage in STAGES.values()
            for output in stage.outputs
            if re.fullmatch(output.files, file)
        )
        target = self._targets[folder]
        if target.problem:
            raise InputError(f"{folder} cannot be predicted: {target.problem}")
        # The files of an ensemble's members are numbered from 1.
        member = int(re.findall(r"\d+", file)[-1]) - 1 if stage.members else 0
        keys = planner.molecule(target).keys[stage.name]
        if not 0 <= member < len(keys):
            raise InputError(f"with these settings, no stage makes {file} for {folder}")
        return stage.name, output.name, stage.receipt_kind(output, member), keys[member]

    def _outdated(self, path: str, inputs: list[str]) -> list[str]:
        """Snakemake would keep a file that exists, although its inputs do not yet."""
        self._workflow.dag.forcefiles.add(f"{self.results.root}/{path}")
        return inputs

    def _up_to_date(self, path: str) -> list[str]:
        """No input. Snakemake must forget an earlier run's, or would take the loss for a change."""
        if self._workflow.is_main_process and self._workflow.executor_plugin is not None:
            from snakemake.io import IOFile

            self._workflow.persistence.cleanup_metadata(IOFile(f"{self.results.root}/{path}"))
        return []
