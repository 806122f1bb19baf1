import dataclasses

import gemmi
import modelcif.reader
import numpy as np
import pytest
from Bio.PDB import MMCIFParser, PDBParser
from Bio.PDB.MMCIF2Dict import MMCIF2Dict
from biotite.structure.io import load_structure
from openmm import app

from drfold_lib.errors import InputError
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_MASK, encode
from drfold_lib.structure.reading import read_structure
from drfold_lib.structure.writing import write_structure

CONFIDENCE = np.array([0.0, 12.5, 50, 99.99, 100, 7, 8, 9, 10, 11])


@pytest.fixture
def model():
    mask = ATOM_MASK[encode("ACGUGGCGGC")].copy()
    mask[0, :3] = False
    points = np.random.default_rng(0).uniform(-99, 99, (*mask.shape, 3)).round(3)
    built = Structure.from_chains(("ACGU", "GGC", "GGC"), np.where(mask[..., None], points, np.nan))
    return dataclasses.replace(
        built,
        numbers=np.array([-1, 0, 0, 7, 1, 2, 3, 1, 2, 3]),
        insertion_codes=np.array(list("  A       ")),
    )


@pytest.mark.parametrize("name", ["a.pdb", "a.cif", "A.PDB"])
def test_round_trip_and_same_bytes(model, tmp_path, name):
    paths = tmp_path / name, tmp_path / "new" / f"other{name}"
    for path in paths:
        write_structure(model, path, CONFIDENCE, 0.5)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    back = read_structure(paths[0])
    for field in dataclasses.fields(model):
        np.testing.assert_array_equal(getattr(back, field.name), getattr(model, field.name))


@pytest.mark.parametrize(
    ("name", "biopython", "openmm"),
    [("a.pdb", PDBParser(PERMISSIVE=False), app.PDBFile), ("a.cif", MMCIFParser(), app.PDBxFile)],
)
def test_other_programs_read_it(model, tmp_path, name, biopython, openmm):
    path = tmp_path / name
    write_structure(model, path, CONFIDENCE, 0.5)
    residues = list(biopython.get_structure("a", path).get_residues())
    assert [residue["C4'"].bfactor for residue in residues] == list(CONFIDENCE)
    atoms = load_structure(path)
    assert atoms.coord[atoms.atom_name == "C4'"] == pytest.approx(model.atom("C4'"), abs=1e-4)
    topology = openmm(str(path)).topology
    assert (topology.getNumChains(), topology.getNumAtoms()) == (3, model.present.sum())


def test_model_cif_lists_entities_and_confidence(model, tmp_path):
    write_structure(model, tmp_path / "a.cif", CONFIDENCE, 0.4321)
    tables = MMCIF2Dict(tmp_path / "a.cif")
    assert tables["_entity_poly.pdbx_strand_id"] == ["A", "B,C"]
    assert list(map(float, tables["_ma_qa_metric_local.metric_value"])) == list(CONFIDENCE)
    assert tables["_ma_qa_metric.type"] == ["pLDDT", "pLDDT", "pTM"]
    assert tables["_ma_qa_metric_global.metric_value"] == [f"{CONFIDENCE.mean():.2f}", "0.432"]
    write_structure(model, tmp_path / "a.cif")
    assert "_ma_qa_metric" not in (tmp_path / "a.cif").read_text()


def test_the_reference_reader_of_model_cif_finds_the_confidence(model, tmp_path):
    write_structure(model, tmp_path / "a.cif", CONFIDENCE, 0.4321)
    with (tmp_path / "a.cif").open() as file:
        (system,) = modelcif.reader.read(file)
    ((read,),) = system.model_groups
    assert len(list(read.get_atoms())) == model.present.sum()
    local = [metric for metric in read.qa_metrics if metric.mode == "local"]
    assert [metric.value for metric in local] == list(CONFIDENCE)
    assert [(m.residue.asym.id, m.residue.seq_id) for m in local[3:5]] == [("A", 4), ("B", 1)]
    assert [metric.value for metric in read.qa_metrics if metric.type == "pTM"] == [0.432]


def test_gemmi_and_biotite_find_the_confidence(model, tmp_path):
    write_structure(model, tmp_path / "a.cif", CONFIDENCE, 0.5)
    read = gemmi.read_structure(str(tmp_path / "a.cif"))
    assert [entity.polymer_type for entity in read.entities] == [gemmi.PolymerType.Rna] * 2
    assert [r[0].b_iso for chain in read[0] for r in chain] == pytest.approx(CONFIDENCE)
    atoms = load_structure(tmp_path / "a.cif", extra_fields=["b_factor"])
    assert atoms.b_factor[atoms.atom_name == "C4'"] == pytest.approx(CONFIDENCE)


def test_what_pdb_cannot_hold_is_refused_and_fits_mmcif(model, tmp_path):
    (tmp_path / "a.pdb").write_text("kept")
    for change in (
        {"coordinates": model.coordinates - 2000},
        {"chain_names": model.chain_names + "long"},
    ):
        changed = dataclasses.replace(model, **change)
        with pytest.raises(InputError, match="write a .cif"):
            write_structure(changed, tmp_path / "a.pdb")
        write_structure(changed, tmp_path / "a.cif")
        np.testing.assert_allclose(read_structure(tmp_path / "a.cif").beads, changed.beads)
    assert (tmp_path / "a.pdb").read_text() == "kept"


def test_blank_chain_gets_a_free_name(model, tmp_path):
    names = np.array([""] * 4 + ["A"] * 6)
    part = dataclasses.replace(model, chain_names=names).select(np.arange(7))
    write_structure(part, tmp_path / "a.cif")
    assert "".join(read_structure(tmp_path / "a.cif").chain_names) == "BBBBAAA"
