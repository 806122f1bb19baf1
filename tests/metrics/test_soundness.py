import dataclasses

import numpy as np
import pytest

from drfold_lib.metrics.soundness import soundness_faults
from drfold_lib.structure.nucleotides import ATOM_INDEX


@pytest.fixture
def strand(predicted):
    return predicted("hairpin").select(np.arange(10))


def put(structure, residue, name, position):
    structure.coordinates[residue, ATOM_INDEX[name]] = position


def only_fault(structure, **options):
    (fault,) = soundness_faults(structure, **options)
    return fault


def test_a_crystal_structure_is_sound(entry):
    assert soundness_faults(entry("1l2x.cif.gz").select(np.arange(2, 12))) == []


def test_a_hydroxyl_is_sound_at_a_5_prime_end_alone(strand):
    strand.coordinates[0, :3] = np.nan
    assert soundness_faults(strand) == []
    strand.coordinates[4, :3] = np.nan
    assert "A/C5 lacks P" in only_fault(strand)


@pytest.mark.parametrize("name", ["P", "OP1", "O2'", "N3"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.filterwarnings("ignore:invalid value")
def test_every_heavy_atom_is_needed_at_the_5_prime_end_too(strand, name, value):
    put(strand, 0, name, value)
    assert f"lacks {name}" in only_fault(strand)


def test_unknown_base_is_missing(strand):
    assert "known base" in only_fault(dataclasses.replace(strand, sequence="N" * len(strand)))


def test_mirror_image_has_four_wrong_centres_a_residue(strand):
    assert "chirality: 40" in only_fault(
        dataclasses.replace(strand, coordinates=-strand.coordinates)
    )


@pytest.mark.parametrize(("length", "sound"), [(1.39, 0), (1.41, 1), (1.79, 1), (1.81, 0)])
def test_link_limits(strand, length, sound):
    pair = strand.select(np.arange(2))
    bond = pair.atom("P")[1] - pair.atom("O3'")[0]
    pair.coordinates[1] += bond * (length / np.linalg.norm(bond) - 1)
    assert (not soundness_faults(pair)) == sound
    assert "O3'-P" in only_fault(pair, margin=0.02)


def test_gap_in_numbering_needs_no_link(strand):
    parts = strand.select(np.r_[0:3, 6:10])
    assert soundness_faults(parts) == []
    assert "O3'-P" in only_fault(dataclasses.replace(parts, numbers=np.arange(7)))


def test_link_between_two_chains_is_an_overlap(strand):
    split = dataclasses.replace(strand, chain_names=np.array(list("AAAAABBBBB")))
    assert "overlapping atom pairs: 1 (O3' of A/" in only_fault(split)


@pytest.mark.parametrize(("distance", "sound"), [(2.19, False), (2.21, True)])
def test_overlap_limit(strand, distance, sound):
    pair = strand.select(np.array([0, 5]))
    highest, lowest = (
        np.nanargmax(pair.coordinates[0, :, 0]),
        np.nanargmin(pair.coordinates[1, :, 0]),
    )
    pair.coordinates[1] += pair.coordinates[0, highest] - pair.coordinates[1, lowest]
    pair.coordinates[1, :, 0] += distance
    assert (not soundness_faults(pair)) == sound
