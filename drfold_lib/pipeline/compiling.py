"""Numba compiles once for an installation, also a read-only one on which many jobs start."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from drfold_lib.pipeline.keys import digest

_PACKAGE = Path(__file__).parents[1]


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


def writable(folder: Path) -> bool:
    """Make `folder` if need be, and say whether files can be made in it."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


def numba_cache(fallback: Path) -> Path:
    """The folder in which Numba will keep our compiled code. Call it before Numba is imported."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    # Numba's own order. It refuses to run when it can write to none of them.
    for folder in (chosen and Path(chosen), _PACKAGE / "__pycache__", user_cache() / "numba"):
        if folder and writable(folder):
            return folder
    fallback.mkdir(parents=True, exist_ok=True)
    os.environ["NUMBA_CACHE_DIR"] = str(fallback)
    return fallback


@contextmanager
def first_in_line(cache: Path, stage: str, version: str) -> Iterator[None]:
    """Until one job has finished this block for this code, let in one job at a time."""
    stamp = digest(str(_PACKAGE), version).encode()
    path = cache / f"drfold-{stage}-{digest(str(_PACKAGE))[:8]}.compiled"
    with path.open("ab+") as file:
        if path.read_bytes() != stamp:
            # Without locks on this file system, each job compiles for itself.
            with suppress(OSError):
                fcntl.lockf(file, fcntl.LOCK_EX)
            file.seek(0)
            if file.read() != stamp:
                yield
                file.truncate(0)
                file.write(stamp)
                return
    yield
