import dataclasses
import itertools
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from drfold_lib.atoms.derive import derive_library, read_entries
from drfold_lib.atoms.fitting import superpose
from drfold_lib.atoms.library import load_library
from drfold_lib.atoms.rebuild import rebuild
from drfold_lib.atoms.relaxation import Relaxation
from drfold_lib.errors import InputError
from drfold_lib.metrics.ideal_geometry import BONDS
from drfold_lib.metrics.scores import score
from drfold_lib.metrics.soundness import soundness_faults
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.geometry import dihedral_angle
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_INDEX, ATOM_NAMES
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.structure.reading import read_structure

SIX_RING = ("N1", "C2", "N3", "C4", "C5", "C6")
RINGS = (SIX_RING, ("N9", "C8", "N7", "C5", "C4"), ("C1'", "C2'", "C3'", "C4'", "O4'"))


def moved(structure, coordinates):
    return dataclasses.replace(structure, coordinates=coordinates)


def keeping(structure, *names):
    kept = np.isin(ATOM_NAMES, names)[:, None]
    return moved(structure, np.where(kept, structure.coordinates, np.nan))


def threadings(model):
    """How many bonds pass through a ring of another residue."""
    bonds = [
        (row, model.atom(a)[row], model.atom(b.lstrip("+"))[row + b.startswith("+")])
        for row, letter in enumerate(model.sequence)
        for a, b in BONDS[letter]
        if b[0] != "+" or np.r_[model.linked, False][row]
    ]
    rows, starts, ends = map(np.array, zip(*bonds, strict=True))
    count = 0
    for names in RINGS:
        for row, ring in enumerate(model.coordinates[:, [ATOM_INDEX[name] for name in names]]):
            if np.isfinite(ring).all():
                centre = ring.mean(0)
                normal = np.linalg.svd(ring - centre)[2][2]
                above, below = (starts - centre) @ normal, (ends - centre) @ normal
                cross = (above * below < 0) & (rows != row)
                share = (above[cross] / (above - below)[cross])[:, None]
                hits = starts[cross] + share * (ends - starts)[cross]
                count += (np.linalg.norm(hits - centre, axis=-1) < 1.2).sum()
    return count


def assert_clean(model):
    assert soundness_faults(model) == []
    geometry = score(model, None, ["bond_rmsd", "angle_rmsd"])
    assert geometry["bond_rmsd"] < 0.02 and geometry["angle_rmsd"] < 3
    assert threadings(model) == 0


def test_helix_is_paired_a_form(helix):
    assert_clean(helix)
    assert list(canonical_partners(helix)) == list(range(12))[::-1]
    delta = np.degrees(dihedral_angle(*map(helix.atom, ("C5'", "C4'", "C3'", "O3'"))))
    assert delta == pytest.approx(82, abs=10)
    assert np.linalg.norm(helix.atom("N1")[0] - helix.atom("N3")[11]) == pytest.approx(2.9, abs=0.2)


@pytest.mark.parametrize(("noise", "lddt", "inf_wc"), [(0.0, 0.88, 0.9), (0.7, 0.75, 0.8)])
def test_native_comes_back_from_its_beads(shared, noise, lddt, inf_wc):
    pseudoknot = read_structure(shared / "entries" / "1l2x.cif.gz").select(np.arange(1, 28))
    beads = pseudoknot.beads + np.random.default_rng(0).normal(0, noise, (len(pseudoknot), 3, 3))
    model = rebuild(Structure.from_beads(pseudoknot.chains, Frames.from_beads(beads).beads))
    assert_clean(model)
    scores = score(model, pseudoknot, ["lddt", "inf_wc"])
    assert scores["lddt"] > lddt and scores["inf_wc"] > inf_wc


@pytest.mark.parametrize("seed", range(4))
def test_given_pairs_close_however_their_residues_are_turned(pseudoknot, seed):
    partners, beads = canonical_partners(pseudoknot), pseudoknot.beads
    random = np.random.default_rng(seed)
    turns = Rotation.from_rotvec(random.normal(0, 0.5, (len(beads), 3))).as_matrix()
    sugars = beads[:, 1:2]
    beads = (beads - sugars) @ turns + random.normal(sugars, 0.7)
    model = rebuild(Structure.from_beads(pseudoknot.chains, beads), partners)
    assert_clean(model)
    paired = partners >= 0
    assert paired.sum() >= 14 and (canonical_partners(model)[paired] == partners[paired]).all()


def test_complete_model_barely_moves(pseudoknot):
    assert score(rebuild(pseudoknot), pseudoknot, ["rmsd"])["rmsd"] < 0.3


@pytest.mark.parametrize("names", [("P",), ("C4'",), ("C3'",), ("P", "C1'"), ATOM_NAMES[:12]])
def test_any_trace_is_enough(helix, names):
    model = rebuild(keeping(helix, *names))
    assert_clean(model)
    assert score(model, helix, ["rmsd"])["rmsd"] < 1.0


@pytest.mark.parametrize("name", ["1b23.pdb.gz", "1hmh.cif.gz", "1e7k.pdb.gz", "2xdb.cif.gz"])
def test_entries_keep_their_numbering_and_gaps(shared, name):
    native = read_structure(shared / "entries" / name)
    model = rebuild(native)
    assert soundness_faults(model) == []
    assert (model.numbers == native.numbers).all() and (model.linked == native.linked).all()
    assert score(model, native, ["rmsd_c3"])["rmsd_c3"] < 0.5


@pytest.mark.parametrize("seed", range(6))
def test_noisy_shrunken_crossing_helices_become_sound(duplex, seed):
    random = np.random.default_rng(seed)
    coarse, partners = duplex("GGACUGCAUC", "GAUGCAGUCC")
    beads = coarse.beads - coarse.beads.mean((0, 1))
    other = beads @ Rotation.random(rng=random).as_matrix()
    beads = random.uniform(0.6, 1.2) * np.r_[beads, other] + random.normal(0, 1.5, (40, 3, 3))
    tangle = Structure.from_beads(coarse.chains * 2, Frames.from_beads(beads).beads)
    assert_clean(rebuild(tangle, np.r_[partners, partners + 20], seed))


def test_strand_is_drawn_out_of_a_ring(helix):
    pair = helix.coordinates[[0, 2]].copy()
    ring = pair[0, [ATOM_INDEX[name] for name in SIX_RING]]
    ends = pair[1, [ATOM_INDEX["O5'"], ATOM_INDEX["C5'"]]]
    normal = np.linalg.svd(ring - ring.mean(0))[2][2]
    turn = Rotation.align_vectors([normal], [ends[1] - ends[0]])[0].as_matrix()
    pair[1] = (pair[1] - ends.mean(0)) @ turn.T + ring.mean(0)
    threaded = Structure.from_chains(("G", "C"), pair)
    assert threadings(threaded) > 0
    assert_clean(rebuild(threaded))


def test_mirror_image_gets_the_right_chirality(helix):
    assert_clean(rebuild(moved(helix, -helix.coordinates)))


def test_broken_link_is_closed(duplex):
    coarse, _ = duplex("GGACUGCAUC", "GAUGCAGUCC")
    beads = coarse.beads[:10] + 25.0 * (np.arange(10) > 4)[:, None, None]
    assert_clean(rebuild(Structure.from_beads(coarse.chains[:1], beads)))


def test_exchanged_phosphate_oxygens_change_nothing(helix):
    coordinates, inner = helix.coordinates.copy(), np.r_[False, helix.linked]
    coordinates[inner, 1:3] = coordinates[inner, 2:0:-1]
    np.testing.assert_array_equal(
        rebuild(moved(helix, coordinates)).coordinates, rebuild(helix).coordinates
    )


def test_unknown_residues_become_the_complement_or_u(duplex):
    coarse, partners = duplex("NNCUGN", "GCAGNC")
    partners[[5, 6]] = -1
    model = rebuild(coarse, partners)
    assert model.chains == ("GUCUGU", "GCAGAC")
    assert_clean(model)


@pytest.mark.parametrize("length", [1, 2, 3])
def test_tiny_chains(helix, length):
    assert_clean(rebuild(Structure.from_beads((helix.sequence[:length],), helix.beads[:length])))


def test_same_seed_gives_the_same_model(duplex):
    coarse, partners = duplex("GGACUGCAUC", "GAUGCAGUCC")
    crushed = Structure.from_beads(coarse.chains, coarse.beads * [1, 0.2, 0.5])
    first, second = (rebuild(crushed, partners, seed=3).coordinates for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_impossible_input_is_refused(duplex):
    coarse, partners = duplex("GACUGC", "GCAGUC")
    absent = coarse.coordinates.copy()
    absent[3] = np.nan
    for structure, given, message in [
        (coarse, partners[:-1], "each of the 12"),
        (coarse, np.roll(np.arange(12), 1), "not mutual"),
        (moved(coarse, coarse.coordinates * 0), None, "on top of each other"),
        (moved(coarse, absent), None, "residue 4 has no"),
    ]:
        with pytest.raises(InputError, match=message):
            rebuild(structure, given)


@pytest.mark.parametrize(("module", "unneeded"), [("rebuild", "openmm"), ("minimise", "numba")])
def test_each_stage_imports_only_its_own_library(module, unneeded):
    code = f"import sys, drfold_lib.atoms.{module}; sys.exit('{unneeded}' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_library_from_other_structures_has_the_same_geometry(shared, tmp_path):
    with tarfile.open(shared / "structures" / "later.tar.xz") as archive:
        for member in itertools.islice((m for m in archive if m.isfile()), 220):
            (tmp_path / Path(member.name).name).write_bytes(archive.extractfile(member).read())
    derive_library(read_entries(tmp_path)).save(tmp_path / "shapes.npz")
    derived, shipped = load_library(tmp_path / "shapes.npz"), load_library()
    for name in ("bases", "sugars", "phosphate", "hinges"):
        ours, theirs = getattr(derived, name), getattr(shipped, name)
        assert np.nanmax(np.abs(superpose(ours, theirs) - theirs)) < 0.1


def test_mending_moves_only_what_is_near_the_trouble(predicted, monkeypatch):
    runs, run = [], Relaxation.run

    def recorded(relaxation, x, stages, moving=None):
        runs.append((x, run(relaxation, x, stages, moving), moving))
        return runs[-1][1]

    monkeypatch.setattr(Relaxation, "run", recorded)
    trna = predicted("trna")
    monkeypatch.setattr(Relaxation, "strained", lambda *given: np.arange(76) == 75)
    assert soundness_faults(rebuild(trna)) == []
    before, after, moving = runs[1]
    moved = np.bincount(np.nonzero(trna.present)[0], (before != after).any(1)) > 0
    assert moving[75] and moving.sum() < 38 and (moved == moving).all()
