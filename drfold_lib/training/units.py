"""From a structure file to the units of a data set."""

from drfold_lib.structure.model import Structure
from drfold_lib.structure.units import split_structure, trace
from drfold_lib.training.dataset import Unit


def split_units(entry: str, structure: Structure) -> list[Unit]:
    """Units with enough placed residues to learn from."""
    return [Unit(entry, *trace(part)) for part in split_structure(structure)]
