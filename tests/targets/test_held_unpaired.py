"""A dot-bracket `x`, from the reader to the finished model."""

import numpy as np
import RNA

import drfold_lib
from drfold_lib.features.inputs import given_pairs, target_inputs
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.structure.pairs import partners_after
from drfold_lib.targets.brackets import parse_brackets

STEM = "GGGCGCGCGAAAGCGCGCCC"
MARKS = "xxx..x.............."
KNOWN = np.array(parse_brackets(MARKS, (STEM,)))
HELD = np.array(list(MARKS)) == "x"


def test_viennarna_folds_as_under_its_own_constraint():
    compound = RNA.fold_compound(STEM)
    compound.hc_add_from_db(MARKS)
    expected = [[i - 1, j - 1] for i, j in enumerate(RNA.ptable(compound.mfe()[0])) if 0 < i < j]
    predicted = predict_pairs((STEM,), KNOWN)
    assert predicted.pairs[predicted.values[:, 0] > 0].tolist() == expected != []
    assert not HELD[predicted.pairs].any()


def test_the_networks_neither_see_nor_choose_their_pairs():
    inputs = target_inputs((STEM,), predict_pairs((STEM,)), KNOWN)
    assert inputs["channels"].any() and not inputs["channels"][HELD].any()
    partners = partners_after(given_pairs(inputs), np.arange(8), 19 - np.arange(8))
    assert partners[:8].tolist() == [-1, -1, -1, 16, 15, -1, 13, 12]


def test_no_model_pairs_them_and_the_rest_of_the_stem_forms():
    for model in drfold_lib.predict(STEM, structure=MARKS, models=2).models:
        assert (model.partners[HELD] < 0).all() and (model.partners >= 0).sum() >= 4
