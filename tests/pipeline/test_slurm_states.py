"""Snakemake's own SLURM plugin, against a stand-in for the scheduler's commands."""

import asyncio
import contextlib
import logging
import os
from unittest.mock import Mock

import pytest
import snakemake_executor_plugin_slurm as plugin

from drfold_lib.pipeline.running.progress import passing_on_errors
from drfold_lib.pipeline.running.slurm import watch_slurm

#: Every state of squeue's manual, by what should become of a job that stays in it.
FATES = {
    "done": "COMPLETED",
    "failed": "BOOT_FAIL CANCELLED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED TIMEOUT",
    "waiting": "CONFIGURING COMPLETING PENDING RUNNING REQUEUE_FED REQUEUED RESIZING SIGNALING "
    "STAGE_OUT",
    "held": "RESV_DEL_HOLD REQUEUE_HOLD REVOKED SPECIAL_EXIT STOPPED SUSPENDED",
}


@pytest.fixture
def fate(tmp_path, monkeypatch, capsys):
    """What becomes of job 7 when the scheduler gives these answers in turn."""
    scripts = {
        "squeue": 'case "$*" in *%r*) cat reason;; *) cat state;; esac',
        "sacct": 'case "$*" in *JobIdRaw*) cat state;; esac',
        "scancel": 'echo "$@" > cancelled',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(plugin, "get_min_job_age", lambda: 300)
    monkeypatch.setattr(plugin, "query_job_status", plugin.query_job_status)
    watch_slurm()

    def follow(*states, reason="Priority", command="squeue"):
        executor, job = Mock(run_uuid="run"), Mock(external_jobid="7", aux={"slurm_logfile": None})
        vars(executor).update(
            status_rate_limiter=contextlib.nullcontext(),
            next_seconds_between_status_checks=1,
            get_status_command=lambda: command,
            _status_query_calls=0,
            _status_query_total_seconds=0,
            _status_query_min_seconds=None,
            _status_query_max_seconds=0,
            _status_query_cycle_rows=[],
        )
        settings = {"status_attempts": 1, "init_seconds_before_status_checks": 1}
        executor.workflow.executor_settings = Mock(**settings)

        async def still_active():
            return [each async for each in plugin.Executor.check_active_jobs(executor, [job])]

        (tmp_path / "reason").write_text(f"7|{reason}\n")
        for state in states:
            (tmp_path / "state").write_text(f"7|{state}\n" if state else "")
            if not asyncio.run(still_active()):
                return "done" if executor.report_job_success.called else "failed"
        return "held" if "SLURM job 7 is waiting" in capsys.readouterr().err else "waiting"

    return follow


@pytest.mark.parametrize(
    ("state", "expected"), [(each, end) for end, names in FATES.items() for each in names.split()]
)
def test_no_state_is_waited_on_in_silence_for_ever(fate, state, expected):
    assert fate(state, state) == expected


def test_sacct_names_who_cancelled(fate):
    assert fate("CANCELLED by 1234", command="sacct") == "failed"


def test_a_requeued_job_is_not_submitted_twice(fate):
    assert fate("PREEMPTED", "PENDING", "NODE_FAIL", "RUNNING", "COMPLETED") == "done"


def test_a_forgotten_job_is_left_to_be_judged_by_its_output(fate):
    assert fate("RUNNING", "", "RUNNING", "") == "waiting"
    assert fate("") == "done"


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("PartitionTimeLimit", "failed"),
        ("QOSMaxWallDurationPerJobLimit", "failed"),
        ("InvalidAccount", "failed"),
        ("QOSMaxJobsPerUserLimit", "waiting"),
        ("AssocMaxJobsLimit", "waiting"),
        ("Resources", "waiting"),
        ("JobHeldAdmin", "held"),
    ],
)
def test_only_a_job_that_can_never_start_is_cancelled(fate, tmp_path, capsys, reason, expected):
    assert fate("PENDING", reason=reason) == expected
    assert (tmp_path / "cancelled").exists() == (reason in capsys.readouterr().err)
    assert (tmp_path / "cancelled").exists() == (expected == "failed")


def test_a_refusal_is_passed_on_once_without_the_command(capsys):
    words = "sbatch: error: Invalid account or account/partition combination specified"
    message = f"SLURM sbatch failed. The error message was '{words}'.\n    sbatch call:\n    sbatch"
    with passing_on_errors():
        for text in (message, message, None):
            logging.getLogger("snakemake.logging").error("Error in rule", extra={"rule_msg": text})
    lines = capsys.readouterr().err.splitlines()
    assert [line for line in lines if "sbatch" in line] == [message.partition("\n")[0]]
