import datetime
import shutil

import numpy as np
import pytest
import torch

from drfold_lib.errors import InputError
from drfold_lib.structure.nucleotides import CAN_PAIR, decode
from drfold_lib.training.batches import Batches
from drfold_lib.training.clusters import cluster_sequences
from drfold_lib.training.dataset import Dataset
from drfold_lib.training.homologues import thread_families
from drfold_lib.training.options import Options
from drfold_lib.training.packing import PackOptions, pack, packed
from drfold_lib.training.variants import mutate


@pytest.fixture(scope="module")
def entries(shared):
    return pack(shared / "entries", PackOptions(mutants=2))


def test_every_awkward_entry_is_packed_once(entries):
    assert len(entries.entries) == 11
    assert [unit.entry for unit in entries.units].count("1b23") == 1
    ribozyme = next(unit for unit in entries.units if unit.entry == "1m5k")
    assert np.bincount(ribozyme.chain).tolist() == [21, 92]


def test_no_example_sees_its_own_entry_as_a_template(entries):
    pairs = [(e.unit, a.unit) for e in entries.examples for a in e.alignments]
    assert pairs
    assert all(entries.units[a].entry != entries.units[b].entry for a, b in pairs)


def test_the_file_keeps_everything(entries, tmp_path):
    entries.save(tmp_path / "set.npz")
    loaded = Dataset.load(tmp_path / "set.npz")
    for before, after in zip(entries.units, loaded.units, strict=True):
        np.testing.assert_allclose(
            after.beads, before.beads - np.nanmean(before.beads, (0, 1)), atol=0.011
        )
        np.testing.assert_array_equal(after.partners, before.partners)
    for before, after in zip(entries.examples, loaded.examples, strict=True):
        np.testing.assert_array_equal(after.source, before.source)
        np.testing.assert_array_equal(after.predicted.pairs, before.predicted.pairs)
        np.testing.assert_allclose(after.predicted.values, before.predicted.values, atol=0.006)
        assert [a.mapping.tolist() for a in after.alignments] == [
            a.mapping.tolist() for a in before.alignments
        ]


def test_the_cut_off_is_by_release_and_excludes_its_own_day(shared):
    options = PackOptions(datetime.date(1998, 12, 7), mutants=0, templates=False)
    assert pack(shared / "entries", options).entries == ["1a9n", "1hmh"]


def test_a_changed_folder_is_not_mistaken_for_the_packed_one(shared, tmp_path):
    options = PackOptions(mutants=0, templates=False)
    shutil.copy(shared / "entries/1l2x.cif.gz", tmp_path)
    (tmp_path / "broken.pdb").write_text("not a structure")
    written = packed(tmp_path, tmp_path / "set.npz", options, 1).stat().st_mtime_ns
    assert packed(tmp_path, tmp_path / "set.npz", options, 1).stat().st_mtime_ns == written
    shutil.copy(shared / "entries/1f1t.cif.gz", tmp_path)
    with pytest.raises(InputError, match="other files"):
        packed(tmp_path, tmp_path / "set.npz", options, 1)


def test_relatives_cluster_and_strangers_do_not():
    rng = np.random.default_rng(0)
    parents = rng.integers(4, size=(6, 80))
    children = np.where(
        rng.random(parents.shape) < 0.1, rng.integers(4, size=parents.shape), parents
    )
    labels = cluster_sequences([decode(row) for row in (*parents, *children[:, 3:])])
    assert len(set(labels)) == 6
    assert labels[:6].tolist() == labels[6:].tolist()


def test_mutants_keep_their_pairs(entries):
    for seed, unit in enumerate(entries.units):
        mutant = mutate(unit.letters, unit.partners, np.random.default_rng(seed))
        assert CAN_PAIR[mutant, mutant[unit.partners]][unit.partners >= 0].all()


def test_a_family_member_is_threaded_around_its_insertion(entries, tmp_path):
    index, trna = next((k, u) for k, u in enumerate(entries.units) if u.entry == "1b23")
    sequence = decode(trna.letters)
    rows = [sequence[:33] + gap + sequence[33:] for gap in ("..", "aa")]
    (tmp_path / "f.sto").write_text(f"# STOCKHOLM 1.0\none {rows[0]}\ntwo {rows[1]}\n//\n")
    (family,) = thread_families(tmp_path, entries.units, seed=0)
    longer = max(family, key=lambda member: len(member.letters))
    assert longer.unit == index
    assert longer.source[:33].tolist() == list(range(33))
    assert longer.source[33:35].tolist() == [-1, -1]
    assert longer.source[36:].tolist() == list(range(34, 74))


def test_batches_follow_from_seed_step_and_rank_and_respect_the_crop(entries):
    batches = Batches(entries, Options(crop=40, batch_pairs=4000))
    for step in range(20):
        batch = batches.training(step, rank=0)
        torch.testing.assert_close(batch, batches.training(step, rank=0))
        assert batch["mask"].sum(1).max() <= 40
        sample, i, j = batch["chosen"].T
        assert (batch["placed"][sample, i] * batch["placed"][sample, j]).all()
    assert not torch.equal(batches.training(0, 0)["nn"], batches.training(0, 1)["nn"])
