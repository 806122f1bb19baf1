"""Keeping a run on SLURM from waiting for ever, or in silence.

Snakemake's plugin takes every state that it does not know for "still running". `watch_slurm` stands
between it and the scheduler's answers.
"""

import re
import shlex
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

#: With requeueing, a job passes through these on its way back into the queue. Otherwise it stays.
_ENDED_UNLESS_REQUEUED = ("PREEMPTED", "NODE_FAIL")
#: A job leaves these only when a person or another cluster acts.
_HELD = ("REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT", "STOPPED", "SUSPENDED", "REVOKED")
#: Reasons for which a pending job can never start. SLURM accepts such jobs by default.
_NEVER_STARTS = re.compile(
    r"Partition(TimeLimit|NodeLimit|Config)|Invalid(Account|QOS)|(Account|QOS)NotAllowed"
    r"|BadConstraints|MaxMemPerLimit|(QOS|Assoc)(Max\w*Per(Job|Node)|Min)\w*"
)
_WAITS_FOR_SOMEONE = re.compile(r"Partition(Down|Inactive)|JobHeld\w+|.*requeued.held")
_COMMAND_SECONDS = 60


class JobStates:
    """Turns the scheduler's successive answers into states that the plugin acts on."""

    def __init__(self) -> None:
        self._before: dict[str, str] = {}
        self._told: set[str] = set()

    def settle(self, answer: dict[str, str], reasons: dict[str, str]) -> dict[str, str]:
        """`reasons` says why each pending job waits. Both are by job id."""
        # sacct says "CANCELLED by 1234".
        now = dict.fromkeys(self._before, "") | {
            job: state.partition(" ")[0] for job, state in answer.items()
        }
        states = {job: self._state(job, state, reasons.get(job, "")) for job, state in now.items()}
        self._before = now
        return {job: state for job, state in states.items() if state}

    def _state(self, job: str, state: str, reason: str) -> str:
        lasts = self._before.get(job) == state
        if state in _ENDED_UNLESS_REQUEUED:
            return "FAILED" if lasts else "PENDING"
        if not state and lasts:
            # SLURM has forgotten the job. Snakemake then judges it by its output.
            return "UNKNOWN"
        if state == "PENDING" and _NEVER_STARTS.fullmatch(reason):
            self._tell(job, reason, "can never start", "check the partition and its limits")
            _output("scancel", job)
            return "FAILED"
        if state in _HELD or (state == "PENDING" and _WAITS_FOR_SOMEONE.fullmatch(reason)):
            cause = state if state in _HELD else reason
            self._tell(job, cause, "is waiting", "cancel it to have it submitted again")
        return state

    def _tell(self, job: str, cause: str, fate: str, remedy: str) -> None:
        if cause not in self._told:
            self._told.add(cause)
            print(f"SLURM job {job} {fate}: {cause}; {remedy}", file=sys.stderr, flush=True)


def watch_slurm() -> None:
    """From now on, the plugin gets its job states by way of `JobStates`."""
    import snakemake_executor_plugin_slurm as plugin
    from snakemake_executor_plugin_slurm.job_status_query import query_job_status

    states = JobStates()

    async def query(command: str, logger: Any) -> tuple[dict[str, str] | None, float | None]:
        answer, seconds = await query_job_status(command, logger)
        if answer is None:
            return None, None
        # All jobs of a run have one name, with which the plugin's command ends.
        reasons = _reasons(shlex.split(command)[-1]) if "PENDING" in answer.values() else ()
        return states.settle(answer, dict(reasons)), seconds

    plugin.query_job_status = query


def _reasons(name: str) -> Iterable[tuple[str, str]]:
    listing = _output("squeue", "--noheader", "--states=PENDING", "--format=%i|%r", "--name", name)
    return re.findall(r"^(\w+)\|(.*)$", listing, re.M)


def _output(*command: str) -> str:
    """Empty if the scheduler does not answer. It is asked again at the next look."""
    with suppress(subprocess.TimeoutExpired):
        done = subprocess.run(command, capture_output=True, text=True, timeout=_COMMAND_SECONDS)
        return done.stdout
    return ""
