"""A local copy of RNA entries of the wwPDB archive."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rich.console import Console
from rich.progress import track

from drfold_lib.errors import InputError
from drfold_lib.features.templates.archive import Archive, download, is_intact
from drfold_lib.features.templates.selection import ListedEntry, worth_having
from drfold_lib.structure.ids import short_id

#: This many failed entries in a row mean that the server or the network is down.
_MAX_FAILED_RUN = 10


def wanted_entries(
    archive: Archive, folder: Path, only: Sequence[str] = (), everything: bool = False
) -> list[ListedEntry]:
    """`only` these ids, in either form; or else those worth having and those already there."""
    if only:
        names = dict.fromkeys(map(short_id, only))
        if unknown := [name for name in names if name not in archive.entries]:
            raise InputError(f"{', '.join(unknown)}: no such RNA entry in {archive.url}")
        return [archive.entries[name] for name in names]
    listed = archive.entries.values()
    chosen = {entry.id for entry in (listed if everything else worth_having(listed))}
    return [entry for entry in listed if entry.id in chosen or _path(folder, entry).is_file()]


def outdated(entries: list[ListedEntry], folder: Path, verify: bool = False) -> list[ListedEntry]:
    """Those that `folder` lacks or that were revised since; with `verify`, damaged ones too."""

    def is_current(entry: ListedEntry) -> bool:
        path = _path(folder, entry)
        fresh = path.is_file() and path.stat().st_mtime >= entry.revised
        return fresh and (not verify or is_intact(path))

    return [entry for entry in entries if not is_current(entry)]


def fetch_entries(
    archive: Archive, entries: list[ListedEntry], folder: Path, connections: int = 4
) -> dict[str, str]:
    """Download the entries into `folder`. Returns why each that failed did."""

    def fetch(entry: ListedEntry) -> None:
        download(archive.address(entry.id), _path(folder, entry))
        os.utime(_path(folder, entry), (entry.revised, entry.revised))

    run, failed = 0, {}
    pool = ThreadPoolExecutor(connections)
    try:
        jobs = {entry.id: pool.submit(fetch, entry) for entry in entries}
        for name in track(jobs, "Downloading", console=Console(stderr=True)) if jobs else ():
            try:
                jobs[name].result()
                run = 0
            except InputError as error:
                failed[name], run = str(error), run + 1
                if run == _MAX_FAILED_RUN:
                    raise InputError(
                        f"{error}; {run} entries in a row failed, so try later"
                    ) from error
    finally:
        pool.shutdown(cancel_futures=True)
    return failed


def _path(folder: Path, entry: ListedEntry) -> Path:
    return folder / f"{entry.id}.cif.gz"
