import datetime

import numpy as np
import pytest

from drfold_lib.errors import InputError
from drfold_lib.structure.nucleotides import CAN_PAIR, decode
from drfold_lib.training.clusters import cluster_sequences
from drfold_lib.training.dataset import Dataset
from drfold_lib.training.homologues import thread_families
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
    pairs = [(e.unit, a.unit) for e in entries.examples for a in e.templates]
    assert pairs
    assert all(entries.units[a].entry != entries.units[b].entry for a, b in pairs)


def test_the_file_keeps_everything(models, tmp_path):
    models.save(tmp_path / "set.npz")
    loaded = Dataset.load(tmp_path / "set.npz")
    for before, after in zip(models.units, loaded.units, strict=True):
        np.testing.assert_allclose(
            after.beads, before.beads - np.nanmean(before.beads, (0, 1)), atol=0.011
        )
        np.testing.assert_array_equal(after.partners, before.partners)
    for before, after in zip(models.examples, loaded.examples, strict=True):
        np.testing.assert_array_equal(after.source, before.source)
        np.testing.assert_array_equal(after.predicted.pairs, before.predicted.pairs)
        np.testing.assert_allclose(after.predicted.values, before.predicted.values, atol=0.006)
        assert [a.mapping.tolist() for a in after.templates] == [
            a.mapping.tolist() for a in before.templates
        ]


def test_the_cut_off_is_by_release_and_excludes_its_own_day(dated):
    day, quick = datetime.date(2021, 1, 1), {"mutants": 0, "templates": False}
    assert pack(dated, PackOptions(before=day, **quick)).entries == ["hairpin", "trna"]
    assert pack(dated, PackOptions(since=day, **quick)).entries == ["knot"]


def test_a_changed_folder_is_not_mistaken_for_the_packed_one(dated, tmp_path):
    options = PackOptions(mutants=0, templates=False)
    (dated / "broken.pdb").write_text("not a structure")
    written = packed(dated, tmp_path / "set.npz", options, 1).stat().st_mtime_ns
    assert packed(dated, tmp_path / "set.npz", options, 1).stat().st_mtime_ns == written
    (dated / "knot.cif").unlink()
    with pytest.raises(InputError, match="other files"):
        packed(dated, tmp_path / "set.npz", options, 1)


def test_relatives_cluster_and_strangers_do_not():
    rng = np.random.default_rng(0)
    parents = rng.integers(4, size=(6, 80))
    children = np.where(
        rng.random(parents.shape) < 0.1, rng.integers(4, size=parents.shape), parents
    )
    labels = cluster_sequences([decode(row) for row in (*parents, *children[:, 3:])])
    assert len(set(labels)) == 6
    assert labels[:6].tolist() == labels[6:].tolist()


def test_mutants_keep_their_pairs(models):
    for seed, unit in enumerate(models.units):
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
