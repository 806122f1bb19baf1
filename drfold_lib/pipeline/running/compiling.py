"""Numba compiles once for an installation, also a read-only one on which many jobs start."""

import atexit
import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from drfold_lib.pipeline import PACKAGE


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


def writable(folder: Path) -> bool:
    """Make `folder` if need be, and say whether files can be made in it."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


def numba_cache(fallback: Path | None = None) -> Path:
    """The folder in which Numba will keep our compiled code. Call it before Numba is imported.

    Where no lasting place can be written, it is `fallback`, or else a temporary folder.
    """
    chosen, own = os.environ.get("NUMBA_CACHE_DIR"), PACKAGE / "__pycache__"
    # Numba's own order. It refuses to run when it can write to none of them.
    places = (Path(chosen) if chosen else None, own, user_cache() / "numba", fallback)
    folder = next((place for place in places if place and writable(place)), None)
    if folder is None:
        folder = Path(tempfile.mkdtemp(prefix="drfold-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if folder != own:
        os.environ["NUMBA_CACHE_DIR"] = str(folder)
    if not writable(own):
        _copy_compiled(folder)
    return folder


def _copy_compiled(cache: Path) -> None:
    """Numba reads no folder that it cannot write, so it gets a copy of the installation's code."""
    for compiled in {index.parent for index in PACKAGE.glob("**/__pycache__/*.nbi")}:
        source = compiled.parent
        # Numba's name for the folder of a package's code.
        copy = cache / f"{source.name}_{hashlib.sha1(bytes(source)).hexdigest()}"
        if not copy.exists():
            with tempfile.TemporaryDirectory(dir=cache) as scratch, suppress(OSError):
                staged = Path(scratch, "copy")
                staged.mkdir()
                for file in compiled.glob("*.nb[ic]"):
                    shutil.copyfile(file, staged / file.name)
                # If another job was first, its copy stays.
                staged.rename(copy)


@contextmanager
def first_in_line(cache: Path, stage: str, version: str) -> Iterator[bool]:
    """Until one job has finished this block for this code, let in one job at a time.

    Yields whether this is that job.
    """
    installation, stamp = hashlib.sha1(bytes(PACKAGE)).hexdigest()[:8], version.encode()
    path = cache / f"drfold-{stage}-{installation}.compiled"
    with path.open("ab+") as file:
        if path.read_bytes() != stamp:
            # Without locks on this file system, each job compiles for itself.
            with suppress(OSError):
                fcntl.lockf(file, fcntl.LOCK_EX)
            file.seek(0)
            if file.read() != stamp:
                yield True
                file.truncate(0)
                file.write(stamp)
                return
    yield False
