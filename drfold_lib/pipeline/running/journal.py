"""What each job has done so far, a line for each event. It outlives the job's attempts."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

#: `skipped`: an earlier stage failed. `died`: the process ended, and another attempt may follow.
State = Literal["started", "done", "skipped", "failed", "died"]
SETTLED = ("done", "skipped", "failed")


class Event(NamedTuple):
    #: The task's place in its job.
    task: int
    state: State
    #: The target's folder, or the name of the molecule that several may share.
    subject: str
    #: Why it failed. When it is done, the device that it ran on, if its stage has a choice.
    message: str = ""


def journal_path(run: Path, stage: str, job: str) -> Path:
    return run / "journals" / stage / f"{job}.jsonl"


def append_event(path: Path, event: Event) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        # The newline comes first, so that a line cut short by a full disk spoils no other.
        file.write(f"\n{json.dumps(event)}")


def read_events(path: Path) -> Iterator[Event]:
    for line in path.read_bytes().splitlines() if path.exists() else ():
        try:
            yield Event(*json.loads(line))
        except ValueError:
            continue


def last_events(run: Path, stage: str) -> Iterator[Event]:
    """The latest event of each task of a stage that has begun."""
    for path in sorted(journal_path(run, stage, "").parent.glob("*.jsonl")):
        yield from {event.task: event for event in read_events(path)}.values()


def devices_of(events: Iterable[Event]) -> list[str]:
    return sorted({event.message for event in events if event.state == "done"} - {""})
