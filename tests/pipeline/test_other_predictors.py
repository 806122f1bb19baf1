"""Other predictors' files in, and DRfold's work folder out."""

from dataclasses import replace

import numpy as np
import pytest

from drfold_lib.errors import InputError
from drfold_lib.folding.other_predictors import read_distogram, read_external_models
from drfold_lib.folding.work_folder import read_frames, read_geometry
from drfold_lib.folding.work_folder_writing import work_folder_files
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction
from drfold_lib.structure.frames import IDEAL_BEADS
from drfold_lib.structure.geometry import BIN_COUNTS, DISTANCES
from drfold_lib.structure.model import Structure
from drfold_lib.structure.writing import write_structure

FIRST, SECOND = "GGCAGAUCUGAGCCUG", "ACUUCGGUAUGCCAAG"


def scattered(*shape):
    return (IDEAL_BEADS + np.random.default_rng(0).normal(0, 15, (*shape, 1, 3))).round(3)


@pytest.mark.parametrize(
    ("target", "model", "rows"),
    [
        ((FIRST,), (FIRST,), range(16)),
        ((FIRST,), (FIRST[2:-1],), [-1, -1, *range(13), -1]),
        ((FIRST, SECOND), (SECOND, FIRST), [*range(16, 32), *range(16)]),
        ((FIRST, SECOND), (FIRST + "AAAAA" + SECOND,), [*range(16), *range(21, 37)]),
        ((FIRST, FIRST), (FIRST, FIRST), range(32)),
        ((FIRST, FIRST), (FIRST,), [*range(16), *[-1] * 16]),
        ((FIRST[:5] + "N" + FIRST[6:],), (FIRST,), range(16)),
    ],
)
def test_a_model_is_laid_along_the_target_whatever_its_numbers(tmp_path, target, model, rows):
    beads = scattered(sum(map(len, model)))
    structure = Structure.from_beads(model, beads)
    write_structure(replace(structure, numbers=structure.numbers + 100), tmp_path / "peer.cif")
    (found,) = read_external_models([tmp_path / "peer.cif"], target)
    expected = np.r_[beads, np.full((1, 3, 3), np.nan)][list(rows)]
    np.testing.assert_allclose(found.beads, expected, atol=1e-3)


def test_a_model_of_another_rna_is_refused(tmp_path):
    write_structure(Structure.from_beads((SECOND,), scattered(16)), tmp_path / "peer.pdb")
    with pytest.raises(InputError, match="peer.pdb: its 16 nucleotides do not match"):
        read_external_models([tmp_path / "peer.pdb"], (FIRST,))


@pytest.mark.parametrize("scale", [0, 0.1, 10])
def test_a_model_that_is_not_in_angstroms_is_refused(tmp_path, scale):
    write_structure(Structure.from_beads((FIRST,), scale * scattered(16)), tmp_path / "peer.pdb")
    with pytest.raises(InputError, match="give coordinates in Å"):
        read_external_models([tmp_path / "peer.pdb"], (FIRST,))


def deepfold_maps(beads):
    """One-hot, as DeepFoldRNA bins them: index 0 beyond 40 Å, then 1 Å steps from 2 Å."""
    distance = np.linalg.norm(beads[:, None] - beads, axis=-1)
    index = np.where(distance >= 40, 0, np.maximum(distance - 1, 1).astype(int))
    maps = np.eye(39, dtype=np.float32)[index.transpose(2, 0, 1)]
    return distance, dict(zip(("dist_p", "dist_c4", "dist_n"), maps, strict=True))


def test_deepfoldrna_bins_hold_the_true_distances(tmp_path):
    distance, maps = deepfold_maps(scattered(30))
    np.savez_compressed(tmp_path / "r.npz", omega=np.zeros(3), **maps)
    found = read_distogram(tmp_path / "r.npz", 30)
    i, j = found.pairs.T
    assert len(i) == np.triu(distance.min(-1) < 40, 1).sum()
    for bead, values in enumerate((found.pp, found.cc, found.nn)):
        assert (values.argmax(1) == np.digitize(distance[i, j, bead], found.edges)).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda maps: {"dist_p": maps["dist_p"]}, "dist_c4"),
        (lambda maps: {name: values[1:, 1:] for name, values in maps.items()}, "has shape"),
        (lambda maps: maps | {"dist_n": maps["dist_n"] * 3}, "add up to 1"),
        (lambda maps: maps | {"dist_n": maps["dist_n"] * np.nan}, "not probabilities"),
        (lambda maps: maps | {"dist_n": np.array([{}])}, "allow_pickle"),
    ],
)
def test_a_bad_npz_is_refused(tmp_path, change, cause):
    np.savez(tmp_path / "r.npz", **change(deepfold_maps(scattered(5))[1]))
    with pytest.raises(InputError, match=f"r.npz: .*{cause}"):
        read_distogram(tmp_path / "r.npz", 5)


def test_the_work_folder_has_the_papers_bins_and_reads_back(tmp_path):
    pairs, beads = np.array([[0, 1], [1, 3]]), scattered(2, 4)
    maps = {name: np.eye(bins)[[5, bins - 2]] for name, bins in BIN_COUNTS.items()}
    geometry = GeometryPrediction(pairs=pairs, pairing=np.zeros(2), **maps)
    frames = [FramePrediction(member, np.ones((4, 4))) for member in beads]
    for name, content in work_folder_files("a", ("AC", "GU"), frames, [geometry]).items():
        (tmp_path / name).write_bytes(content)
    written = np.load(tmp_path / "geo.npy", allow_pickle=True).item()
    assert [values.shape[2] for values in written.values()] == [58, 46, 34, 37, 37, 37]
    for name, values in written.items():
        assert (values.sum(-1) == 1).all() and values[1, 0, 5] == values[0, 2, -1] == 1
        assert values[3, 1, -1 if name in DISTANCES else -2] == 1
    assert read_geometry(tmp_path, 4).pairs.tolist() == [[0, 1]]
    np.testing.assert_allclose([each.beads for each in read_frames(tmp_path, 4)], beads, atol=1e-4)
    assert (tmp_path / "seq.fasta").read_text() == ">a\nAC&GU\n"
