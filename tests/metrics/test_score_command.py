import csv
import gzip
import json
import shutil

import gemmi
import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from drfold_lib.cli.score import score
from drfold_lib.errors import InputError
from drfold_lib.metrics.scores import METRICS, MODEL_METRICS
from drfold_lib.structure.model import Structure
from drfold_lib.structure.writing import write_structure

app = typer.Typer()
app.command()(score)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def run_json(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


@pytest.fixture
def model(trna, tmp_path_factory):
    """The native with its last 19 residues moved away, as a chain of their own."""
    path = tmp_path_factory.mktemp("model") / "model.pdb"
    moved = trna.coordinates + 900 * (np.arange(76) >= 57)[:, None, None]
    write_structure(Structure.from_chains((trna.sequence[:57], trna.sequence[57:]), moved), path)
    return path


@pytest.fixture
def native(trna, tmp_path_factory):
    path = tmp_path_factory.mktemp("native") / "native.pdb"
    write_structure(trna, path)
    return path


def test_one_pair_is_one_object(model, native):
    found = run_json(model, native)
    assert list(found) == ["model", *METRICS]
    assert found["tm"] == pytest.approx(0.75, abs=1e-4)
    assert ["tm", "0.750"] in [line.split()[:2] for line in run(model, native).stdout.splitlines()]


def test_a_model_alone_gets_its_geometry(model):
    assert list(run_json(model)) == ["model", *MODEL_METRICS]


def test_old_names_other_numbers_and_gzip_change_nothing(model, native, tmp_path):
    structure = gemmi.read_structure(str(model))
    structure[0][0].name = "Z"
    for residue in structure[0][0]:
        residue.seqid.num -= 20
        for atom in residue:
            atom.name = {"OP1": "O1P", "OP2": "O2P"}.get(atom.name, atom.name.replace("'", "*"))
    old = tmp_path / "old.pdb.gz"
    old.write_bytes(gzip.compress(structure.make_pdb_string().encode()))
    assert run_json(old, native) == run_json(model, native) | {"model": str(old)}


@pytest.mark.parametrize("name", ["1b23", "2xdb", "1a9n"])
def test_an_entry_matches_itself_across_formats(shared, name):
    found = run_json(*(shared / "entries" / f"{name}.{kind}.gz" for kind in ("pdb", "cif")))
    assert [found[key] for key in ("tm", "rmsd", "inf_all")] == pytest.approx([1, 0, 1], abs=1e-6)


def test_a_bad_file_in_a_folder_fails_alone(model, native, predicted, tmp_path):
    good = tmp_path / 'a [red]\t"one".pdb'
    shutil.copy(model, good)
    (tmp_path / "b.pdb").write_text("nothing\n")
    write_structure(predicted("knot"), tmp_path / "c.pdb")
    (tmp_path / "._c.pdb").write_bytes(b"\0\5\26\7")
    result = run(tmp_path, native, "--tsv", "--metrics", "TM, rmsd")
    rows = list(csv.DictReader(result.stdout.splitlines(), delimiter="\t"))
    assert result.exit_code == 1
    assert (rows[0]["model"], rows[0]["error"]) == (str(good), "")
    assert [row["tm"] for row in rows] == ["0.7500", "", ""]
    assert "different molecules" in rows[2]["error"]
    assert len(result.stderr.splitlines()) == 2


def test_ensembles(model, native, tmp_path):
    ensemble = gemmi.read_structure(str(model))
    ensemble.add_model(gemmi.read_structure(str(native))[0])
    ensemble.renumber_models()
    path = tmp_path / "nmr.pdb"
    ensemble.write_pdb(str(path))
    assert run_json(path, native)["tm"] == pytest.approx(0.75, abs=1e-4)
    rows = run_json(path, path, "--ensembles")
    assert [(row["state"], row["native_state"]) for row in rows] == [(1, 1), (2, 2)]
    assert [row["tm"] for row in rows] == pytest.approx([1, 1])


def test_per_residue_rows_of_one_chain(model):
    rows = run_json(model, model, "--per-residue", "--chains", "B")
    assert len(rows) == 19
    assert {(row["chain"], row["model_chain"], row["lddt"]) for row in rows} == {("B", "B", 1)}


def test_a_note_says_what_was_not_compared_and_why_a_model_is_unsound(predicted, tmp_path):
    duplex = predicted("duplex")
    write_structure(duplex.select(np.arange(10)), tmp_path / "strand.pdb")
    duplex.coordinates[3, 1] = np.nan
    write_structure(duplex, tmp_path / "duplex.pdb")
    pair = tmp_path / "duplex.pdb", tmp_path / "strand.pdb"
    for text in (run_json(*pair)["note"], run(*pair).stdout, run(*pair, "--tsv").stdout):
        assert "10 of the model's 20 nt have no counterpart" in text and "A/U4 lacks OP1" in text


def test_bad_requests_name_their_cause(model, native, tmp_path):
    for arguments, cause in [
        ((model, native, "--json", "--tsv"), "give one"),
        ((model, native, "--chains", "Q"), "no RNA chain 'Q'"),
        ((model, "--per-residue"), "need a native"),
        ((model, tmp_path), "is a folder"),
        ((tmp_path, native), "holds no PDB or mmCIF"),
        ((tmp_path / "absent.pdb", native), "absent.pdb"),
    ]:
        with pytest.raises(InputError, match=cause):
            run(*arguments)
