"""The files that users see. A receipt lists those that we made; no other is ever touched."""

import hashlib
import itertools
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from drfold_lib.errors import InputError
from drfold_lib.hashes import digest, file_digest
from drfold_lib.pipeline.results.documents import read_document, write_document
from drfold_lib.pipeline.results.folder import ResultFolder

#: In seconds. A copy of a result folder may give its files later times than their receipt.
_COPYING = 2


@dataclass(frozen=True)
class Publication:
    """Some files of one directory, which are published and withdrawn together.

    The receipt has the `key` that they were made from, and `facts` for the summary. For each file
    it has the size, the time, and the hashes of the contents that count as ours.
    """

    results: ResultFolder
    directory: Path
    receipt: Path

    @classmethod
    def of_target(cls, results: ResultFolder, kind: str, folder: str) -> Self:
        receipt = results.receipts / f"{kind}/{folder}.json"
        return cls(results, results.predictions / folder, receipt)

    @classmethod
    def of_summary(cls, results: ResultFolder) -> Self:
        return cls(results, results.root, results.work / "report.json")

    @classmethod
    def of_contact_summary(cls, results: ResultFolder) -> Self:
        """The summary of a run for contacts alone, where the folder has models too."""
        return cls(results, results.root, results.work / "contacts_report.json")

    @property
    def key(self) -> str | None:
        return read_document(self.receipt).get("key")

    @property
    def hashes(self) -> dict[str, list[str]]:
        return read_document(self.receipt).get("hashes", {})

    def facts(self, key: str) -> dict[str, Any] | None:
        """What was noted with the files, if they were made from `key` and are as we left them."""
        receipt = read_document(self.receipt)
        if receipt.get("key") != key:
            return None
        try:
            whole = all(self._is_as_written(receipt, name) for name in receipt["sizes"])
        except OSError:
            return None
        return receipt["facts"] if whole else None

    def owns(self, name: str) -> bool:
        return name in read_document(self.receipt).get("sizes", {})

    def is_of_other_inputs(self, chains: tuple[str, ...], inputs: str | None) -> bool:
        """Whether they are known to be of another sequence or, if `inputs` are known, of others."""
        sequence, made_from = read_document(self.receipt).get("origin") or (None, None)
        if sequence is None:
            return False
        return sequence != digest(*chains) or inputs not in (None, made_from)

    def check_free(self, name: str, content: bytes | None = None) -> None:
        """Refuse to go on if someone else's file has this name, unless it holds `content`."""
        path = self.directory / name
        if (
            (path.exists() or path.is_symlink())
            and not self.owns(name)
            and not _holds(path, content)
        ):
            raise InputError(f"{path} was not made by drfold; move it, or choose another folder")

    def publish(
        self,
        key: str,
        files: Mapping[str, bytes],
        facts: Mapping[str, Any] | None = None,
        origin: tuple[tuple[str, ...], str] | None = None,
    ) -> None:
        """Make `files` the published ones, leaving alone each that is right already.

        `origin` is a target's chains, and a digest of its other inputs.
        """
        for name, content in files.items():
            self.check_free(name, content)
        old = read_document(self.receipt)
        changed = [name for name in files if not _holds(self.directory / name, files[name])]
        surplus = old.get("sizes", {}).keys() - files.keys()
        replaced = self._set_aside_edited(old, [*changed, *surplus])
        hashes = {name: [hashlib.sha256(content).hexdigest()] for name, content in files.items()}
        new = {"origin": origin and (digest(*origin[0]), origin[1]), "hashes": hashes}
        # Claim the names before writing, so that a kill leaves no file of ours without an owner.
        either = hashes | {name: [each, *hashes.get(name, ())] for name, each in replaced.items()}
        claim = {"key": None, "hashes": either, "sizes": dict.fromkeys(either)}
        write_document(self.receipt, new | claim)
        for name in changed:
            path = self.directory / name
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                _scratch(path).write_bytes(files[name])
                _scratch(path).replace(path)
            finally:
                _scratch(path).unlink(missing_ok=True)
        self._remove(surplus)
        sizes = {name: len(content) for name, content in files.items()}
        times = {name: (self.directory / name).stat().st_mtime_ns for name in files}
        done = {"key": key, "sizes": sizes, "times": times, "facts": facts or {}}
        write_document(self.receipt, new | done)

    def withdraw(self) -> None:
        """Remove the files. Several jobs may do so at once."""
        if receipt := read_document(self.receipt):
            self._set_aside_edited(receipt, receipt["sizes"])
            self._remove(receipt["sizes"])
            self.receipt.unlink(missing_ok=True)
            folders = {(self.directory / name).parent for name in receipt["sizes"]}
            for folder in (*folders, self.directory):
                with suppress(OSError):
                    folder.rmdir()

    def _is_as_written(self, receipt: Mapping[str, Any], name: str) -> bool:
        path = self.directory / name
        status = path.stat()
        if receipt["sizes"][name] not in (None, status.st_size):
            return False
        if "hashes" not in receipt:
            # A receipt of drfold 0.1.0.
            return True
        untouched = receipt.get("times", {}).get(name) == status.st_mtime_ns
        return untouched or file_digest(path) in receipt["hashes"][name]

    def _set_aside_edited(self, receipt: Mapping[str, Any], names: Iterable[str]) -> dict[str, str]:
        """Return the hash of each of the others that exists."""
        ours = {}
        for name in names:
            path = self.directory / name
            with suppress(FileNotFoundError):
                found = hashlib.sha256(path.read_bytes()).hexdigest()
                if "hashes" in receipt:
                    edited = found not in receipt["hashes"].get(name, ())
                else:
                    later = path.stat().st_mtime > self.receipt.stat().st_mtime + _COPYING
                    edited = later or not self._is_as_written(receipt, name)
                if edited:
                    set_aside(self.results, path)
                else:
                    ours[name] = found
        return ours

    def _remove(self, names: Iterable[str]) -> None:
        for path in (self.directory / name for name in names):
            path.unlink(missing_ok=True)
            _scratch(path).unlink(missing_ok=True)


def set_aside(results: ResultFolder, path: Path) -> None:
    """Move a published file that the user has changed to `edited/`, under a name that is free."""
    first = results.edited / path.relative_to(results.root)
    numbered = (first.with_stem(f"{first.stem}.{number}") for number in itertools.count(2))
    place = next(each for each in itertools.chain([first], numbered) if not each.exists())
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, place)


def _scratch(path: Path) -> Path:
    """Always the same name, so that what a killed job left there does not stay."""
    return path.with_name(f".partial-{path.name}")


def _holds(path: Path, content: bytes | None) -> bool:
    return content is not None and path.is_file() and path.read_bytes() == content
