import gzip
import json
import threading
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from typer.testing import CliRunner

from drfold_lib.cli.library import app
from drfold_lib.errors import InputError
from drfold_lib.features.templates import archive as wwpdb
from drfold_lib.features.templates.building import build_library
from drfold_lib.features.templates.fetching import fetch_entries
from drfold_lib.features.templates.library import Library
from drfold_lib.features.templates.selection import BUDGET, ListedEntry, worth_having
from drfold_lib.structure.ids import leading_id
from drfold_lib.structure.nucleotides import decode

SEQUENCES = """\
>100d_A mol:na length:10  DNA
CCTGCGCAGG
>101m_A mol:protein length:10  SELENOPROTEIN
MVLSUGEWQL
>1f1t_A mol:na length:12  APTAMER
GGAUCCCGACUG
>1l2x_A mol:na length:12  RNA PSEUDOKNOT
GGCGCGGCACCG
"""
REVISED = "2024-02-14T00:00:00+0000"
REVISIONS = "holdings/released_structures_last_modified_dates.json.gz"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        archive, name = self.server, self.path.rsplit("/", 1)[-1].removeprefix("pdb_0000")
        archive.requests[name] += 1
        body = archive.files.get(self.path.removeprefix("/pub/pdb/"))
        fault = archive.faults[name].pop(0) if archive.faults[name] else None
        if body is None or isinstance(fault, int):
            self.send_response(fault or 404)
            self.send_header("Retry-After", "7")
            self.end_headers()
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        damaged = {"cut": body[:500], "empty": b"", "flipped": body[:-6] + b"??" + body[-4:]}
        self.wfile.write(damaged.get(fault, body))

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    """One of wwPDB's two layouts, on loopback. `faults` has how a file's next requests go wrong."""

    def __init__(self, extended):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/pub/pdb/"
        self.extended, self.files, self.pauses = extended, {}, []
        self.requests, self.faults = Counter(), defaultdict(list)

    def publish(self, sequences, dates):
        if self.extended:
            sequences = sequences.replace(">", ">pdb_0000").replace("pdb_0000pdb_", "pdb_")
            dates = {f"PDB_{k.removeprefix('pdb_'):0>8}": v for k, v in dates.items()}
        name = f"derived_data/pdb_seqres.{'fasta' if self.extended else 'txt'}.gz"
        self.files[name] = gzip.compress(sequences.encode())
        self.files[REVISIONS] = gzip.compress(json.dumps(dates).encode())

    def release(self, entry, content):
        long, middle = f"pdb_{entry:0>8}", entry[-3:-1]
        new = f"data/entries/{middle}/{long}/structures/{long}.cif.gz"
        old = f"data/structures/divided/mmCIF/{middle}/{entry}.cif.gz"
        self.files[new if self.extended else old] = content


@pytest.fixture
def archive(entry_bytes, monkeypatch, request):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with StandIn(extended=getattr(request, "param", True)) as server:
        monkeypatch.setattr(wwpdb.time, "sleep", server.pauses.append)
        monkeypatch.setattr(wwpdb, "WWPDB", (server.url + "not/yet", server.url.rstrip("/")))
        server.publish(SEQUENCES, dict.fromkeys(("100D", "101M", "1F1T", "1L2X"), REVISED))
        server.release("1f1t", entry_bytes("hairpin", "2000-09-04"))
        server.release("1l2x", entry_bytes("knot"))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def fetch(*arguments):
    return CliRunner().invoke(app, ["fetch", *map(str, arguments)], catch_exceptions=False).output


@pytest.mark.parametrize("archive", [True, False], indirect=True)
def test_fetch_builds_a_library_of_the_rna_entries_in_either_layout(archive, tmp_path):
    assert "2 to download, about 0.1 MB" in fetch("-o", tmp_path, "--url", archive.url)
    assert Library.open(tmp_path).names.tolist() == ["1f1t_A", "1l2x_A"]
    assert not {"100d.cif.gz", "101m.cif.gz"} & archive.requests.keys()


def test_the_default_place_is_filled_from_the_host_that_answers(archive, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert "--no-library" in fetch()
    assert len(Library.open(tmp_path / "drfold" / "library")) == 2


def test_downloads_from_the_old_layout_stay_usable(archive, entry_bytes, tmp_path):
    for name in ("parsed", "wwpdb"):
        (tmp_path / name).mkdir()
    (tmp_path / "wwpdb" / "1l2x.cif.gz").write_bytes(entry_bytes("knot"))
    assert "2 entries, 1 downloaded" in fetch("-o", tmp_path)
    assert Library.open(tmp_path).names.tolist() == ["1f1t_A", "1l2x_A"]


def test_a_failed_entry_fails_alone_and_a_rerun_gets_only_it(archive, tmp_path):
    archive.faults["1f1t.cif.gz"] = [404]
    with pytest.raises(InputError, match="1 entries failed"):
        fetch("-o", tmp_path)
    assert Library.open(tmp_path).names.tolist() == ["1l2x_A"]
    fetch("-o", tmp_path)
    assert (archive.requests["1f1t.cif.gz"], archive.requests["1l2x.cif.gz"]) == (2, 1)
    assert len(Library.open(tmp_path)) == 2


@pytest.mark.parametrize(
    ("fault", "pauses"),
    [(429, [7, 7]), (503, [7, 7]), ("cut", [1, 4]), ("empty", [1, 4]), ("flipped", [1, 4])],
)
def test_passing_faults_are_retried(archive, entry_bytes, tmp_path, fault, pauses):
    archive.faults["1l2x.cif.gz"] = [fault] * 2
    fetch("-o", tmp_path)
    assert archive.pauses == pauses
    assert (tmp_path / "wwpdb" / "1l2x.cif.gz").read_bytes() == entry_bytes("knot")


def test_a_download_that_stays_damaged_leaves_no_file(archive, tmp_path):
    archive.faults["1l2x.cif.gz"] = ["flipped"] * 5
    listed = wwpdb.Archive.open()
    assert "checksum" in fetch_entries(listed, list(listed.entries.values()), tmp_path)["1l2x"]
    assert [path.name for path in tmp_path.iterdir()] == ["1f1t.cif.gz"]


def test_revised_and_damaged_entries_are_downloaded_again(archive, tmp_path):
    assert "2 downloaded" in fetch("-o", tmp_path)
    archive.publish(SEQUENCES, {"1F1T": REVISED, "1L2X": "2025-01-01"})
    assert "1 downloaded" in fetch("-o", tmp_path)
    (tmp_path / "wwpdb" / "1f1t.cif.gz").write_bytes(b"damaged")
    assert "1 downloaded" in fetch("-o", tmp_path, "--verify")
    assert (archive.requests["1f1t.cif.gz"], archive.requests["1l2x.cif.gz"]) == (2, 2)


def test_a_mirror_may_lack_the_list_of_revisions(archive, tmp_path):
    del archive.files[REVISIONS]
    assert "2 downloaded" in fetch("-o", tmp_path)
    assert "0 downloaded" in fetch("-o", tmp_path)


def test_entries_can_be_named_in_either_form(archive, entry_bytes, tmp_path):
    added = ">pdb_1000axyz_AA mol:na length:12  RNA\nGCGGAU\nUUAGCU\n"
    archive.publish(SEQUENCES + added, dict.fromkeys(("1F1T", "1L2X", "pdb_1000axyz"), REVISED))
    archive.release("1000axyz", entry_bytes("trna", "2027-08-04"))
    names = ("1L2X", "PDB_00001L2X", "pdb_1000axyz")
    assert "2 entries" in fetch("-o", tmp_path, *(f"--entry={name}" for name in names))
    assert Library.open(tmp_path).names.tolist() == ["1l2x_A", "pdb_1000axyz_A"]
    with pytest.raises(InputError, match="101m: no such RNA entry"):
        fetch("-o", tmp_path, "--entry", "101m")


def test_all_takes_what_the_default_leaves(archive, entry_bytes, tmp_path):
    entries = [f"{number}abc" for number in range(1, 8)]
    sequences = "".join(f">{entry}_A mol:na length:8  RNA\nGGGGUUUU\n" for entry in entries)
    archive.publish(sequences, dict.fromkeys(entries, REVISED) | {"3abc": "2001-01-01"})
    for entry in entries:
        archive.release(entry, entry_bytes("hairpin"))
    fetch("-o", tmp_path)
    assert sorted(path.name[0] for path in (tmp_path / "wwpdb").iterdir()) == list("137")
    assert "7 entries, 4 downloaded" in fetch("-o", tmp_path, "--all")


def test_fetch_leaves_a_library_of_the_users_own_structures(archive, entry_bytes, tmp_path):
    (tmp_path / "mine.cif.gz").write_bytes(entry_bytes("trna"))
    build_library(tmp_path, tmp_path / "lib")
    with pytest.raises(InputError, match="--replace"):
        fetch("-o", tmp_path / "lib")
    assert not archive.requests
    assert "2 templates" in fetch("-o", tmp_path / "lib", "--replace")


def test_a_run_of_failures_ends_the_fetch(archive, tmp_path):
    entries = [f"2a{number:02}" for number in range(30)]
    sequences = "".join(f">{entry}_A mol:na length:8  RNA\nGGGGUUUU\n" for entry in entries)
    archive.publish(sequences, dict.fromkeys(entries, REVISED))
    with pytest.raises(InputError, match="10 entries in a row"):
        fetch("-o", tmp_path, "--all")


def test_a_wrong_address_is_named(archive, tmp_path):
    with pytest.raises(InputError, match="elsewhere/derived_data.*404"):
        fetch("-o", tmp_path, "--url", archive.url + "elsewhere")
    with pytest.raises(InputError, match="not a web address"):
        fetch("-o", tmp_path, "--url", "pub/pdb")


def test_the_choice_keeps_to_its_budget_and_to_a_handful_of_unlike_ribosomes():
    rng = np.random.default_rng(0)

    def listed(kind, rnas, amino_acids):
        return [
            ListedEntry(f"pdb_{kind}{number:07}", {rna}, len(rna), amino_acids)
            for number, rna in enumerate(rnas)
        ]

    def sequences(count, length):
        return [decode(rng.integers(4, size=length)) for _ in range(count)]

    species = sequences(12, 1500)
    ribosomes = listed(1, [rna[k % 3 :] for rna in species for k in range(30)], 6000)
    free, bound = listed(2, sequences(2000, 60), 0), listed(3, sequences(4000, 10), 3000)
    chosen = worth_having(bound + free + ribosomes[::-1])
    assert 0.99 * BUDGET < sum(entry.size for entry in chosen) <= BUDGET < 1e9
    assert {entry.id for entry in free} < {entry.id for entry in chosen}
    assert [entry for entry in chosen if entry.is_ribosome] == ribosomes[:180:30]


@pytest.mark.parametrize("name", ["1L2X", "pdb1l2x.ent", "PDB_00001L2X_A", "1l2x-assembly1"])
def test_an_id_is_found_at_the_start_of_a_name(name):
    assert leading_id(name) == "1l2x"
