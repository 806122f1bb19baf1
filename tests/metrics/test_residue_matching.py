from dataclasses import replace

import numpy as np
import pytest

from drfold_lib.errors import InputError
from drfold_lib.metrics.matching import match_residues
from drfold_lib.metrics.scores import score
from drfold_lib.structure.model import Structure


def renumbered(structure, chains=None):
    return Structure.from_chains(chains or (structure.sequence,), structure.coordinates)


def strand(sequence):
    beads = np.arange(len(sequence))[:, None, None] * [5.0, 0, 0] + [
        [0, 0, 0],
        [2, 2, 0],
        [2, 5, 0],
    ]
    return Structure.from_beads((sequence,), beads)


def tm(model, native):
    return score(model, native, ["tm"])["tm"]


@pytest.mark.parametrize("seed", range(30))
def test_unresolved_residues_are_placed_without_numbers(trna, seed):
    rng = np.random.default_rng(seed)
    start = rng.integers(10, 50)
    kept = np.r_[rng.integers(4) : start, start + rng.integers(2, 12) : len(trna) - rng.integers(4)]
    part = renumbered(trna.select(kept))
    assert match_residues(trna, part).in_model.tolist() == kept.tolist()
    assert tm(part, trna) == pytest.approx(len(kept) / len(trna))


def test_a_gap_in_a_run_of_one_letter_goes_to_the_break():
    whole = strand("ACUGACGGGGGGGGUCAUCA")
    for start in range(6, 12):
        kept = np.r_[:start, start + 3 : len(whole)]
        assert match_residues(whole, whole.select(kept)).in_model.tolist() == kept.tolist()


def test_mutations_and_unknown_bases_still_match(trna):
    letters = list(trna.sequence)
    letters[20], letters[40] = "N", "A" if letters[40] != "A" else "G"
    assert tm(replace(trna, sequence="".join(letters)), trna) == pytest.approx(1)


@pytest.mark.parametrize("copy", [slice(0, 113), slice(113, 226)])
def test_a_complex_finds_its_own_copy_in_any_chain_order(entry, copy):
    crystal = entry("1m5k.pdb.gz")
    rows = np.arange(len(crystal))[copy]
    one = crystal.select(rows)
    for model in (one, crystal.select(np.roll(rows, -21)), renumbered(one)):
        found = score(model, crystal, ["tm", "rmsd", "inf_all", "coverage"])
        assert found == pytest.approx({"tm": 1, "rmsd": 0, "inf_all": 1, "coverage": 1}, abs=1e-6)


def test_identical_chains_are_told_apart_by_fit(entry):
    trimer = entry("1hmh.cif.gz")
    assert tm(trimer.select(np.roll(np.arange(len(trimer)), 34)), trimer) == pytest.approx(1)


def test_a_chain_that_the_model_lacks_counts_against_it(entry):
    native = entry("1m5k.pdb.gz").select(np.arange(113))
    assert tm(native.select(np.arange(21, 113)), native) == pytest.approx(92 / 113)


def test_two_trnas_are_different_molecules(entry, trna):
    with pytest.raises(InputError, match="different molecules"):
        match_residues(entry("1b23.cif.gz"), trna)


@pytest.mark.parametrize("lengths", [(12, 12), (12, 700), (30, 30), (300, 40), (200, 200)])
def test_random_sequences_are_different_molecules(lengths):
    rng = np.random.default_rng(sum(lengths))
    for _ in range(20):
        model, native = (strand("".join(rng.choice(list("ACGU"), size))) for size in lengths)
        with pytest.raises(InputError, match="different molecules"):
            match_residues(model, native)


def test_a_very_short_rna_may_lack_an_end():
    assert match_residues(strand("GACUC"), strand("ACUC")).in_model.tolist() == [1, 2, 3, 4]


def test_limits(trna):
    with pytest.raises(InputError, match="limit of 10,000"):
        match_residues(trna, strand("A" * 10_001))
    with pytest.raises(InputError, match="check that its coordinates are in Å"):
        score(replace(trna, coordinates=trna.coordinates * 0), None)
    with pytest.raises(InputError, match="not a number below"):
        score(replace(trna, coordinates=trna.coordinates * 1e200), trna)
