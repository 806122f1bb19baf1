import io

import numpy as np
from matplotlib.image import imread

from drfold_lib.report.contact_list import rr_text
from drfold_lib.report.contact_picture import contact_picture

CHAINS = ("G" * 40, "C" * 20)


def contacts():
    upper = np.triu(np.random.default_rng(0).random((60, 60)) ** 8, 1)
    return upper + upper.T


def test_the_list_is_ranked_and_holds_every_likely_non_local_pair():
    lines = rr_text("t1", CHAINS, contacts()).splitlines()
    assert [*lines[:2], lines[4], lines[-1]] == ["PFRMAT RR", "TARGET t1", "MODEL 1", "END"]
    assert lines[5:7] == ["G" * 40 + "C" * 10, "C" * 10]
    rows = np.loadtxt(lines[7:-1])
    pairs = rows[:, :2].astype(int) - 1
    assert sorted(pairs.tolist()) == np.argwhere(np.triu(contacts(), 4) >= 0.05).tolist()
    assert (rows[:, 2:4] == (0, 8)).all() and (np.diff(rows[:, 4]) <= 0).all()
    np.testing.assert_allclose(rows[:, 4], contacts()[tuple(pairs.T)], atol=5e-4)


def test_an_id_cannot_add_a_record_and_a_tiny_target_has_no_pair():
    lines = rr_text("a\nEND", ("GC",), np.ones((2, 2))).splitlines()
    assert lines[4:] == ["MODEL 1", "GC", "END"]


def test_the_picture_darkens_with_probability_whatever_the_id():
    empty, full = (
        imread(io.BytesIO(contact_picture(r"$\bad{$", CHAINS, np.full((60, 60), value))))
        for value in (0.0, 1.0)
    )
    assert full.mean() < empty.mean() - 0.15
