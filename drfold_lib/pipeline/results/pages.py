"""The report's file for each target, made again only when what it shows has changed.

One receipt lists them all, so that a target costs one file and no listing of the directory.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from drfold_lib.files import atomic_path
from drfold_lib.hashes import digest, file_digest
from drfold_lib.pipeline.planning.plan import Row
from drfold_lib.pipeline.results.documents import read_document, write_document
from drfold_lib.pipeline.results.folder import ResultFolder
from drfold_lib.pipeline.results.publishing import Publication, set_aside
from drfold_lib.pipeline.running.compiling import numba_cache
from drfold_lib.report import page


def report_folder(results: ResultFolder) -> Path:
    return results.root / "report"


class Pages:
    def __init__(self, results: ResultFolder) -> None:
        self._results = results
        self._directory = report_folder(results) / "targets"
        self._receipt = results.work / "pages.json"
        #: The key and size of each file of ours, by the target's folder.
        self._made: dict[str, list] = read_document(self._receipt)

    def are_current(self, rows: list[Row]) -> bool:
        """Whether these targets, and no others, have their files."""
        return len(rows) == len(self._made) and not self._due(rows)

    def withdraw(self, folders: Iterable[str]) -> None:
        if ours := [folder for folder in folders if folder in self._made]:
            for folder in ours:
                self._keep_if_edited(folder)
                self._path(folder).unlink(missing_ok=True)
                del self._made[folder]
            write_document(self._receipt, self._made)

    def publish(self, rows: list[Row]) -> dict[str, str]:
        """Bring the files up to date. Return why, for each folder that cannot have one."""
        due = self._due(rows)
        whole = {row.folder for row in rows} - {row.folder for row, *_ in due}
        self.withdraw(self._made.keys() - whole)
        if not due:
            return {}
        for scratch in self._directory.glob(".partial-" + "[0-9a-f]" * 32 + ".js"):
            scratch.unlink()
        # Claim the names before writing, so that a kill leaves no file of ours without an owner.
        free = [row.folder for row, *_ in due if not self._is_taken(row.folder)]
        self._made |= {folder: ["", 0] for folder in free}
        write_document(self._receipt, self._made)
        try:
            return {
                row.folder: why for row, other, key in due if (why := self._write(row, other, key))
            }
        finally:
            write_document(self._receipt, self._made)

    def _due(self, rows: list[Row]) -> list[tuple[Row, Row | None, str]]:
        """Each target whose file must be made, with its reference and its key."""
        by_id = {row.id: row for row in rows}
        pairs = (
            (row, by_id.get(row.reference) if row.reference != row.id else None) for row in rows
        )
        keyed = ((row, reference, self._key(row, reference)) for row, reference in pairs)
        return [
            (row, reference, key) for row, reference, key in keyed if not self._is_whole(row, key)
        ]

    def _write(self, row: Row, reference: Row | None, key: str) -> str:
        if row.native or reference:
            numba_cache(self._results.work / "cache" / "numba")
        from drfold_lib.report.view import Reference, target_view

        path, native = self._path(row.folder), Path(row.native) if row.native else None
        folder = self._results.predictions
        other = (
            Reference(reference.id, folder / reference.folder / "model_1.pdb")
            if reference
            else None
        )
        content = page.view_script(target_view(folder / row.folder, native, other))
        if row.folder not in self._made and not (path.is_file() and path.read_bytes() == content):
            return f"no view: report/targets/{path.name} was not made by drfold; move it"
        with atomic_path(path) as scratch:
            scratch.write_bytes(content)
        self._made[row.folder] = [key, len(content)]
        return ""

    def _path(self, folder: str) -> Path:
        return self._directory / f"{folder}.js"

    def _keep_if_edited(self, folder: str) -> None:
        key, size = self._made[folder]
        if key and _stamp(self._path(folder)).get("size", size) != size:
            set_aside(self._results, self._path(folder))

    def _is_taken(self, folder: str) -> bool:
        return self._path(folder).exists() or self._path(folder).is_symlink()

    def _is_whole(self, row: Row, key: str) -> bool:
        stamp = _stamp(f"{self._directory}/{row.folder}.js")
        return self._made.get(row.folder) == [key, stamp.get("size")]

    def _key(self, row: Row, reference: Row | None) -> str:
        kinds = ("models", "contacts")
        files = [Publication.of_target(self._results, kind, row.folder).hashes for kind in kinds]
        native = _stamp(row.native) if row.native else {}
        other = reference and (reference.id, reference.product_key)
        return digest(_code_version(), row.product_key, row.score_key, repr((files, native, other)))


def _stamp(path: str | Path) -> dict[str, int]:
    try:
        status = Path(path).stat()
    except OSError:
        return {}
    return {"size": status.st_size, "time": status.st_mtime_ns}


@cache
def _code_version() -> str:
    names = ("page.py", "view.py", "checks.py")
    return digest(*(file_digest(Path(page.__file__).with_name(name)) for name in names))
