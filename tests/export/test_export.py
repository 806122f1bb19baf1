import csv
from dataclasses import replace
from xml.etree import ElementTree

import biotite.structure as struc
import numpy as np
import pytest
from biotite.structure.io.pdb import PDBFile
from openmm import NonbondedForce, app, unit
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from drfold_lib.atoms.rebuild import rebuild
from drfold_lib.cli.main import app as drfold
from drfold_lib.folding.coarse import CoarseModel
from drfold_lib.pipeline.results.model import Model
from drfold_lib.structure.model import Structure
from drfold_lib.structure.writing import write_structure


@pytest.fixture(scope="module")
def models(predicted):
    """Two for each target; the second is the first, turned."""
    angles = np.linspace(0, 2 * np.pi, 36, endpoint=False)
    radius = np.tile([11.0, 11.0, 14.0], 12)
    circle = np.c_[radius * np.cos(angles), radius * np.sin(angles), np.tile([0, 1.5, 2.5], 12)]
    ring = rebuild(Structure.from_beads(("ACGU" * 3,), circle.reshape(12, 3, 3)), circular=True)
    turn = Rotation.from_euler("xy", [40, 100], degrees=True).as_matrix()
    firsts = {"hairpin": predicted("hairpin"), "duplex": predicted("duplex"), "ring": ring}
    return {
        name: [first, replace(first, coordinates=first.coordinates @ turn + 9)]
        for name, first in firsts.items()
    }


@pytest.fixture
def export(models, tmp_path):
    summary = "id\tstatus\tfolder\nbad\tfailed\tbad\n"
    for name, structures in models.items():
        folder = tmp_path / "out/predictions" / name
        for rank, each in enumerate(structures, start=1):
            write_structure(each, folder / f"model_{rank}.pdb", np.full(len(each), 70.0 + rank))
        (folder / "models.tsv").write_text("rank\ttemplates\n1\t1ehz_A,mine.pdb\n2\t\n")
        summary += f"{name.replace('ring', 'a, b')}\tok\t{name}\n"
    (tmp_path / "out/summary.tsv").write_text(summary)

    def run(form, *options, source="out"):
        folders = [str(tmp_path / source), "-o", str(tmp_path / "made")]
        return CliRunner().invoke(drfold, ["export", *folders, "--as", form, *options])

    return run


def test_amber14_takes_every_export_with_one_charge_for_each_link(export, models, tmp_path):
    assert "'bad' has no models" in export("md").stderr
    field = app.ForceField("amber14-all.xml")
    for name, (structure, _) in models.items():
        pdb = app.PDBFile(str(tmp_path / f"made/{name}.pdb"))
        # The forces are freed with their system.
        system = field.createSystem(pdb.topology)
        (charges,) = (force for force in system.getForces() if isinstance(force, NonbondedForce))
        total = sum(
            charges.getParticleParameters(k)[0] / unit.elementary_charge
            for k in range(charges.getNumParticles())
        )
        ends = 0 if name == "ring" else len(structure.chains)
        assert total == pytest.approx(ends - len(structure), abs=0.01)
        points = np.array(pdb.positions.value_in_unit(unit.angstrom))
        bonds = [np.linalg.norm(points[a.index] - points[b.index]) for a, b in pdb.topology.bonds()]
        assert min(bonds) > 0.9 and max(bonds) < 1.7


def test_an_ensemble_is_superposed(export, tmp_path):
    export("ensemble")
    stack = PDBFile.read(tmp_path / "made/duplex.pdb").get_structure()
    assert len(stack) == 2 and struc.rmsd(stack[0], stack[1]) < 0.01


def test_casp_records_come_in_their_order(export, tmp_path):
    export("casp", "--author", "1234-5678-9012")
    lines = (tmp_path / "made/duplex.ts").read_text().splitlines()
    records = [line for line in lines if not line.startswith(("ATOM", "METHOD"))]
    assert records[:3] == ["PFRMAT TS", "TARGET duplex", "AUTHOR 1234-5678-9012"]
    assert records[3:8] == ["MODEL  1", "PARENT 1ehz_A", "TER", "TER", "END"]
    assert records[8:] == ["MODEL  2", "PARENT N/A", "TER", "TER", "END"]
    assert lines[6][54:66].split() == ["1.00", "71.00"]


def test_the_kaggle_table_has_five_c1_for_each_residue(export, models, tmp_path):
    export("kaggle")
    header, *rows = csv.reader((tmp_path / "made/submission.csv").read_text().splitlines())
    assert header[:7] + header[-1:] == ["ID", "resname", "resid", "x_1", "y_1", "z_1", "x_2", "z_5"]
    assert rows[-1][:3] == ["a, b_12", "U", "12"]
    first, second = (each.atom("C1'") for each in models["hairpin"])
    written = np.array([row[3:] for row in rows[: len(first)]], dtype=float)
    np.testing.assert_allclose(written, np.c_[first, second, first, second, first], atol=2e-3)


def test_only_an_earlier_export_is_replaced(export, tmp_path):
    assert export("md").exit_code == export("ensemble").exit_code == 0
    (tmp_path / "made/hairpin.pdb").write_text("my crystal structure")
    assert "--overwrite" in str(export("md").exception)
    assert (tmp_path / "made/hairpin.pdb").read_text() == "my crystal structure"
    assert export("md", "--overwrite").exit_code == 0


def test_what_cannot_be_exported_is_named(export):
    assert "no summary.tsv" in str(export("md", source="absent").exception)
    assert "no model 3" in str(export("md", "--model", "3").exception)


def test_a_model_draws_itself_for_a_notebook(predicted):
    structure = predicted("duplex")
    lddt = np.where(structure.chain_index, 95.0, 40.0)
    coarse = CoarseModel(structure.beads, np.full(len(structure), -1), 0.0, 0.61, lddt, "e2e_0")
    page = ElementTree.fromstring(Model.of(structure, coarse, [])._repr_html_())
    colours = [line.get("stroke") for line in page[0]]
    assert colours.count("#0053d6") == 2 * len(structure.chains[1])
    assert "0.61" in page.find("p").text
    assert page.find("pre").text.startswith("&".join(structure.chains) + "\n(((")
