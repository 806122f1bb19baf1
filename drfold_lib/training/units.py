"""From a structure file to the units of a data set."""

from dataclasses import replace

import numpy as np

from drfold_lib.metrics.contacts import contact_pairs
from drfold_lib.structure.model import Structure
from drfold_lib.structure.units import split_structure, trace
from drfold_lib.training.dataset import Unit


def split_units(entry: str, structure: Structure, contacts: bool = False) -> list[Unit]:
    """Units with enough placed residues to learn from, and with `contacts` if asked."""
    units = []
    for part in split_structure(structure):
        unit = Unit(entry, *trace(part))
        units.append(_with_contacts(unit, part) if contacts else unit)
    return units


def _with_contacts(unit: Unit, structure: Structure) -> Unit:
    """Only residues that have their base are judged; each is listed in contact with itself."""
    traced = np.flatnonzero(np.isfinite(structure.beads).any((1, 2)))
    whole = np.isfinite(structure.atom("C2")[traced, 0] + structure.atom("C4'")[traced, 0])
    if not whole.any():
        return unit
    place = np.flatnonzero(np.isfinite(unit.beads).any((1, 2)))[whole]
    pairs = place[contact_pairs(structure.select(traced[whole]))]
    return replace(unit, contacts=np.r_[np.c_[place, place], pairs])
