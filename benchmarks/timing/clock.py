"""Timing a command with all its children, and the table of what has been timed."""

import contextlib
import csv
import os
import resource
import subprocess
import threading
import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path

import psutil

#: Seconds between two looks at the memory of a process tree.
_SAMPLING = 0.5
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENMM_CPU_THREADS")


@dataclass(frozen=True)
class Timing:
    work: str
    #: In nucleotides.
    length: int
    #: The targets or models that it covers.
    count: int = 1
    cores: int = 1
    #: In seconds; `cpu` is user and system time.
    cpu: float = 0.0
    wall: float = 0.0
    peak_mb: float | None = None
    tm: float | None = None
    #: `ok`; `stopped` at the limit, so that its times are lower bounds; or `failed`.
    status: str = "ok"


class Clock:
    """Keeps `speed.tsv` in its folder. A new timing of the same work replaces the old one."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.timings = folder, dict[tuple[str, int], Timing]()
        (folder / "logs").mkdir(parents=True, exist_ok=True)
        self._table = folder / "speed.tsv"
        if self._table.exists():
            for cells in list(csv.reader(self._table.read_text().splitlines(), "excel-tab"))[1:]:
                numbers = [float(cell) if cell else None for cell in cells[4:-1]]
                self.keep(Timing(cells[0], *map(int, cells[1:4]), *numbers, cells[-1]))

    def keep(self, timing: Timing) -> None:
        self.timings[timing.work, timing.length] = timing
        with self._table.open("w", newline="") as file:
            table = csv.writer(file, "excel-tab", lineterminator="\n")
            table.writerow(field.name for field in fields(Timing))
            table.writerows(map(astuple, self.timings.values()))

    def time(self, label: Timing, *commands: Sequence[object], limit: int | None = None) -> Timing:
        """Run the commands in turn on `label.cores` cores, each for at most `limit` CPU seconds."""
        log = self.folder / "logs" / f"{label.work}-{label.length}.log".replace(" ", "_")
        log.unlink(missing_ok=True)
        parts = [self.measure(label, command, log, limit) for command in commands]
        timing = replace(
            label,
            cpu=round(sum(part.cpu for part in parts), 2),
            wall=round(sum(part.wall for part in parts), 2),
            peak_mb=max(part.peak_mb for part in parts),
            status=next((part.status for part in parts if part.status != "ok"), "ok"),
        )
        self.keep(timing)
        print(f"{label.work}, {label.length} nt: {timing.cpu} CPU s, {timing.status}", flush=True)
        return timing

    def measure(
        self, label: Timing, command: Sequence[object], log: Path, limit: int | None = None
    ) -> Timing:
        """One command, which is not entered in the table."""
        cores = sorted(os.sched_getaffinity(0))[: label.cores]

        def confine() -> None:
            os.sched_setaffinity(0, cores)
            if limit:
                resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))

        with log.open("a") as output:
            start = time.monotonic()
            process = psutil.Popen(
                list(map(str, command)),
                cwd=self.folder,
                env=os.environ | dict.fromkeys(_THREAD_VARIABLES, "1"),
                stdout=output,
                stderr=subprocess.STDOUT,
                preexec_fn=confine,
            )
        ended, resident = threading.Event(), [0]
        watcher = threading.Thread(target=_watch, args=(process, ended, resident), daemon=True)
        watcher.start()
        _, status, usage = os.wait4(process.pid, 0)
        wall, cpu = time.monotonic() - start, usage.ru_utime + usage.ru_stime
        ended.set()
        watcher.join()
        # The kernel's count against the limit is coarser than the one that it reports.
        stopped = limit and os.WIFSIGNALED(status) and cpu > 0.9 * limit
        return replace(
            label,
            cpu=cpu,
            wall=wall,
            peak_mb=round(max(max(resident) / 1e6, usage.ru_maxrss * 1024 / 1e6)),
            status="stopped" if stopped else "failed" if status else "ok",
        )


def _watch(process: psutil.Process, ended: threading.Event, resident: list[int]) -> None:
    """The kernel knows only the largest single process, so the sum of them is sampled."""
    while not ended.wait(_SAMPLING):
        with contextlib.suppress(psutil.Error):
            tree = [process, *process.children(recursive=True)]
            resident.append(sum(member.memory_info().rss for member in tree))
