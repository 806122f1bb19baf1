"""What the machine that we run on can hold."""

from contextlib import suppress
from pathlib import Path

import psutil


def machine_megabytes() -> int:
    """Its memory, or the limit of our container or cluster job if that is lower."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            file = "memory.limit_in_bytes" if controller else "memory.max"
            for level in (Path(group), *Path(group).parents):
                with suppress(OSError, ValueError):
                    limits.append(
                        int(Path(f"/sys/fs/cgroup/{controller}{level}/{file}").read_text())
                    )
    return min(limits) >> 20
