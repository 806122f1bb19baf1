import numpy as np
import pytest

from drfold_lib.errors import InputError
from drfold_lib.features.inputs import target_inputs
from drfold_lib.metrics.contacts import classify, contact_pairs
from drfold_lib.networks.contacts import predict_contacts
from drfold_lib.structure.nucleotides import decode
from drfold_lib.structure.writing import write_structure
from drfold_lib.training.aligned_examples import with_family
from drfold_lib.training.dataset import Dataset
from drfold_lib.training.evolution import simulated_alignment
from drfold_lib.training.examples import family_examples
from drfold_lib.training.homologues import Homologue
from drfold_lib.training.labels import contact_labels
from drfold_lib.training.options import Options
from drfold_lib.training.packing import PackOptions, pack
from drfold_lib.training.trainer import train
from drfold_lib.training.units import split_units
from drfold_lib.training.variants import mutate


@pytest.fixture(scope="module")
def aptamer(predicted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("aptamer")
    write_structure(predicted("trna"), folder / "trna.pdb")
    return pack(folder, PackOptions(mutants=4, templates=False, contacts=True))


def test_labels_keep_their_places_around_a_gap_and_a_missing_base(predicted):
    whole = predicted("trna")
    expected = np.eye(len(whole), dtype=int)
    i, j = contact_pairs(whole).T
    expected[i, j] = expected[j, i] = 1
    expected[[5, 6, 20]] = expected[:, [5, 6, 20]] = -1
    whole.coordinates[20, 12:] = np.nan
    (unit,) = split_units("x", whole.select(np.delete(np.arange(len(whole)), [5, 6])), True)
    np.testing.assert_array_equal(contact_labels(unit, np.arange(len(whole))), expected)
    assert contact_labels(unit, np.array([0, -1])).tolist() == [[1, -1], [-1, -1]]


def with_real_alignments(unit):
    rng, own = np.random.default_rng(0), np.arange(len(unit.letters))
    rows = np.array([mutate(unit.letters, unit.partners, rng) for _ in range(300)], np.uint8)
    family = [Homologue(0, own, unit.letters, rows, own)] * 12
    return with_family(family_examples(family), family, seed=0)


def test_the_file_keeps_contacts_and_alignments(aptamer, tmp_path):
    aptamer = Dataset(aptamer.units, with_real_alignments(aptamer.units[0]))
    aptamer.save(tmp_path / "set.npz")
    loaded = Dataset.load(tmp_path / "set.npz")
    np.testing.assert_array_equal(loaded.units[0].contacts, aptamer.units[0].contacts)
    assert {example.evolution is None for example in aptamer.examples} == {True, False}
    for before, after in zip(aptamer.examples, loaded.examples, strict=True):
        assert (before.evolution is None) == (after.evolution is None)
        if before.evolution:
            np.testing.assert_array_equal(after.evolution.counts, before.evolution.counts)
            np.testing.assert_allclose(
                after.evolution.couplings, before.evolution.couplings, atol=2e-3
            )


def mean_couplings(unit, predicted):
    shape = (unit.letters, unit.beads, unit.partners, predicted)
    found = [simulated_alignment(*shape, np.random.default_rng(seed)) for seed in range(60)]
    assert all(np.isfinite(each.couplings).all() and (each.counts >= 0).all() for each in found)
    return np.mean([each.couplings / each.noise for each in found], axis=0)


def test_simulated_couplings_follow_pairs_and_then_contacts(aptamer):
    (unit,) = aptamer.units
    couplings, own = mean_couplings(unit, unit.partners), np.arange(len(unit.letters))
    paired = unit.partners >= 0
    np.testing.assert_array_equal(couplings.argmax(1)[paired], unit.partners[paired])
    labels = contact_labels(unit, own)
    loops = np.triu(~paired[:, None] & ~paired, 4)
    assert couplings[loops & (labels == 1)].mean() > couplings[loops & (labels == 0)].mean() + 0.3


def test_a_simulated_search_is_sometimes_misled_by_the_predicted_pairs(aptamer):
    (unit,) = aptamer.units
    wrong = np.full(len(unit.letters), -1)
    wrong[[0, 1, 2, 12, 11, 10]] = 12, 11, 10, 0, 1, 2
    couplings = mean_couplings(unit, wrong)
    assert mean_couplings(unit, unit.partners)[1, 11] + 0.5 < couplings[1, 11] < couplings.max() / 2


def test_a_real_alignment_is_subsampled_to_several_depths(aptamer):
    copies = with_real_alignments(aptamer.units[0])[12:]
    assert len({copy.evolution.depth for copy in copies}) > 1


def test_a_contact_network_learns_one_structure(aptamer, tmp_path):
    aptamer.save(tmp_path / "set.npz")
    small = {"preset": "tiny", "batch_pairs": 1, "precision": "32-true", "learning_rate": 0.01}
    weights = train([tmp_path / "set.npz"], tmp_path, Options(kind="contacts", steps=100, **small))
    example = aptamer.examples[0]
    (contacts,) = predict_contacts(
        [weights], [target_inputs((decode(example.letters),), example.predicted)]
    )
    assert classify([contacts], [contact_labels(aptamer.units[0], example.source)], 0.5).f1 > 0.85


def test_a_set_without_contacts_is_refused(pseudoknot, tmp_path):
    with pytest.raises(InputError, match="has no contacts"):
        train([pseudoknot], tmp_path, Options(kind="contacts", preset="tiny"))
