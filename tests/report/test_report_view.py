"""The data of a target's view."""

import io
import json

import numpy as np
import pytest
from biotite.structure import rmsd, superimpose
from scipy.spatial.transform import Rotation

from drfold_lib.report.view import Reference, target_view
from drfold_lib.structure.model import Structure
from drfold_lib.structure.reading import read_structure


def points(view, molecule):
    return view["grid"] * np.cumsum(np.reshape(molecule["steps"], (-1, 3)), axis=0)


def test_the_model_is_only_moved_and_the_native_lies_on_it(study):
    study.add("a")
    folder = study.results.predictions / "a"
    view = target_view(folder, study.native)
    assert view["problems"] == []
    shown, published = points(view, view["models"][0]), study.first.coordinates[study.first.present]
    # A proper rotation must do, or the picture would be a mirror image.
    turn, _ = Rotation.align_vectors(shown - shown.mean(0), published - published.mean(0))
    assert turn.apply(published - published.mean(0)) == pytest.approx(shown, abs=0.03)
    assert view["models"][0]["plddt"] == list(study.confidence)
    resolved = np.r_[2:30, 34 : len(study.first)]
    assert view["native"]["inModel"] == list(resolved)
    kept = np.isin(np.nonzero(study.first.present)[0], resolved)
    assert points(view, view["native"]) == pytest.approx(shown[kept], abs=0.06)
    first, second = (read_structure(folder / f"model_{k}.pdb").atom("C3'") for k in (1, 2))
    expected = rmsd(first, superimpose(first, second)[0])
    assert view["models"][1]["rmsd"] == pytest.approx(expected, abs=1e-3)
    assert "O3'-P links" in str(view["models"][1]["checks"]["faults"])
    assert "O3'-P links" not in str(view["models"][0]["checks"]["faults"])


def test_a_reference_lies_on_a_variant_that_lacks_a_stretch(study):
    kept = np.r_[:31, 38 : len(study.first)]
    sequence = "".join(study.first.sequence[i] for i in kept)
    study.add("whole")
    study.add("cut", models=[Structure.from_chains((sequence,), study.first.coordinates[kept] + 9)])
    folder = study.results.predictions
    view = target_view(folder / "cut", None, Reference("whole", folder / "whole" / "model_1.pdb"))
    in_model = np.array(view["reference"]["inModel"])
    assert list(in_model[[0, 25, 45, -1]]) == [0, 25, 38, 68] and (in_model < 0).sum() == 7
    ends = points(view, view["reference"])[[0, -1]]
    assert ends == pytest.approx(points(view, view["models"][0])[[0, -1]], abs=0.2)


def test_a_long_rnas_expected_errors_are_means_over_blocks(study, monkeypatch):
    monkeypatch.setattr("drfold_lib.report.view._PAE_CELLS", 30)
    errors = np.random.default_rng(0).integers(30, size=(76, 76))
    pae = [{"predicted_aligned_error": errors.tolist(), "max_predicted_aligned_error": 30}]
    study.add("a", pae_json=json.dumps(pae).encode())
    shown = target_view(study.results.predictions / "a")["pae"]
    blocks = [slice(start, start + 3) for start in range(0, 76, 3)]
    means = np.array([[errors[rows, columns].mean() for columns in blocks] for rows in blocks])
    assert shown["unit"] * np.array(shown["rows"]) == pytest.approx(means, abs=0.251)


def test_an_unreadable_extra_is_named_and_the_rest_is_shown(study):
    small = io.BytesIO()
    np.save(small, np.zeros((3, 3)))
    study.add("a", contacts_npy=small.getvalue(), restraints_tsv=b"\xff")
    view = target_view(study.results.predictions / "a", study.native.with_name("gone.pdb"))
    named = [problem.split()[0] for problem in view["problems"]]
    assert named == ["restraints.tsv", "contacts.npy", "gone.pdb"] and len(view["models"]) == 3


def test_unreadable_models_are_named(study):
    study.add("a")
    (study.results.predictions / "a" / "model_2.pdb").write_text("")
    (problem,) = target_view(study.results.predictions / "a")["problems"]
    assert "model_2.pdb" in problem
