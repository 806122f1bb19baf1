"""Where everything lies in a result folder, and the lock that admits one run at a time."""

import fcntl
import shutil
import time
import uuid
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from drfold_lib.errors import InputError
from drfold_lib.pipeline.results.documents import read_document, write_document
from drfold_lib.pipeline.results.store import Store

_KEPT_RUNS = 5
#: Long enough for `drfold status` to let go of the lock that it tests.
_LOCK_WAIT = 0.2


@dataclass(frozen=True)
class ResultFolder:
    root: Path

    @cached_property
    def work(self) -> Path:
        return self.root / ".drfold"

    @cached_property
    def predictions(self) -> Path:
        return self.root / "predictions"

    @cached_property
    def receipts(self) -> Path:
        """Has a folder for each kind of output, and in that a receipt for each target."""
        return self.work / "receipts"

    @property
    def edited(self) -> Path:
        """Where a published file goes that the user has changed, before we write it again."""
        return self.root / "edited"

    @property
    def summary(self) -> Path:
        return self.root / "summary.tsv"

    @cached_property
    def store(self) -> Store:
        return Store(self.work / "store")

    def receipt_kinds(self) -> list[str]:
        return [path.name for path in self.receipts.glob("*/")]

    def list_receipts(self) -> dict[str, set[str]]:
        """For each kind, the folders of the targets that have one."""
        return {
            kind: {path.stem for path in (self.receipts / kind).glob("*.json")}
            for kind in self.receipt_kinds()
        }

    def has_models(self) -> bool:
        return any(self.receipts.glob("models/*.json"))

    def edited_files(self) -> set[Path]:
        return set(filter(Path.is_file, self.edited.rglob("*")))

    def lock(self) -> IO[bytes]:
        """Hold the folder until the returned file closes, as it does however the process ends."""
        try:
            self.work.mkdir(parents=True, exist_ok=True)
            file = (self.work / "lock").open("ab+")
            if _take(file, fcntl.LOCK_EX):
                return file
            time.sleep(_LOCK_WAIT)
            if _take(file, fcntl.LOCK_EX):
                return file
        except OSError as error:
            raise InputError(f"{self.root}: {error.strerror}; choose another folder") from None
        file.close()
        raise InputError(
            f"{self.root} is in use by another run; wait for it to end, or choose another folder"
        )

    def in_use(self) -> bool:
        try:
            with (self.work / "lock").open("rb") as file:
                return not _take(file, fcntl.LOCK_SH)
        except FileNotFoundError:
            return False

    def new_run(self) -> Path:
        """A place for one run's plan, logs and manifests.

        No two runs share a Snakemake output, so a killed run leaves no lock or incomplete file in
        the way of the next.
        """
        return self.work / "runs" / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"

    def current_run(self) -> Path | None:
        name = read_document(self.work / "current.json").get("run")
        return self.work / "runs" / name if name else None

    def make_current(self, run: Path) -> None:
        """Jobs that outlived an earlier run stop when they see this."""
        write_document(self.work / "current.json", {"run": run.name})
        for old in sorted(set(run.parent.iterdir()) - {run})[: 1 - _KEPT_RUNS]:
            shutil.rmtree(old, ignore_errors=True)


def _take(file: IO[bytes], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
