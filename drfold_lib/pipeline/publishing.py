"""The files that users see. A receipt lists those that we made; no other is ever touched."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from drfold_lib.errors import InputError
from drfold_lib.files import atomic_path
from drfold_lib.pipeline.documents import read_document, write_document
from drfold_lib.pipeline.folder import ResultFolder


@dataclass(frozen=True)
class Publication:
    """Some files of one directory, which are published and withdrawn together."""

    directory: Path
    receipt: Path

    @classmethod
    def of_target(cls, results: ResultFolder, folder: str) -> Self:
        return cls(results.predictions / folder, results.receipts / f"{folder}.json")

    @classmethod
    def of_report(cls, results: ResultFolder) -> Self:
        return cls(results.root, results.work / "report.json")

    @classmethod
    def of_contact_report(cls, results: ResultFolder) -> Self:
        """The summary of a run for contacts alone, where the folder has models too."""
        return cls(results.root, results.work / "contacts_report.json")

    def facts(self, key: str) -> dict[str, Any] | None:
        """What was noted with the files, if they were made from `key` and are all whole."""
        receipt = read_document(self.receipt)
        if receipt.get("key") != key:
            return None
        try:
            sizes = {name: (self.directory / name).stat().st_size for name in receipt["sizes"]}
        except OSError:
            return None
        return receipt["facts"] if sizes == receipt["sizes"] else None

    def owns(self, name: str) -> bool:
        return name in read_document(self.receipt).get("sizes", {})

    def check_free(self, name: str, content: bytes | None = None) -> None:
        """Refuse to go on if someone else's file has this name, unless it holds `content`."""
        path = self.directory / name
        if (
            not self.owns(name)
            and (path.exists() or path.is_symlink())
            and not _holds(path, content)
        ):
            raise InputError(f"{path} was not made by drfold; move it, or choose another folder")

    def publish(self, key: str, files: Mapping[str, bytes], facts: Mapping[str, Any]) -> None:
        """Make `files` the published ones, leaving alone each that is right already."""
        for name, content in files.items():
            self.check_free(name, content)
        self._remove(set(read_document(self.receipt).get("sizes", {})) - set(files))
        sizes = {name: len(content) for name, content in files.items()}
        # Claim the names before writing, so that a kill leaves no file of ours without an owner.
        write_document(self.receipt, {"key": None, "sizes": sizes})
        for name, content in files.items():
            if not _holds(self.directory / name, content):
                with atomic_path(self.directory / name) as scratch:
                    scratch.write_bytes(content)
        write_document(self.receipt, {"key": key, "sizes": sizes, "facts": facts})

    def withdraw(self, keep: str = "") -> bool:
        """Remove the files, unless they were made from the key `keep`. Say whether any were."""
        receipt = read_document(self.receipt)
        if not receipt or receipt["key"] == keep:
            return False
        self._remove(set(receipt["sizes"]))
        self.receipt.unlink()
        with contextlib.suppress(OSError):
            self.directory.rmdir()
        return True

    def _remove(self, names: set[str]) -> None:
        left_by_kills = self.directory.glob(".partial-" + "[0-9a-f]" * 32 + ".*")
        for path in [*left_by_kills, *(self.directory / name for name in names)]:
            path.unlink(missing_ok=True)


def _holds(path: Path, content: bytes | None) -> bool:
    return content is not None and path.is_file() and path.read_bytes() == content
