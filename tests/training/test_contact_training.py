import shutil

import numpy as np
import pytest

from drfold_lib.errors import InputError
from drfold_lib.features.alignments.alignment import sequence_weights
from drfold_lib.features.alignments.couplings import coupling_scores
from drfold_lib.features.contact_inputs import contact_inputs
from drfold_lib.metrics.contacts import classify, contact_pairs
from drfold_lib.networks.contacts import predict_contacts
from drfold_lib.structure.nucleotides import decode
from drfold_lib.structure.reading import read_structure
from drfold_lib.training.aligned_examples import with_family
from drfold_lib.training.dataset import Dataset
from drfold_lib.training.evolution import evolve
from drfold_lib.training.examples import family_examples
from drfold_lib.training.homologues import Homologue
from drfold_lib.training.labels import contact_labels
from drfold_lib.training.options import Options
from drfold_lib.training.packing import PackOptions, pack
from drfold_lib.training.trainer import train
from drfold_lib.training.units import split_units


@pytest.fixture(scope="module")
def aptamer(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("aptamer")
    shutil.copy(shared / "entries/1f1t.cif.gz", folder)
    return pack(folder, PackOptions(mutants=4, templates=False, contacts=True))


def test_labels_keep_their_places_around_a_gap_and_a_missing_base(shared):
    whole = read_structure(shared / "entries/1f1t.cif.gz")
    expected = np.eye(len(whole), dtype=int)
    i, j = contact_pairs(whole).T
    expected[i, j] = expected[j, i] = 1
    expected[[5, 6, 20]] = expected[:, [5, 6, 20]] = -1
    whole.coordinates[20, 12:] = np.nan
    (unit,) = split_units("x", whole.select(np.delete(np.arange(len(whole)), [5, 6])), True)
    np.testing.assert_array_equal(contact_labels(unit, np.arange(len(whole))), expected)
    assert contact_labels(unit, np.array([0, -1])).tolist() == [[1, -1], [-1, -1]]


def test_the_file_keeps_contacts_and_alignments(aptamer, tmp_path):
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


def simulate(unit, seed):
    nowhere = np.zeros((len(unit.letters),) * 2)
    return evolve(unit.letters, unit.partners, unit.partners, nowhere, np.random.default_rng(seed))


def test_simulated_rows_covary_along_the_pairs(aptamer):
    (unit,) = aptamer.units
    rows = np.concatenate([simulate(unit, seed) for seed in range(6)])
    paired = np.flatnonzero(unit.partners >= 0)
    strongest = coupling_scores(rows, sequence_weights(rows)).argmax(1)
    assert rows[0].tolist() == unit.letters.tolist()
    assert (strongest == unit.partners)[paired].mean() > 0.7


def test_a_real_alignment_is_subsampled_to_several_depths(aptamer):
    (unit,) = aptamer.units
    rows, own = np.concatenate([simulate(unit, s) for s in range(6)]), np.arange(len(unit.letters))
    family = [Homologue(0, own, unit.letters, rows, own)] * 12
    copies = with_family(family_examples(family), family, seed=0)[12:]
    assert len({copy.evolution.depth for copy in copies}) > 1


def test_a_contact_network_learns_one_structure(aptamer, tmp_path):
    aptamer.save(tmp_path / "set.npz")
    small = {"preset": "tiny", "batch_pairs": 1, "precision": "32-true", "learning_rate": 0.01}
    weights = train(tmp_path / "set.npz", tmp_path, Options(kind="contacts", steps=100, **small))
    example = aptamer.examples[0]
    contacts = predict_contacts(
        weights, contact_inputs((decode(example.letters),), example.predicted)
    )
    assert classify([contacts], [contact_labels(aptamer.units[0], example.source)], 0.5).f1 > 0.85


def test_a_set_without_contacts_is_refused(pseudoknot, tmp_path):
    with pytest.raises(InputError, match="has no contacts"):
        train(pseudoknot, tmp_path, Options(kind="contacts", preset="tiny"))
