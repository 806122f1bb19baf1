import json

import numpy as np
import pandas as pd
import pytest

import drfold_lib
from drfold_lib.folding.confidence import expected_pair_f1, interface_score
from drfold_lib.networks.predictions import GeometryPrediction

TRNA = "GCGGAUUUAGCUCAGUUGGGAGAGCGCCAGACUGAAGAUCUGGAGGUCCUGUGUUCGAUCCACAGAAUUCGCACCA"


def best(sequence):
    return drfold_lib.predict(sequence, models=1, contacts_weights=[]).best


def test_the_expected_f1_of_pairs_is_the_mean_over_what_may_be_true():
    pairs, chance = np.array([[0, 9], [1, 8], [2, 6]]), np.array([1.0, 0.5, 0.5])
    geometry = GeometryPrediction(pairs, *[None] * 6, chance)
    partners, nothing = np.array([9, 8, -1, -1, -1, -1, -1, -1, 1, 0]), np.full(10, -1)
    assert expected_pair_f1(partners, geometry, nothing) == pytest.approx(2 * 1.5 / (2 + 2))
    assert expected_pair_f1(partners, geometry, partners) == pytest.approx(2 * 2 / (2 + 2.5))


def test_the_interface_is_judged_by_the_errors_between_chains_alone():
    chain = np.repeat([0, 1], 10)
    within = chain[:, None] == chain
    assert interface_score(np.where(within, 30.0, 0.5), chain) > 0.9
    assert interface_score(np.where(within, 0.5, 30.0), chain) < 0.1


def test_a_short_hairpin_is_trusted_and_a_chain_without_pairs_is_not():
    assert best("GGCACUUCGGUGCC").verdict == "fold"
    assert best("AACAUACCAAUCAACCUAACAAUACCAACUAACACUAACCAUAAC").verdict == "guess"


def test_breaking_a_trnas_stems_costs_confidence_and_mending_them_does_not():
    swap = str.maketrans("ACGU", "UGCA")

    def mutant(places):
        return "".join(x.translate(swap) if k in places else x for k, x in enumerate(TRNA))

    opening, closing = {0, 1, 2, 4, 5, 27, 28, 29, 49, 50}, {71, 70, 69, 67, 66, 41, 40, 39, 63, 62}
    wild, broken, mended = (best(mutant(x)).confidence for x in ((), opening, opening | closing))
    assert broken < wild - 0.15 < mended


def test_a_run_publishes_each_models_own_confidence_and_the_aligned_error(tmp_path):
    found = drfold_lib.predict("GGCACUUCGGUGCCAAAGCAUCG&CGAUGC", output=tmp_path, models=3)
    models = pd.read_csv(found.folder / "models.tsv", sep="\t")
    assert (np.diff([model.confidence for model in found.models]) < 0).all()
    assert set(models["verdict"]) <= {"fold", "helices", "guess"}
    (document,) = json.loads((found.folder / "pae.json").read_text())
    error = np.array(document["predicted_aligned_error"])
    assert error.shape == (29, 29) and error.max() == document["max_predicted_aligned_error"]
    assert error[:14, :14].mean() < error[:14, 23:].mean() / 2
