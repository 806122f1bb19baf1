"""Non-canonical pairs, quadruplexes and rings, from what a user types to the model's atoms."""

from types import SimpleNamespace

import numpy as np
import pytest

import drfold_lib
from drfold_lib.features.secondary import predict_pairs, predict_quadruplexes
from drfold_lib.folding.base_pairs import pair_geometry
from drfold_lib.pipeline.results.notes import probing_notes, stem_notes
from drfold_lib.structure.nucleotides import PAIR_CLASSES
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.structure.reading import read_structure

QUICK = {"models": 1, "contacts_weights": []}
#: A helix with a tandem of G-A pairs: 5 with 16, and 6 with 15.
TANDEM = "GGGCGAGCUUCGGCGAGCCC"


def apart(model, i, first, j, second):
    return np.linalg.norm(model.structure.atom(first)[i - 1] - model.structure.atom(second)[j - 1])


@pytest.mark.parametrize(
    ("name", "letters", "span"),
    [("cWW", "GC", 10.6), ("cWW", "GA", 12.6), ("tSH", "GA", 9.4), ("tWH", "UA", 9.6)],
)
def test_classes_have_the_c1_distances_that_are_known_for_them(name, letters, span):
    bases = pair_geometry().bases[PAIR_CLASSES.index(name), *map("ACGU".index, letters)]
    assert np.linalg.norm(bases[0, 0] - bases[1, 0]) == pytest.approx(span, abs=0.4)


def test_a_pair_gets_the_hydrogen_bonds_of_the_class_that_is_given():
    def model(name):
        rows = [{"residue1": i, "residue2": j, "pair": name} for i, j in ((5, 16), (15, 6))]
        return drfold_lib.predict(TANDEM, restraints=rows, **QUICK).best

    sheared, imino = model("tSH"), model("cww")
    assert sheared.met.all() and imino.met.all()
    assert max(apart(sheared, 5, "N2", 16, "N7"), apart(sheared, 5, "N3", 16, "N6")) < 3.5
    assert max(apart(imino, 5, "N1", 16, "N1"), apart(imino, 5, "O6", 16, "N6")) < 3.5


def test_brackets_on_g_and_a_make_a_pair():
    prediction = drfold_lib.predict(TANDEM, structure="((((((((....))))))))", **QUICK)
    assert prediction.message == ""
    bonds = apart(prediction.best, 5, "N2", 16, "N7"), apart(prediction.best, 5, "N1", 16, "N1")
    assert min(bonds) < 3.5


@pytest.mark.parametrize(
    ("structure", "weights"), [("", "latest"), ("+++...+++...+++...++~", 2020)]
)
def test_a_telomere_stacks_three_tetrads(structure, weights):
    sequence = "GGGUUAGGGUUAGGGUUAGGG"
    prediction = drfold_lib.predict(sequence, structure=structure, weights=weights, **QUICK)
    assert ("G-quadruplex is predicted from 1 to 21" in prediction.message) == (not structure)
    for tetrad in (1, 2, 3):
        for i, j in ((0, 6), (6, 12), (12, 18), (18, 0)):
            assert apart(prediction.best, i + tetrad, "N1", j + tetrad, "O6") < 3.4
    rises = np.diff(
        prediction.best.structure.atom("C5")[np.arange(3) + [[0], [6], [12], [18]]].mean(0), axis=0
    )
    assert np.linalg.norm(rises, axis=1) == pytest.approx(3.4, abs=0.3)


def test_guanines_that_have_a_partner_strand_or_are_held_make_no_quadruplex():
    free = np.ones(40, dtype=bool)
    assert predict_quadruplexes(("G" * 20, "A" * 20), free).any()
    assert not predict_quadruplexes(("G" * 20, "C" * 20), free).any()
    assert not predict_quadruplexes(("G" * 20, "A" * 20), np.arange(40) > 10).any()


def test_a_ring_is_closed_even_where_its_sequence_starts_in_a_helix(tmp_path):
    prediction = drfold_lib.predict("CGCUUCGGCGCCCGAAAGGG", circular=True, **QUICK)
    assert apart(prediction.best, 20, "O3'", 1, "P") == pytest.approx(1.6, abs=0.05)
    assert prediction.best.partners[[0, 19]].tolist() == [9, 10]
    for name, record in (("ring.pdb", "LINK"), ("ring.cif", "covale")):
        prediction.best.save(tmp_path / name)
        assert record in (tmp_path / name).read_text()
        assert read_structure(tmp_path / name).is_circular
    scores = prediction.best.score(tmp_path / "ring.pdb")
    assert scores["sound"] and scores["clashscore"] < 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"structure": "+++++..............."}, "is on C"),
        ({"structure": "+++................."}, "four equal runs"),
        ({"circular": "perhaps"}, "yes or no"),
        ({"restraints": [{"residue1": 5, "residue2": 16, "pair": "tXY"}]}, "Leontis-Westhof"),
        ({"restraints": [{"residue1": 5, "residue2": 16, "pair": "tSH", "max": 4}]}, "own row"),
        ({"template": "absent.pdb"}, "cannot read the template"),
    ],
)
def test_what_cannot_be_meant_is_refused(arguments, cause):
    with pytest.raises(drfold_lib.InputError, match=cause):
        drfold_lib.predict(TANDEM, **arguments)


def test_the_summary_names_contradicted_probing_and_a_lost_stem(predicted):
    structure = predicted("hairpin")
    hairpin = SimpleNamespace(structure=structure, partners=canonical_partners(structure))
    loop, stem = (
        [2.0 if k in rows else None for k in range(22)] for rows in ((0, 9, 10, 11), (1, 2, 3))
    )
    assert probing_notes(loop, hairpin) == []
    assert "3 of 3 highly reactive" in probing_notes(stem, hairpin)[0]
    vienna = predict_pairs(structure.chains)
    assert stem_notes(vienna, hairpin) == []
    hairpin.partners[:] = -1
    assert stem_notes(vienna, hairpin)[0].endswith("over 0.9: 1-9 with 14-22")
