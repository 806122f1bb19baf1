"""A local copy of the RNA entries of the wwPDB archive, from its static files alone."""

import datetime
import gzip
import json
import os
import re
import shutil
import tempfile
import time
import urllib.request
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit

from rich.console import Console
from rich.progress import track

from drfold_lib import __version__
from drfold_lib.errors import InputError
from drfold_lib.files import atomic_path
from drfold_lib.structure.units import MIN_RESIDUES

_SEQUENCES = "derived_data/pdb_seqres.txt.gz"
_REVISIONS = "holdings/released_structures_last_modified_dates.json.gz"
_NUCLEIC_ACID = re.compile(r">([0-9A-Za-z]{4})_\S* mol:na ")
#: Seconds to wait before each retry, unless the server asks for more.
PAUSES = (1.0, 4.0, 15.0, 60.0)
_LONGEST_PAUSE = 300
_TIMEOUT = 60
#: This many failed entries in a row mean that the server or the network is down.
_MAX_FAILED_RUN = 10
_FAULTS = (OSError, HTTPException, EOFError, zlib.error)


@dataclass(frozen=True)
class FetchReport:
    entries: int
    downloaded: int
    #: Why each of these entries is missing or out of date.
    failed: dict[str, str]


def fetch_entries(
    archive: str,
    folder: Path,
    only: list[str] | None = None,
    connections: int = 4,
    verify: bool = False,
) -> FetchReport:
    """Download the RNA entries that `folder` lacks or that were revised since.

    With `verify`, the files already there are held against their checksums too.
    """
    if urlsplit(archive).scheme not in ("http", "https"):
        raise InputError(f"{archive}: not a web address; give one that starts with https://")
    archive = archive.rstrip("/")
    revisions = _rna_entries(archive)
    if only:
        wanted = [entry.strip().lower() for entry in only]
        if unknown := [entry for entry in wanted if entry not in revisions]:
            raise InputError(f"{', '.join(unknown)}: no such RNA entry in {archive}")
        revisions = {entry: revisions[entry] for entry in wanted}

    def update(entry: str) -> bool:
        path, revised = folder / f"{entry}.cif.gz", revisions[entry]
        if path.is_file() and path.stat().st_mtime >= revised and (not verify or _intact(path)):
            return False
        _download(f"{archive}/data/structures/divided/mmCIF/{entry[1:3]}/{path.name}", path)
        os.utime(path, (revised, revised))
        return True

    downloaded, run, failed = 0, 0, {}
    pool = ThreadPoolExecutor(connections)
    try:
        jobs = {entry: pool.submit(update, entry) for entry in revisions}
        for entry in track(jobs, "Downloading", console=Console(stderr=True), transient=True):
            try:
                if jobs[entry].result():
                    downloaded, run = downloaded + 1, 0
            except InputError as error:
                failed[entry], run = str(error), run + 1
                if run == _MAX_FAILED_RUN:
                    raise InputError(
                        f"{error}; {run} entries in a row failed, so try later"
                    ) from error
    finally:
        pool.shutdown(cancel_futures=True)
    return FetchReport(len(revisions), downloaded, failed)


def _rna_entries(archive: str) -> dict[str, float]:
    """When each entry with an RNA chain was last revised, in seconds since 1970."""
    with tempfile.TemporaryDirectory() as scratch:
        sequences, revisions = Path(scratch, "sequences.gz"), Path(scratch, "revisions.gz")
        _download(f"{archive}/{_SEQUENCES}", sequences)
        _download(f"{archive}/{_REVISIONS}", revisions)
        with gzip.open(sequences, "rt", encoding="latin-1") as lines:
            # The list does not tell RNA from DNA. A DNA without T is skipped when it is read.
            entries = {
                header[1].lower()
                for line in lines
                if (header := _NUCLEIC_ACID.match(line))
                and len(sequence := next(lines, "").strip()) >= MIN_RESIDUES // 2
                and ("U" in sequence or "T" not in sequence)
            }
        try:
            listed = json.loads(gzip.decompress(revisions.read_bytes()))
            dates = {entry.lower(): _timestamp(text) for entry, text in listed.items()}
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"{archive}/{_REVISIONS}: not a list of dates ({error})") from error
    if not (released := entries & dates.keys()):
        raise InputError(f"{archive}: lists no RNA entry; give the `pub/pdb` folder of a mirror")
    return {entry: dates[entry] for entry in sorted(released)}


def _timestamp(text: str) -> float:
    moment = datetime.datetime.fromisoformat(text)
    return int(moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp())


def _download(url: str, path: Path) -> None:
    """Write a gzip file at `path` only once it is whole."""
    request = urllib.request.Request(url, headers={"User-Agent": f"drfold/{__version__}"})
    for pause in (*PAUSES, None):
        try:
            with atomic_path(path) as scratch:
                with (
                    urllib.request.urlopen(request, timeout=_TIMEOUT) as response,
                    scratch.open("wb") as file,
                ):
                    shutil.copyfileobj(response, file)
                if not _intact(scratch):
                    raise OSError("the download fails its checksum")
            return
        except _FAULTS as error:
            asked = _asked_pause(error) if isinstance(error, HTTPError) else 0
            if pause is None or asked is None:
                raise InputError(f"{url}: {error}") from error
            time.sleep(max(pause, asked))


def _asked_pause(error: HTTPError) -> int | None:
    """Seconds that the server wants us to wait, or None if asking again cannot help."""
    error.close()
    passing = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.REQUEST_TIMEOUT)
    if error.code < HTTPStatus.INTERNAL_SERVER_ERROR and error.code not in passing:
        return None
    asked = error.headers.get("Retry-After", "")
    return min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else 0


def _intact(path: Path) -> bool:
    """Whether a gzip file has content, and the CRC-32 and length that its trailer states."""
    try:
        with gzip.open(path) as file:
            return file.seek(0, os.SEEK_END) > 0
    except _FAULTS:
        return False
