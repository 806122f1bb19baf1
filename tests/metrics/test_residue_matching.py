import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from drfold_lib.errors import InputError
from drfold_lib.metrics.matching import match_residues
from drfold_lib.metrics.scores import score, score_with_notes
from drfold_lib.metrics.tm import tm_score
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


def complex_of(strands):
    chains = tuple(each.sequence for each in strands)
    return Structure.from_chains(chains, np.concatenate([each.coordinates for each in strands]))


def scattered(molecule, count, rng):
    """The chains of `count` rigid copies, each turned and put in a place of its own."""
    strands = []
    for place in range(count):
        turn = Rotation.random(rng=rng).as_matrix()
        copy = replace(molecule, coordinates=molecule.coordinates @ turn + [60 * place, 0, 0])
        strands += [
            copy.select(np.flatnonzero(copy.chain_index == k)) for k in set(copy.chain_index)
        ]
    return strands


def shuffled(strands, rng):
    return complex_of([strands[k] for k in rng.permutation(len(strands))])


@pytest.mark.parametrize(("name", "count"), [("duplex", 2), ("duplex", 6), ("hairpin", 24)])
def test_the_order_of_copies_never_matters(predicted, name, count):
    rng = np.random.default_rng(count)
    strands = scattered(predicted(name), count, rng)
    for _ in range(3):
        found = score(shuffled(strands, rng), shuffled(strands, rng), ["tm", "tm_aligned", "lddt"])
        assert list(found.values()) == pytest.approx([1, 1, 1])


@pytest.mark.parametrize("seed", range(8))
def test_poor_copies_with_ragged_ends_get_the_best_of_all_assignments(predicted, seed):
    rng = np.random.default_rng(seed)
    whole = scattered(predicted("knot"), 4, rng)
    kept = [np.arange(rng.integers(3), 28 - rng.integers(3)) for _ in whole]
    strands = [
        replace(each, coordinates=each.coordinates + rng.normal(0, 3, 3)).select(rows)
        for each, rows in zip(whole, kept, strict=True)
    ]
    traces = np.full((4, 28, 3), np.nan)
    for trace, each, rows in zip(traces, strands, kept, strict=True):
        trace[rows] = each.atom("C3'")
    native = complex_of(whole)
    best = max(
        tm_score(np.concatenate(order), native.atom("C3'"), len(native))
        for order in itertools.permutations(traces)
    )
    for _ in range(3):
        assert tm(shuffled(strands, rng), native) == pytest.approx(best)


@pytest.mark.parametrize("copy", range(3))
def test_a_complex_finds_its_own_copy_on_either_side(predicted, copy):
    rng = np.random.default_rng(copy)
    strands = scattered(predicted("duplex"), 3, rng)
    one, crystal = shuffled(strands[2 * copy : 2 * copy + 2], rng), shuffled(strands, rng)
    for pair in ((one, crystal), (renumbered(one), crystal), (crystal, one)):
        found, notes = score_with_notes(*pair, ["tm", "rmsd", "inf_all", "coverage"])
        assert found == pytest.approx({"tm": 1, "rmsd": 0, "inf_all": 1, "coverage": 1}, abs=1e-6)
        assert notes[0].startswith("40 of the")


def test_a_chain_that_the_model_lacks_counts_against_it(predicted):
    native = predicted("duplex")
    assert tm(native.select(np.arange(10)), native) == pytest.approx(0.5)


def test_strands_that_overlap_by_half_are_not_copies(predicted):
    native = replace(predicted("duplex"), sequence="GGACUUGCAA" + "UGCAACCUAC")
    assert tm(native.select(np.arange(10)), native) == pytest.approx(0.5)


def test_a_native_in_pieces_is_still_one_molecule(trna):
    kept = np.r_[:3, 8:40, 44:70, 73:76]
    native = replace(renumbered(trna.select(kept)), pieces=np.r_[0, np.cumsum(np.diff(kept) > 1)])
    assert match_residues(trna, native).in_model.tolist() == kept.tolist()


def test_two_trnas_are_different_molecules(trna):
    initiator = "CGCGGGGUGGAGCAGCCUGGUAGCUCGUCGGGCUCAUAACCCGAAGGUCGUCGGUUCAAAUCCGGCCCCCGCAACCA"
    with pytest.raises(InputError, match="different molecules"):
        match_residues(strand(initiator), trna)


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
