"""Files as programs really write them give the chains and atoms of the clean file."""

import gzip
import itertools
from dataclasses import replace

import gemmi
import numpy as np
import pytest

from drfold_lib.errors import InputError
from drfold_lib.structure import reading, records, residues
from drfold_lib.structure.nucleotides import ATOM_NAMES
from drfold_lib.structure.reading import read_entry, read_models, structure_files
from drfold_lib.structure.units import split_structure, trace
from drfold_lib.structure.writing import write_structure


def lines(structure, chain="A", first=1, segment="", names=None, record="ATOM", flag=" "):
    """One strand's records, written without drfold. `names` renames atoms and residues."""
    names = names or {}
    return "".join(
        f"{record:<6}    1 {names.get(atom, atom):>4}{flag}{names.get(letter, letter):>3} "
        f"{chain:1}{first + row:4}    {x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00      {segment}\n"
        for row, letter in enumerate(structure.sequence)
        for atom, (x, y, z) in zip(ATOM_NAMES, structure.coordinates[row], strict=True)
        if not np.isnan(x)
    )


def part(structure, start, stop):
    return structure.select(np.arange(start, stop))


def only(structure, *atoms):
    kept = np.isin(ATOM_NAMES, atoms or ATOM_NAMES)[:, None]
    return replace(structure, coordinates=np.where(kept, structure.coordinates, np.nan))


@pytest.fixture
def read(tmp_path):
    def read(text, reader=read_entry):
        (tmp_path / "a.pdb").write_text(text)
        return reader(tmp_path / "a.pdb")

    return read


@pytest.fixture
def hairpin(predicted):
    return predicted("hairpin")


def assert_same(found, clean):
    assert found.chains == clean.chains
    np.testing.assert_allclose(found.coordinates, clean.coordinates, atol=1e-3)


@pytest.mark.parametrize("atoms", [(), ("P", "C4'", "N1", "N9"), ("P",), ("C3'",)])
def test_every_way_to_part_two_strands_gives_two_chains(predicted, read, tmp_path, atoms):
    duplex = only(predicted("duplex"), *atoms)
    one, two = part(duplex, 0, 10), part(duplex, 10, 20)
    ways = itertools.product(("AB", "AA", "  "), ("", "TER\n", "END\n"), (1, 11), ("", "RNAB"))
    for names, between, first, segment in ways:
        text = lines(one, names[0]) + between + lines(two, names[1], first, segment)
        if between == "END\n" and names != "AB" and first == 1:
            continue  # That is how a trajectory's next frame starts.
        found = read(text).structure
        assert_same(found, duplex)
        (unit,) = split_structure(found) if atoms in [(), ("P", "C4'", "N1", "N9")] else [found]
        assert np.bincount(trace(unit).chain).tolist() == [10, 10]
        for name in ("b.pdb", "b.cif"):
            write_structure(found, tmp_path / name)
            assert_same(read_entry(tmp_path / name).structure, duplex)


def test_a_second_strand_of_one_name_gets_a_name_that_no_protein_has(predicted, read):
    duplex = predicted("duplex")
    protein = "ATOM      1  CA  GLY B   1       0.000   0.000  50.000\n"
    entry = read(lines(part(duplex, 0, 10)) + lines(part(duplex, 10, 20)) + protein)
    assert "".join(entry.structure.chain_names) == "A" * 10 + "C" * 10
    assert "C from A/G1 on" in entry.notes[0]


def test_an_mmcif_file_whose_numbering_restarts(predicted, tmp_path):
    duplex = predicted("duplex")
    write_structure(duplex, tmp_path / "a.cif")
    document = gemmi.cif.read(str(tmp_path / "a.cif"))
    for tag in ("auth_asym_id", "label_asym_id"):
        column = document[0].find_values(f"_atom_site.{tag}")
        for row in range(len(column)):
            column[row] = "A"
        document.write_file(str(tmp_path / "a.cif"))
        assert_same(read_entry(tmp_path / "a.cif").structure, duplex)


@pytest.mark.parametrize("missing", [1, 2, 6])
@pytest.mark.parametrize("atoms", [(), ("P", "C4'"), ("C4'",)])
def test_a_gap_is_found_without_its_numbers(hairpin, read, missing, atoms):
    hairpin = only(hairpin, *atoms)
    before, after = part(hairpin, 0, 2), part(hairpin, 2 + missing, 22)
    entry = read(lines(before) + lines(after, first=3))
    assert entry.structure.chains == (before.sequence, after.sequence)
    assert f"between A/G2 and A/{after.sequence[0]}3" in entry.notes[0]
    numbered = read(lines(before) + lines(after, first=3 + missing))
    assert len(numbered.structure.chains) == 1 and not numbered.notes


@pytest.mark.parametrize("seed", range(5))
def test_a_rough_model_is_one_chain(predicted, read, seed):
    trna = predicted("trna")
    noise = np.random.default_rng(seed).normal(0, 0.3 * (seed + 1), (len(trna), 1, 3))
    assert (
        len(read(lines(replace(trna, coordinates=trna.coordinates + noise))).structure.chains) == 1
    )


def test_a_bond_outranks_ter_segments_and_numbers(hairpin, read):
    text = lines(part(hairpin, 0, 9), first=9991) + "TER\n"
    assert_same(read(text + lines(part(hairpin, 9, 22), first=0, segment="B")).structure, hairpin)


def test_no_residue_is_lost_to_its_number_or_its_record(hairpin, read):
    each = [part(hairpin, row, row + 1) for row in range(22)]
    late = lines(each[5], first=6, names={hairpin.sequence[5]: "5MC"}, record="HETATM")
    for text in (
        "".join(map(lines, each)),
        lines(hairpin, record="HETATM"),
        lines(part(hairpin, 0, 5)) + lines(part(hairpin, 6, 22), first=7) + "TER\n" + late,
        lines(only(hairpin, *ATOM_NAMES[:12])) + lines(only(hairpin, *ATOM_NAMES[12:])),
        lines(hairpin, flag="A")
        + lines(replace(hairpin, coordinates=-hairpin.coordinates), flag="B"),
    ):
        entry = read(text)
        assert_same(entry.structure, hairpin)
        assert not entry.notes
    coarse = only(hairpin, "P", "C4'")
    assert_same(read(lines(coarse, names={"U": "PSU"}, record="HETATM")).structure, coarse)


def test_dna_and_ligands_are_left_out_by_name(hairpin, read):
    far = replace(hairpin, coordinates=hairpin.coordinates + 60)
    dna = only(part(far, 0, 2), *set(ATOM_NAMES) - {"O2'"})
    ligand = lines(part(far, 3, 4), first=23, names={"G": "GTP"}, record="HETATM")
    entry = read(lines(hairpin) + ligand + lines(dna, "B", names={"G": "DG"}))
    assert_same(entry.structure, hairpin)
    assert entry.notes[0].endswith("A/GTP23, B/DG1, B/DG2")


DIALECTS = {
    "gromacs": {"O2": "O", "OP1": "O1P", "OP2": "O2P"} | {x: f"R{x}" for x in "ACGU"},
    "charmm": dict(zip("ACGU", ("ADE", "CYT", "GUA", "URA"), strict=True)) | {"OP1": "O1P"},
    "stars": {name: name.replace("'", "*") for name in ATOM_NAMES} | {"O4'": "O1*"},
    "lower case": {name: name.lower() for name in ATOM_NAMES} | {x: f"r{x}" for x in "ACGU"},
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_force_fields_names(hairpin, read, dialect):
    assert_same(read(lines(hairpin, names=DIALECTS[dialect])).structure, hairpin)


@pytest.mark.parametrize(
    "frame",
    [
        "MODEL {}\n{}ENDMDL\n",
        "MODEL         {}\n{}ENDMDL\n",
        "MODEL        0\n{1}",
        "{1}TER\nEND\n",
    ],
)
def test_models_however_they_are_marked(hairpin, read, frame):
    states = [replace(hairpin, coordinates=hairpin.coordinates + shift) for shift in (0, 1, 2)]
    text = "".join(frame.format(number, lines(state)) for number, state in enumerate(states, 1))
    for found, state in zip(read(text, read_models), states, strict=True):
        assert_same(found, state)


@pytest.mark.parametrize("atoms", [(), ("P",), ("C3'",)])
def test_nanometres_are_refused(hairpin, read, atoms):
    with pytest.raises(InputError, match=r"a\.pdb.*in nm; multiply them by 10"):
        read(lines(only(replace(hairpin, coordinates=hairpin.coordinates / 10), *atoms)))


def test_a_coordinate_that_overflowed_its_columns_is_refused(hairpin, read):
    text = lines(hairpin)
    with pytest.raises(InputError, match=r"columns 31-54 of .*\*\*\*"):
        read(text[:30] + "*" * 8 + text[38:])


def test_limits(hairpin, read, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MAX_BYTES", 10**6)
    (tmp_path / "b.pdb.gz").write_bytes(gzip.compress(lines(hairpin).encode() * 40))
    with pytest.raises(InputError, match=r"b\.pdb\.gz: holds over 1 MB"):
        read_entry(tmp_path / "b.pdb.gz")
    monkeypatch.setattr(reading, "MAX_MODELS", 2)
    with pytest.raises(InputError, match="over 2 models"):
        read((lines(hairpin) + "ENDMDL\n") * 3, read_models)
    monkeypatch.setattr(residues, "MAX_NUCLEOTIDES", 21)
    with pytest.raises(InputError, match="over 21 nt"):
        read(lines(hairpin))


def test_a_folder_gives_linked_files_once_and_no_hidden_ones(tmp_path, caplog):
    for name in ("in/a.pdb", "in/._a.pdb", "in/.trash/b.pdb", "elsewhere/c.CIF.gz"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for link, target in {"more": "elsewhere", "loop": "in", "gone": "absent"}.items():
        (tmp_path / "in" / link).symlink_to(tmp_path / target)
    assert structure_files(tmp_path / "in") == [
        tmp_path / "in/a.pdb",
        tmp_path / "in/more/c.CIF.gz",
    ]
    assert "gone: it links to nothing" in caplog.text
