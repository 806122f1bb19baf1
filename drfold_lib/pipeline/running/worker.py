"""Running tasks in a child process, so that one which crashes or hangs takes no other with it."""

import errno
import gc
import multiprocessing
import re
import signal
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from drfold_lib.errors import InputError
from drfold_lib.pipeline.running.journal import State

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_OUT_OF_MEMORY = "give the job more memory, or run fewer at once"
#: Importing PyTorch or Numba makes many lasting objects, which the default would scan many times.
RARE_COLLECTION = 100_000


class DiskFullError(Exception):
    """No task can succeed until space is freed."""


class Worker:
    """Calls functions in one long-lived child, which is replaced whenever it dies.

    The child does all the heavy imports. The parent stays small, so the kernel picks the child
    when memory runs out, and it never forks with CUDA or threads running.
    """

    def __init__(self) -> None:
        self._child: tuple[BaseProcess, Connection] | None = None

    def run(
        self, task: Callable[[], str | None], timeout: float | None = None
    ) -> tuple[State, str]:
        """`done` with its text, or `failed` or `died` with the cause. `task` must pickle."""
        process, pipe = self._child = self._child or self._start()
        try:
            pipe.send(task)
            if pipe.poll(timeout):
                state, message = pipe.recv()
                if state == "disk":
                    raise DiskFullError(message)
                return state, message
            cause = f"timed out after {timeout:g} s; raise the setting target_timeout"
        except (EOFError, ConnectionError):
            process.join()
            cause = _cause_of_death(process.exitcode or 0)
        self.close()
        return "died", cause

    def close(self) -> None:
        if self._child:
            process, pipe = self._child
            pipe.close()
            process.kill()
            process.join()
            self._child = None

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()
        process = context.Process(target=self._serve, args=(theirs, ours))
        process.start()
        theirs.close()
        return process, ours

    def _serve(self, pipe: Connection, parents_end: Connection) -> None:
        parents_end.close()
        gc.set_threshold(RARE_COLLECTION)
        while True:
            try:
                task = pipe.recv()
            except (EOFError, ConnectionError):
                return
            reply = self._attempt(task)
            sys.stdout.flush()
            pipe.send(reply)

    def _attempt(self, task: Callable[[], str | None]) -> tuple[str, str]:
        try:
            text = task()
        except Exception as error:
            if isinstance(error, OSError) and error.errno in _DISK_FULL:
                return "disk", str(error)
            traceback.print_exc()
            # PyTorch reports a failed allocation as a RuntimeError.
            if isinstance(error, MemoryError) or re.search(
                "allocate memory|out of memory", str(error)
            ):
                return "died", f"out of memory; {_OUT_OF_MEMORY}"
            return "failed", _described(error)
        return "done", text or ""


def _described(error: Any) -> str:
    text = " ".join(str(error).split())
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"


def _cause_of_death(code: int) -> str:
    if code == -signal.SIGKILL:
        return f"the process was killed (SIGKILL), most often for lack of memory; {_OUT_OF_MEMORY}"
    if code < 0:
        return f"the process crashed with signal {-code} ({signal.strsignal(-code)})"
    return f"the process exited with status {code}"
