import gzip
import json
import threading
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

from drfold_lib.cli.library import app
from drfold_lib.errors import InputError
from drfold_lib.features.templates import fetching
from drfold_lib.features.templates.fetching import fetch_entries
from drfold_lib.features.templates.library import Library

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


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        archive, name = self.server, self.path.rsplit("/", 1)[-1]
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


class Archive(ThreadingHTTPServer):
    """wwPDB's layout on loopback. `faults` lists how a file's next requests go wrong."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/pub/pdb/"
        self.files, self.pauses = {}, []
        self.requests, self.faults = Counter(), defaultdict(list)

    def publish(self, sequences, dates):
        self.files["derived_data/pdb_seqres.txt.gz"] = gzip.compress(sequences.encode())
        self.files["holdings/released_structures_last_modified_dates.json.gz"] = gzip.compress(
            json.dumps(dates).encode()
        )


@pytest.fixture
def archive(shared, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Archive() as server:
        monkeypatch.setattr(fetching.time, "sleep", server.pauses.append)
        server.publish(SEQUENCES, dict.fromkeys(("100D", "101M", "1F1T", "1L2X"), REVISED))
        for path in ("f1/1f1t.cif.gz", "l2/1l2x.cif.gz"):
            content = (shared / "entries" / path[3:]).read_bytes()
            server.files[f"data/structures/divided/mmCIF/{path}"] = content
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def run_fetch(archive, out):
    return CliRunner().invoke(app, ["fetch", "-o", str(out), "--url", archive.url])


def test_fetch_builds_a_library_of_the_rna_entries(archive, tmp_path):
    assert run_fetch(archive, tmp_path).exit_code == 0
    assert Library.open(tmp_path).names.tolist() == ["1f1t_A", "1l2x_A"]
    assert not {"100d.cif.gz", "101m.cif.gz"} & archive.requests.keys()


def test_a_failed_entry_fails_alone_and_a_rerun_gets_only_it(archive, tmp_path):
    archive.faults["1f1t.cif.gz"] = [404]
    assert "1 entries failed" in str(run_fetch(archive, tmp_path).exception)
    assert Library.open(tmp_path).names.tolist() == ["1l2x_A"]
    assert run_fetch(archive, tmp_path).exit_code == 0
    assert (archive.requests["1f1t.cif.gz"], archive.requests["1l2x.cif.gz"]) == (2, 1)
    assert len(Library.open(tmp_path)) == 2


@pytest.mark.parametrize(
    ("fault", "pauses"),
    [(429, [7, 7]), (503, [7, 7]), ("cut", [1, 4]), ("empty", [1, 4]), ("flipped", [1, 4])],
)
def test_passing_faults_are_retried(archive, shared, tmp_path, fault, pauses):
    archive.faults["1l2x.cif.gz"] = [fault] * 2
    assert fetch_entries(archive.url, tmp_path).failed == {}
    assert archive.pauses == pauses
    expected = (shared / "entries" / "1l2x.cif.gz").read_bytes()
    assert (tmp_path / "1l2x.cif.gz").read_bytes() == expected


def test_a_download_that_stays_damaged_leaves_no_file(archive, tmp_path):
    archive.faults["1l2x.cif.gz"] = ["flipped"] * 5
    assert "checksum" in fetch_entries(archive.url, tmp_path).failed["1l2x"]
    assert [path.name for path in tmp_path.iterdir()] == ["1f1t.cif.gz"]


def test_revised_and_damaged_entries_are_downloaded_again(archive, tmp_path):
    assert fetch_entries(archive.url, tmp_path).downloaded == 2
    archive.publish(SEQUENCES, {"1F1T": REVISED, "1L2X": "2025-01-01"})
    assert fetch_entries(archive.url, tmp_path).downloaded == 1
    (tmp_path / "1f1t.cif.gz").write_bytes(b"damaged")
    assert fetch_entries(archive.url, tmp_path, verify=True).downloaded == 1
    assert (archive.requests["1f1t.cif.gz"], archive.requests["1l2x.cif.gz"]) == (2, 2)


def test_entries_can_be_named(archive, tmp_path):
    assert fetch_entries(archive.url, tmp_path, ["1L2X"]).entries == 1
    with pytest.raises(InputError, match="101m: no such RNA entry"):
        fetch_entries(archive.url, tmp_path, ["101m"])


def test_a_run_of_failures_ends_the_fetch(archive, tmp_path):
    entries = [f"2a{number:02}" for number in range(30)]
    sequences = "".join(f">{entry}_A mol:na length:8  RNA\nGGGGUUUU\n" for entry in entries)
    archive.publish(sequences, dict.fromkeys(entries, REVISED))
    with pytest.raises(InputError, match="10 entries in a row"):
        fetch_entries(archive.url, tmp_path)


def test_a_wrong_address_is_named(archive, tmp_path):
    with pytest.raises(InputError, match="elsewhere/derived_data.*404"):
        fetch_entries(archive.url + "elsewhere", tmp_path)
    with pytest.raises(InputError, match="not a web address"):
        fetch_entries("pub/pdb", tmp_path)
