import datetime
import gzip

import numpy as np
import pytest
from Bio.PDB import PDBParser

from drfold_lib.errors import InputError
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.structure.reading import read_entry, read_structure
from drfold_lib.structure.writing import write_structure

# Resolved RNA residues of each chain, as the entries' own records list them.
CHAIN_LENGTHS = {
    "1l2x.cif.gz": [28],
    "1m5k.pdb.gz": [21, 92, 21, 92],
    "1kuq.cif.gz": [57],
    "1fir.pdb.gz": [76],
    "1hmh.cif.gz": [34, 34, 34],
    "1ffy.pdb.gz": [75],
    "1b23.cif.gz": [74],
    "2xdb.cif.gz": [36],
    "1a9n.cif.gz": [24, 24],
    "1e7k.pdb.gz": [17, 17],
}


@pytest.mark.parametrize("name", CHAIN_LENGTHS)
def test_awkward_entries_give_their_rna_alone(shared, name):
    structure = read_structure(shared / "entries" / name)
    assert [len(chain) for chain in structure.chains] == CHAIN_LENGTHS[name]
    assert set(structure.sequence) == set("ACGU")


@pytest.mark.parametrize("code", ["1a9n", "1b23", "2xdb"])
def test_pdb_and_mmcif_agree(shared, code):
    pdb, cif = (read_entry(shared / "entries" / f"{code}.{kind}.gz") for kind in ("pdb", "cif"))
    assert pdb.structure.sequence == cif.structure.sequence
    assert pdb.release_date == cif.release_date is not None
    np.testing.assert_allclose(pdb.structure.coordinates, cif.structure.coordinates)


def test_release_date_is_not_the_deposition(shared):
    assert read_entry(shared / "entries/2xdb.pdb.gz").release_date == datetime.date(2011, 1, 12)


def test_coordinates_match_biopython(shared):
    path = shared / "entries/1ffy.pdb.gz"
    with gzip.open(path, "rt") as file:
        chain = PDBParser(QUIET=True).get_structure("", file)[0]["T"]
    expected = [
        residue["C4'"].coord for residue in chain if "C4'" in residue and residue.id[0] == " "
    ]
    np.testing.assert_allclose(read_structure(path).atom("C4'"), expected, atol=1e-3)


def test_every_modified_base_hangs_from_its_bead(shared):
    structure = read_structure(shared / "entries/1b23.cif.gz")
    bond = np.linalg.norm(structure.beads[:, 2] - structure.atom("C1'"), axis=-1)
    # Pseudouridine's N1, if taken for its bead, would be 3.7 Å away.
    assert bond.max() < 2


def test_trna_stems_are_found_with_and_without_bases(shared):
    trna = read_structure(shared / "entries/1b23.cif.gz")
    for structure in (trna, trna.from_beads(trna.chains, trna.beads)):
        partners = canonical_partners(structure)
        assert partners[:7].tolist() == list(range(69, 62, -1))
        assert (partners[32:35] == -1).all()


@pytest.mark.parametrize("text", ["", "hello\n", "data_x\nloop_\n_a.b\n", "\0\1\2"])
def test_a_file_with_no_rna_is_named(tmp_path, text):
    (tmp_path / "bad.pdb").write_text(text)
    with pytest.raises(InputError, match="bad.pdb"):
        read_structure(tmp_path / "bad.pdb")


HEADERS = {
    "pdb": "TITLE     CRYSTAL FORM\nREVDAT   1   12-JAN-11 0XXX    0\n{}",
    "cif": "{}\n_struct.title CRYSTAL\n_pdbx_audit_revision_history.revision_date 2011-01-12\n",
}
SAVED_AS = {
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "latin-1": lambda data: data.replace(b"CRYSTAL", b"CRYST\xc5L"),
    "unpacked under its old name": lambda data: data,
    "packed": gzip.compress,
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("kind", HEADERS)
def test_the_way_a_file_was_saved_changes_nothing(predicted, tmp_path, kind, form):
    clean, name = tmp_path / f"clean.{kind}", f"saved.{kind}.gz"
    write_structure(predicted("duplex"), clean)
    clean.write_text(HEADERS[kind].replace("{}", clean.read_text()))
    assert read_entry(clean).release_date == datetime.date(2011, 1, 12)
    (tmp_path / name).write_bytes(SAVED_AS[form](clean.read_bytes()))
    found, expected = read_entry(tmp_path / name), read_entry(clean)
    assert found.release_date == expected.release_date
    np.testing.assert_array_equal(found.structure.coordinates, expected.structure.coordinates)


def test_byte_order_mark_does_not_hide_the_first_atom(tmp_path):
    line = "ATOM      1  P     G A   1       1.000   2.000   3.000  1.00  0.00           P\n"
    (tmp_path / "a.pdb").write_text(line, encoding="utf-8-sig")
    assert read_structure(tmp_path / "a.pdb").atom("P").tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("ATOM\n".encode("utf-16"), "UTF-16"),
        (gzip.compress(b"ATOM\n" * 99)[:-9], "ended before"),
        (b"data_x\nloop_\n_a.b\n_a.c\n1\n", "line 2: Wrong number of values"),
    ],
    ids=["utf-16", "cut short", "bad loop"],
)
def test_an_unreadable_file_names_the_cause(tmp_path, data, cause):
    (tmp_path / "bad.cif").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_structure(tmp_path / "bad.cif")
