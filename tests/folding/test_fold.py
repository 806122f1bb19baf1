import shutil
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation
from scipy.special import ndtr

from drfold_lib.atoms.rebuild import rebuild
from drfold_lib.features.inputs import given_pairs, shortcut_inputs, target_inputs, with_pairs
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.features.templates.hits import Hit
from drfold_lib.folding.agreement import commonest_shape
from drfold_lib.folding.confidence import expected_score, predicted_lddt
from drfold_lib.folding.consensus import contact_restraints
from drfold_lib.folding.fold import fold
from drfold_lib.folding.guides import fill_gaps
from drfold_lib.folding.knowledge import (
    Distogram,
    ExternalModel,
    Knowledge,
    touching,
)
from drfold_lib.folding.settings import FoldSettings
from drfold_lib.folding.similarity import quick_tm
from drfold_lib.networks.inference import predict
from drfold_lib.networks.predictions import shipped_weights
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import encode
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.targets.target import Restraint

TRNA = "GCGGAUUUAGCUCAGUUGGGAGAGCGCCAGACUGAAGAUCUGGAGGUCCUGUGUUCGAUCCACAGAAUUCGCACCA"


@pytest.fixture(scope="module")
def blind(native):
    """Folds the pseudoknot from networks that were shown neither its letters nor its pairs."""
    unknown = ("N" * len(native),)
    inputs = target_inputs(unknown, predict_pairs(unknown))
    frames = [predict(shipped_weights("latest")[0], [inputs])[0].frames]
    geometries = [predict(shipped_weights("latest")[0], [inputs])[0].geometry]

    def run(count=1, settings=None, **knowledge):
        chains, settings = (native.sequence,), settings or FoldSettings()
        return fold(chains, frames, geometries, settings, count, 0, Knowledge(**knowledge))

    return run


def rmsd(first, second):
    first, second = (x[:, 1] - x[:, 1].mean(0) for x in (first, second))
    return Rotation.align_vectors(first, second)[1] / len(first) ** 0.5


def test_models_differ_and_are_ranked_and_the_first_is_always_the_same(blind):
    models = blind(5)
    confidences = [model.confidence for model in models]
    assert len(models) == 5
    assert confidences == sorted(confidences, reverse=True)
    assert min(rmsd(a.beads, b.beads) for a, b in combinations(models, 2)) > 0.3
    np.testing.assert_array_equal(blind(1)[0].beads, models[0].beads)


def test_a_good_template_is_followed_and_named(blind, native):
    beads = native.beads.copy()
    beads[11:13] = np.nan
    hit = Hit("1l2x_A", 0, np.arange(len(native)), beads, encode(native.sequence), 0.8, 1.0)
    (alone,), (guided,) = blind(), blind(hits=[hit])
    assert rmsd(guided.beads, native.beads) < 3 < 5 < rmsd(alone.beads, native.beads)
    assert (alone.templates, guided.templates) == ("", "1l2x_A")


def test_external_models_that_agree_outvote_one_that_does_not(blind, native):
    rng = np.random.default_rng(0)
    alike = [
        ExternalModel(f"m{k}", native.beads + rng.normal(0, 0.3, (27, 3, 3))) for k in range(3)
    ]
    (best,) = blind(models=[ExternalModel("backwards", native.beads[::-1]), *alike])
    assert best.origin == "agreed"
    assert rmsd(best.beads, native.beads) < 3


def test_the_networks_do_not_overrule_models_that_agree(blind, native):
    rng = np.random.default_rng(0)
    alike = [
        ExternalModel(f"m{k}", native.beads + rng.normal(0, 0.3, (27, 3, 3))) for k in range(3)
    ]
    (best,) = blind(models=alike)
    assert rmsd(best.beads, native.beads) < 0.6
    assert (best.partners == canonical_partners(native)).mean() > 0.9


def test_our_own_model_given_back_does_not_raise_its_confidence(blind):
    (own,) = blind()
    (again,) = blind(models=[ExternalModel("ours", own.beads)])
    assert again.confidence == pytest.approx(own.confidence, abs=0.02)


def test_the_commonest_shape_is_the_majoritys_in_any_orientation(native):
    turns = Rotation.random(5, rng=0).as_matrix()
    shapes = np.array([native.beads[::-1]] * 2 + [native.beads] * 3) @ turns[:, None]
    assert rmsd(commonest_shape(shapes, np.ones((5, len(native)))), native.beads) < 0.3


def test_external_distances_can_replace_ours(blind, native):
    pairs, edges = np.stack(np.triu_indices(len(native), 1), axis=1), np.arange(2.0, 41.0)
    true = np.linalg.norm(native.beads[pairs[:, 0]] - native.beads[pairs[:, 1]], axis=-1).T
    maps = np.diff(ndtr((np.r_[-np.inf, edges, np.inf] - true[..., None]) / 2), axis=-1)
    settings = FoldSettings(geometry_weight=0)
    (model,) = blind(settings=settings, distograms=[Distogram(pairs, edges, *maps)])
    errors = cdist(model.beads[:, 1], model.beads[:, 1])[tuple(pairs.T)] - true[1]
    assert np.abs(errors).mean() < 2


def test_external_distances_still_count_beside_an_external_model(blind, native):
    pairs, edges = np.stack(np.triu_indices(len(native), 1), axis=1), np.arange(2.0, 41.0)
    true = np.linalg.norm(native.beads[pairs[:, 0]] - native.beads[pairs[:, 1]], axis=-1).T
    maps = np.diff(ndtr(np.r_[-np.inf, edges, np.inf] - true[..., None]), axis=-1)
    swollen = native.beads + 0.3 * native.beads.mean(1, keepdims=True)
    models = [ExternalModel("a", swollen)]
    (alone,) = blind(models=models)
    (both,) = blind(models=models, distograms=[Distogram(pairs, edges, *maps)])
    assert rmsd(both.beads, native.beads) < rmsd(alone.beads, native.beads) - 1


def test_given_pairs_hold_between_parts_that_no_model_has_together(blind, native):
    partners, halves = canonical_partners(native), np.array([native.beads] * 2)
    halves[0, 9:] = halves[1, :9] = np.nan
    (model,) = blind(partners=partners, models=list(map(ExternalModel, "ab", halves)))
    paired = np.flatnonzero(partners >= 0)
    across = np.linalg.norm(model.beads[paired, 2] - model.beads[partners[paired], 2], axis=1)
    np.testing.assert_allclose(across, 8.9, atol=1.2)


def test_known_pairs_are_formed_even_in_a_pseudoknot(blind, native):
    partners = canonical_partners(native)
    paired = np.flatnonzero(partners >= 0)
    for model in blind(3, partners=partners):
        across = np.linalg.norm(model.beads[paired, 2] - model.beads[partners[paired], 2], axis=1)
        np.testing.assert_allclose(across, 8.9, atol=1.1)


@pytest.mark.parametrize(("low", "high"), [(5.0, 9.0), (45.0, 50.0)])
def test_a_distance_between_atoms_is_met(blind, low, high):
    (model,) = blind(restraints=[Restraint(2, 24, low, high, "P", "C4'")])
    assert low <= np.linalg.norm(model.beads[2, 0] - model.beads[24, 1]) <= high
    assert np.linalg.norm(model.beads[:-1, 1] - model.beads[1:, 0], axis=1).max() < 5


@pytest.mark.parametrize(
    "restraint",
    [
        Restraint(34, 73, 0, 8),
        Restraint(15, 34, 0, 8),
        Restraint(18, 55, 25, 1e4),
        Restraint(34, 73, 0, 30, "P", "P"),
        Restraint(34, 73, 0, 20, "P", "P"),
        Restraint(10, 60, 0, 12, "P", "P"),
    ],
)
def test_a_distance_against_a_sure_prediction_holds_after_the_rebuild(restraint):
    chains = (TRNA,)
    inputs = target_inputs(chains, predict_pairs(chains), touching=touching([restraint]))
    predicted = [[head] for head in predict(shipped_weights("latest")[0], [inputs])[0]]
    (model,) = fold(chains, *predicted, FoldSettings(), 1, 0, Knowledge(restraints=[restraint]))
    atoms = rebuild(
        Structure.from_beads(chains, model.beads), model.partners, 0, [restraint]
    ).coordinates
    chosen = slice(1 if restraint.first_atom else None)
    distance = np.nanmin(cdist(atoms[restraint.first, chosen], atoms[restraint.second, chosen]))
    assert restraint.low - 0.5 <= distance <= restraint.high + 0.5


def test_a_copy_of_an_external_model_changes_nothing(blind, native):
    model = ExternalModel("a", native.beads[::-1])
    (once,), (twice,) = (
        blind(models=[model]),
        blind(models=[model, ExternalModel("b", model.beads)]),
    )
    assert once.confidence == twice.confidence


def test_weights_are_read_again_when_their_file_changes(tmp_path):
    inputs, path, made = target_inputs((TRNA,), predict_pairs((TRNA,))), tmp_path / "w", []
    for weights in (shipped_weights("2020")[0], shipped_weights("latest")[0]):
        shutil.copyfile(weights, path)
        made.append(predict(path, [inputs])[0].frames.beads)
    np.testing.assert_array_equal(
        made[1], predict(shipped_weights("latest")[0], [inputs])[0].frames.beads
    )
    assert not np.array_equal(*made)


def test_quick_tm_is_close_to_the_tm_score(native, predictions, tm):
    for start in predictions[0]:
        assert quick_tm(start.beads, native.beads) == pytest.approx(tm(start.beads), abs=0.05)
    moved = Rotation.random(rng=0).apply(native.beads.reshape(-1, 3)).reshape(-1, 3, 3) + 7
    moved[:9] = np.nan
    assert quick_tm(moved, native.beads) == pytest.approx(18 / 27)


def test_a_gap_in_a_guide_is_filled_in_the_guides_own_frame(native):
    moved = Rotation.random(rng=1).apply(native.beads.reshape(-1, 3)).reshape(-1, 3, 3) - 20
    gapped = np.where(np.arange(27)[:, None, None] % 9 < 4, np.nan, moved)
    error = 1 + cdist(native.beads[:, 1], native.beads[:, 1])
    filled = fill_gaps(gapped, native.beads, error)
    np.testing.assert_allclose(filled, moved, atol=1e-3)


def test_residue_confidence_falls_where_a_model_is_moved(native, predictions):
    moved = native.beads.copy()
    moved[13] += 6
    before, after = (predicted_lddt(beads, predictions[1][0]) for beads in (native.beads, moved))
    assert (before - after).argmax() == 13
    assert ((before > 50) & (before <= 100)).all()


def test_only_confident_tertiary_contacts_become_restraints():
    partners, contacts = np.full(40, -1), np.zeros((40, 40))
    partners[[5, 20]] = 20, 5
    for i, j, chance in [(7, 18, 0.9), (8, 20, 0.9), (1, 5, 0.9), (2, 35, 0.2), (10, 30, 0.8)]:
        contacts[i, j] = contacts[j, i] = chance
    chosen = contact_restraints(contacts, partners)
    assert [(each.first, each.second) for each in chosen] == [(8, 20), (10, 30)]


def test_shortcuts_count_steps_by_way_of_a_contact():
    chains = ("A" * 60,)
    path = target_inputs(chains, predict_pairs(chains))["path"]
    shortcut = shortcut_inputs(path, [(5, 50)])["shortcut"]
    assert (shortcut[5, 50], shortcut[50, 5], shortcut[3, 53], shortcut[28, 28]) == (1, 1, 6, 0)


def test_pairs_given_later_make_the_same_inputs_as_pairs_given_at_once():
    chains, known = ("GGGCAAAAGCCCAUAUGC", "GCAUAU"), np.full(24, -1)
    known[[1, 5, 20, 22]] = 20, 22, 1, 5
    predicted = predict_pairs(chains)
    later, at_once = (
        with_pairs(target_inputs(chains, predicted), known),
        target_inputs(chains, predicted, known),
    )
    np.testing.assert_equal(later, at_once)
    np.testing.assert_array_equal(given_pairs(later), known)


def test_the_same_errors_earn_no_more_confidence_in_a_longer_chain():
    long, longer = (expected_score(np.full((n, n), 40.0)) for n in (720, 2000))
    assert longer == pytest.approx(long)
