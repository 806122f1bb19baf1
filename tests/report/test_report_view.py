"""The data of a target's view."""

import io

import numpy as np
import pytest
from biotite.structure import rmsd, superimpose
from scipy.spatial.transform import Rotation

from drfold_lib.report.view import target_view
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
