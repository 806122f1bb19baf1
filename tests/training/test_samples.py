import numpy as np
import pytest
import torch

from drfold_lib.errors import InputError
from drfold_lib.networks.presets import PRESETS
from drfold_lib.structure.frames import C4, N, P
from drfold_lib.structure.nucleotides import CAN_PAIR, decode
from drfold_lib.training.batches import Batches
from drfold_lib.training.chimeras import Molecule, cuts, graft
from drfold_lib.training.labels import UNLABELLED
from drfold_lib.training.options import Options
from drfold_lib.training.packing import pack_pairings
from drfold_lib.training.samples import NO_PAIRS
from drfold_lib.training.trainer import step_plan

KNOT, KNOT_PAIRS = "GGCGCGGCACCGUCCGCGGAACAAACGG", "..(((((..[[[.)))))........]]]"[:25] + "]]]"


def test_batches_follow_from_seed_step_and_rank_and_respect_the_crop(models):
    batches = Batches(models, Options(crop=40, batch_pairs=4000))
    for step in range(20):
        batch = batches.training(step, rank=0)
        torch.testing.assert_close(batch, batches.training(step, rank=0))
        assert batch["mask"].sum(1).max() <= 40
        sample, i, j = batch["chosen"][batch["nn"] != UNLABELLED].T
        assert (batch["placed"][sample, i] * batch["placed"][sample, j]).all()
    assert not torch.equal(batches.training(0, 0)["nn"], batches.training(0, 1)["nn"])


def test_the_steps_with_frames_are_not_those_with_one_kind_of_batch(models):
    options = Options(frames_rate=0.3, batch_pairs=1, chimera_rate=0)
    batches, sides = Batches(models, options), {True: set(), False: set()}
    for step in range(120):
        _, with_frames = step_plan(options, PRESETS["compact"], step)
        sides[with_frames].add(batches.training(step, 0)["mask"].shape[1])
    assert len(sides[True]) > 1
    assert sides[True] == sides[False]


def test_a_chimera_is_one_unbroken_rna_with_its_pairs_in_place(models):
    units = {unit.entry: unit for unit in models.units}
    host, donor = (Molecule(units[name], NO_PAIRS) for name in ("trna", "hairpin"))
    made = [graft(host, at, donor, cut) for at in cuts(host.unit) for cut in cuts(donor.unit)]
    chimeras = [each.unit for each in made if each]
    assert len({len(unit.letters) for unit in chimeras}) > 2
    for unit in chimeras:
        paired = np.flatnonzero(unit.partners >= 0)
        mates = unit.partners[paired]
        assert (unit.partners[mates] == paired).all()
        assert CAN_PAIR[unit.letters[paired], unit.letters[mates]].all()
        across = np.linalg.norm(unit.beads[paired, N] - unit.beads[mates, N], axis=1)
        np.testing.assert_allclose(across, 8.9, atol=1)
        assert np.linalg.norm(unit.beads[:-1, C4] - unit.beads[1:, P], axis=1).max() < 5.5


def test_a_pseudoknot_is_not_cut_apart(models):
    (knot,) = (unit for unit in models.units if unit.entry == "knot")
    for i, j in cuts(knot):
        inside = knot.partners[i : j + 1]
        assert ((inside < 0) | ((i <= inside) & (inside <= j))).all()


def test_a_table_and_an_alignment_give_the_same_pairs(tmp_path):
    (tmp_path / "t.tsv").write_text(f"sequence\tstructure\n{KNOT}\t{KNOT_PAIRS}\n")
    marks = KNOT_PAIRS.translate(str.maketrans("()[]", "<>Aa"))
    (tmp_path / "f.sto").write_text(
        f"# STOCKHOLM 1.0\none {KNOT[:8]}--{KNOT[8:].lower()}\n"
        f"#=GC SS_cons {marks[:8]}..{marks[8:]}\n//\n"
    )
    for name in ("t.tsv", "f.sto"):
        (unit,) = pack_pairings(tmp_path / name).units
        assert decode(unit.letters) == KNOT
        assert unit.partners[[2, 6, 9, 11, 12]].tolist() == [17, 13, 27, 25, -1]


def test_a_table_without_structures_is_refused(tmp_path):
    (tmp_path / "t.tsv").write_text(f"sequence\n{KNOT}\n")
    with pytest.raises(InputError, match="columns sequence and structure"):
        pack_pairings(tmp_path / "t.tsv")


def test_known_pairs_teach_no_shape(models, tmp_path):
    sequence, marks = "GGGGGGGGAAAACCCCCCCC", "((((((((....))))))))"
    (tmp_path / "t.tsv").write_text(f"sequence\tstructure\n{sequence}\t{marks}\n")
    data = models + pack_pairings(tmp_path / "t.tsv")
    batch = Batches(data, Options(crop=24, pairing_rate=1, batch_pairs=5000)).training(0, 0)
    assert not batch["placed"].any()
    assert (batch["nn"] == UNLABELLED).all()
    assert ((batch["partner_step"] != 0).sum(1) == 16).all()
