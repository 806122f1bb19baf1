"""The wwPDB archive's static files: where they are, what they list, and getting one whole."""

import datetime
import gzip
import json
import os
import shutil
import tempfile
import time
import urllib.request
import zlib
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple, Self
from urllib.error import HTTPError
from urllib.parse import urlsplit

from Bio.SeqIO.FastaIO import SimpleFastaParser

from drfold_lib import __version__
from drfold_lib.errors import InputError
from drfold_lib.features.templates.selection import ListedEntry
from drfold_lib.files import atomic_path
from drfold_lib.structure.ids import extended_id, short_id
from drfold_lib.structure.units import MIN_RESIDUES


class Layout(NamedTuple):
    sequences: str
    entry: str


#: The archive's layout from 21 July 2027, and the one before, which mirrors may keep.
_EXTENDED = Layout(
    "derived_data/pdb_seqres.fasta.gz",
    "data/entries/{middle}/{extended}/structures/{extended}.cif.gz",
)
_CLASSIC = Layout(
    "derived_data/pdb_seqres.txt.gz", "data/structures/divided/mmCIF/{middle}/{short}.cif.gz"
)
#: The first host lasts, and has the new layout from that day. Until then the second has it.
WWPDB = ("https://files.wwpdb.org/pub/wwpdb/pdb", "https://files-beta.wwpdb.org/pub/wwpdb/pdb")
_REVISIONS = "holdings/released_structures_last_modified_dates.json.gz"
#: Seconds to wait before each retry, unless the server asks for more.
PAUSES = (1.0, 4.0, 15.0, 60.0)
_LONGEST_PAUSE = 300
_TIMEOUT = 60
_FAULTS = (OSError, HTTPException, EOFError, zlib.error)


class NotServedError(InputError):
    """The server answers that it has no such file, so that asking again cannot help."""


@dataclass(frozen=True)
class Archive:
    url: str
    layout: Layout
    #: The entries that have RNA, by short id.
    entries: dict[str, ListedEntry]

    @classmethod
    def open(cls, url: str | None = None) -> Self:
        """Read the lists of wwPDB, or of the mirror at `url` in either layout."""
        if url is None:
            places = [(host, _EXTENDED) for host in WWPDB]
        elif urlsplit(url).scheme in ("http", "https"):
            places = [(url.rstrip("/"), layout) for layout in (_EXTENDED, _CLASSIC)]
        else:
            raise InputError(f"{url}: not a web address; give one that starts with https://")
        refusals = []
        with tempfile.TemporaryDirectory() as scratch:
            listing = Path(scratch, "listing.gz")
            for root, layout in places:
                try:
                    download(f"{root}/{layout.sequences}", listing)
                except NotServedError as error:
                    refusals.append(str(error))
                    continue
                entries = _dated(_rna_entries(listing), f"{root}/{_REVISIONS}", listing)
                if entries:
                    return cls(root, layout, entries)
                refusals.append(f"{root}: lists no RNA entry")
        raise InputError(f"{'; '.join(refusals)}; give --url the folder that holds `derived_data`")

    def address(self, entry: str) -> str:
        names = {"short": entry, "extended": extended_id(entry), "middle": entry[-3:-1]}
        return f"{self.url}/{self.layout.entry.format_map(names)}"


def _rna_entries(sequences: Path) -> dict[str, ListedEntry]:
    entries: dict[str, ListedEntry] = {}
    with gzip.open(sequences, "rt", encoding="latin-1") as lines:
        for title, sequence in SimpleFastaParser(lines):
            name = short_id(title.partition(" ")[0].rpartition("_")[0])
            entry = entries.get(name) or entries.setdefault(name, ListedEntry(name))
            if " mol:na " not in title:
                entry.amino_acids += len(sequence)
                continue
            entry.nucleotides += len(sequence)
            # The list does not tell RNA from DNA. A DNA without T is skipped when it is read.
            if len(sequence) >= MIN_RESIDUES // 2 and ("U" in sequence or "T" not in sequence):
                entry.rnas.add(sequence)
    # An id becomes a file's name.
    return {name: e for name, e in entries.items() if e.rnas and name.replace("_", "").isalnum()}


def _dated(entries: dict[str, ListedEntry], url: str, scratch: Path) -> dict[str, ListedEntry]:
    """Those that the list of revisions has, with their dates; all, if a mirror lacks that list."""
    try:
        download(url, scratch)
    except NotServedError:
        return entries
    try:
        listed = json.loads(gzip.decompress(scratch.read_bytes()))
        dates = {short_id(name): text for name, text in listed.items()}
        entries = {name: entry for name, entry in entries.items() if name in dates}
        for name, entry in entries.items():
            moment = datetime.datetime.fromisoformat(dates[name])
            entry.revised = int(moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp())
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{url}: not a list of dates ({error})") from error
    return entries


def download(url: str, path: Path) -> None:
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
                if not is_intact(scratch):
                    raise OSError("the download fails its checksum")
            return
        except _FAULTS as error:
            asked = _asked_pause(error) if isinstance(error, HTTPError) else 0
            if asked is None:
                raise NotServedError(f"{url}: {error}") from error
            if pause is None:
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


def is_intact(path: Path) -> bool:
    """Whether a gzip file has content, and the CRC-32 and length that its trailer states."""
    try:
        with gzip.open(path) as file:
            return file.seek(0, os.SEEK_END) > 0
    except _FAULTS:
        return False
