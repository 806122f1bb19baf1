from dataclasses import replace

import numpy as np
import pytest

from drfold_lib.errors import InputError
from drfold_lib.features.templates.compatibility import without_broken_stems
from drfold_lib.features.templates.hits import Hit
from drfold_lib.folding.constraints import Constraints
from drfold_lib.folding.user_templates import read_templates
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import COMPLEMENT, encode
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.structure.writing import write_structure

#: The pairs of a tRNA's acceptor, anticodon and T stems.
STEMS = [(i, 71 - i) for i in range(7)] + [(26 + k, 42 - k) for k in range(5)]
STEMS += [(48 + k, 64 - k) for k in range(5)]


@pytest.fixture(scope="module")
def trna(predicted):
    return predicted("trna")


@pytest.fixture
def match(tmp_path):
    def run(sequence, *templates):
        paths = [tmp_path / f"{number}.cif" for number in range(len(templates))]
        for path, template in zip(paths, templates, strict=True):
            write_structure(template, path)
        return read_templates(paths, tuple(sequence.split("&")))

    return run


def held(body):
    return np.flatnonzero(body.mapping >= 0).tolist()


def letters(rng, count):
    return "".join(rng.choice(list("ACGU"), count))


@pytest.mark.parametrize("seed", range(5))
def test_a_mutated_domain_is_found_between_any_flanks(trna, match, seed):
    rng = np.random.default_rng(seed)
    sequence, start = list(trna.sequence), int(rng.integers(60))
    for place in rng.choice(np.arange(2, 74, 6), 8, replace=False):
        sequence[place] = COMPLEMENT[sequence[place]]
    (body,) = match(letters(rng, start) + "".join(sequence) + letters(rng, 40), trna)
    assert held(body) == list(range(start, start + 76))
    assert body.identity == pytest.approx(68 / 76)


def test_unresolved_residues_and_a_replaced_loop_are_left_free(trna, match):
    resolved = np.r_[:15, 20:76]
    sequence = trna.sequence[:32] + "C" * 40 + trna.sequence[37:]
    (body,) = match(sequence, trna.select(resolved))
    assert set(held(body)) >= {*range(15), *range(20, 31), *range(73, 111)}
    assert set(held(body)).isdisjoint([*range(15, 20), *range(34, 70)])
    np.testing.assert_allclose(body.coordinates[-1], trna.coordinates[-1], atol=1e-3)


def test_residues_that_a_deletion_could_not_join_are_let_go(trna, match):
    (body,) = match(trna.sequence[:28] + trna.sequence[41:], trna)
    assert {27, 28}.isdisjoint(held(body)) and len(held(body)) > 50


def test_each_repeat_gets_its_own_file(predicted, match):
    hairpin = predicted("hairpin")
    first, second = match(hairpin.sequence + "AAAA" + hairpin.sequence, hairpin, hairpin)
    assert sorted(held(first) + held(second)) == [*range(22), *range(26, 48)]


def test_of_two_files_that_disagree_the_first_holds(trna, match):
    other = Structure.from_beads(trna.chains, trna.beads * [1, 1, -1])
    first, second = match(trna.sequence, trna.select(np.arange(40)), other)
    assert held(first) == list(range(40)) and held(second) == list(range(41, 76))
    _, agreeing = match(trna.sequence, trna.select(np.arange(40)), trna)
    assert len(held(agreeing)) == 76


def test_a_duplex_is_taken_from_one_copy_in_its_crystal(predicted, match):
    duplex = predicted("duplex")
    a, b = duplex.chains
    own, other = np.split(duplex.coordinates, [len(a)])
    crystal = Structure.from_chains((a, b, a, b), np.r_[own, other + 90, own + 90, other])
    (body,) = match(f"{a}&{b}", crystal)
    known = Constraints.gather((a, b), templates=[body]).known
    np.testing.assert_array_equal(known, canonical_partners(duplex))


def test_an_unrelated_or_shrunken_structure_is_refused(trna, match):
    with pytest.raises(InputError, match="0.cif: none of its 76 nucleotides match"):
        match(letters(np.random.default_rng(0), 120), trna)
    with pytest.raises(InputError, match="size of RNA"):
        match(trna.sequence, replace(trna, coordinates=trna.coordinates / 2))


@pytest.mark.parametrize(("broken", "left"), [(0, 76), (7, 62), (17, 0)])
def test_a_library_hit_loses_the_stems_that_the_target_cannot_form(trna, broken, left):
    hit = Hit("trna", 0, np.arange(76), trna.beads, encode(trna.sequence), 0.8, 1.0)
    sequence = list(trna.sequence)
    for number, (i, j) in enumerate(STEMS):
        sequence[i], sequence[j] = sequence[j], sequence[j if number < broken else i]
    hits = without_broken_stems([hit], encode("".join(sequence)))
    assert sum((each.mapping >= 0).sum() for each in hits) == left
    assert all((each.score < 0.5) == bool(broken) for each in hits)
