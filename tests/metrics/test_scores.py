import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from drfold_lib.errors import InputError
from drfold_lib.metrics.distances import lddt_counts
from drfold_lib.metrics.hydrogens import with_hydrogens
from drfold_lib.metrics.ideal_geometry import ANGLES
from drfold_lib.metrics.pseudoknots import crossing_pairs
from drfold_lib.metrics.residues import residue_errors
from drfold_lib.metrics.scores import METRICS, MODEL_METRICS, score
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_INDEX
from drfold_lib.structure.pairs import canonical_partners


def test_a_moved_copy_is_perfect(trna):
    turn = Rotation.random(rng=np.random.default_rng(1)).as_matrix()
    found = score(replace(trna, coordinates=trna.coordinates @ turn + 30), trna)
    errors = ("rmsd", "rmsd_p", "rmsd_c3", "di", "mcq")
    for name in set(METRICS) - set(MODEL_METRICS):
        assert found[name] == pytest.approx(0 if name in errors else 1, abs=1e-6), name
    assert found["clashscore"] == pytest.approx(score(trna, None)["clashscore"], abs=2)


def test_a_mirror_image_keeps_distances_and_loses_handedness(trna):
    found = score(replace(trna, coordinates=-trna.coordinates), trna)
    assert (found["lddt"], found["handedness"], found["sound"]) == (1, 0, False)
    assert found["tm"] < 0.4


def test_undefined_scores_are_none(trna):
    coarse = score(Structure.from_beads(trna.chains, trna.beads), trna)
    for name in ("tm", "tm_aligned", "rmsd_c3", "inf_all", "di", "mcq", "clashscore", "bond_rmsd"):
        assert coarse[name] is None, name
    assert coarse["rmsd_p"] == pytest.approx(0, abs=1e-6)
    alone = score(trna, None)
    assert {name for name, value in alone.items() if value is not None} == set(MODEL_METRICS)


@pytest.mark.parametrize("seed", range(16))
def test_any_fragment_with_any_atoms_gives_finite_scores_or_none(trna, seed):
    rng = np.random.default_rng(seed)
    native = trna.select(np.arange(1 + seed % 8 + 20 * (seed > 11)))
    coordinates = native.coordinates + rng.normal(scale=seed % 3, size=native.coordinates.shape)
    coordinates[rng.random(coordinates.shape[:2]) < rng.choice([0, 0.1, 0.9, 1])] = np.nan
    model = replace(native, coordinates=coordinates)
    for pair in ((model, native), (native, model)):
        assert all(value is None or 0 <= value < np.inf for value in score(*pair).values())
        assert len(residue_errors(*pair)) == len(native)


def test_only_named_scores_are_returned(trna):
    assert list(score(trna, trna, ["rmsd", "tm"])) == ["rmsd", "tm"]
    with pytest.raises(InputError, match="no metric is named 'gdt'"):
        score(trna, trna, ["gdt"])


def test_lddt_equals_its_definition(trna):
    native = trna.select(np.arange(25))
    noise = np.random.default_rng(0).normal(size=native.coordinates.shape)
    model = native.coordinates + noise
    model[3] = np.nan
    residue = np.nonzero(native.present)[0][:, None]
    theirs, ours = pdist(native.coordinates[native.present]), pdist(model[native.present])
    errors = np.abs(ours - theirs)[(theirs <= 15) & (pdist(residue) > 0)]
    preserved, total = lddt_counts(model, native.coordinates)
    assert preserved.sum() / total.sum() == pytest.approx((errors[:, None] < [0.5, 1, 2, 4]).mean())


def test_crossing_pairs():
    # ((.[.)).].(.)
    partners = np.array([6, 5, -1, 8, -1, 1, 0, -1, 3, -1, 12, -1, 10])
    assert crossing_pairs(partners) == {(0, 6), (1, 5), (3, 8)}


def test_a_knot_with_one_stem_open_is_not_recovered(predicted):
    knot = predicted("knot")
    last = np.flatnonzero(canonical_partners(knot) >= 0)[-1]
    coordinates = knot.coordinates.copy()
    coordinates[last - 4 :] += 50
    opened = replace(knot, coordinates=coordinates)
    assert (canonical_partners(opened) >= 0).sum() >= 8
    assert score(knot, knot)["pseudoknot_recovery"] == 1
    assert score(opened, knot)["pseudoknot_recovery"] == 0


def test_residue_errors_point_at_the_moved_residue(trna):
    coordinates = trna.coordinates.copy()
    coordinates[30] += [12, 0, 0]
    model = replace(trna, coordinates=coordinates).select(np.arange(1, len(trna)))
    rows = residue_errors(model, trna)
    assert rows[0][3:] == (None,) * 4
    assert rows[30].distance == pytest.approx(12, abs=0.01)
    assert min(rows[1:], key=lambda row: row.lddt) == rows[30]


def test_a_crystal_has_ideal_geometry_and_a_stretched_one_does_not(entry):
    crystal = entry("1m5k.pdb.gz")
    found = score(crystal, None)
    assert found["bond_rmsd"] < 0.01
    assert found["angle_rmsd"] < 1.5
    stretched = score(replace(crystal, coordinates=1.1 * crystal.coordinates), None)
    assert stretched["bond_rmsd"] == pytest.approx(0.144, abs=0.005)
    assert stretched["angle_rmsd"] == pytest.approx(found["angle_rmsd"])


@pytest.mark.parametrize("letter", "ACGU")
def test_ideal_angles_round_a_flat_atom_make_a_full_turn(letter):
    for atom in ("N1", "C2", "C4", "C5", "C6", "N9"):
        angles = [value for atoms, value in ANGLES[letter].items() if atoms[1] == atom]
        assert len(angles) <= 1 or sum(angles) == pytest.approx(360, abs=0.25)


def test_each_nucleotide_gets_the_hydrogens_of_its_formula(trna):
    spheres = with_hydrogens(trna)
    expected = sum({"A": 11, "C": 11, "G": 11, "U": 10}[letter] for letter in trna.sequence)
    assert len(spheres.points) - trna.present.sum() == expected
    assert spheres.donates.sum() == sum({"A": 3, "C": 3, "G": 4, "U": 2}[x] for x in trna.sequence)


def test_one_overlap_is_one_clash():
    coordinates = np.full((2, len(ATOM_INDEX), 3), np.nan)
    far = 10.0 * np.arange(24).reshape(2, 12, 1) * [1, 0, 0] + np.arange(12)[:, None] ** 2
    scores = []
    for distance in (3.3, 3.1):
        coordinates[:, :12] = far
        coordinates[1, 0] = coordinates[0, 0] - [0, distance, 0]
        scores.append(score(Structure.from_chains(("NN",), coordinates), None)["clashscore"])
    # Phosphorus atoms touch at 3.6 Å. A residue has 12 heavy atoms and, with no base, 6 hydrogens.
    assert scores == [0, pytest.approx(1000 / 36)]


def test_scoring_loads_no_heavy_library():
    code = "import sys, drfold_lib.metrics.batch; print({'torch', 'openmm'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
