"""What is too large or too broken to score."""

import numpy as np

from drfold_lib.errors import InputError
from drfold_lib.structure.model import Structure

#: Alignment takes time and memory in the product of the two lengths.
MAX_RESIDUES = 10_000
#: Every chain is compared with every other. A gap in space counts as a chain's end.
MAX_CHAINS = 200
#: In Å.
MAX_COORDINATE = 1e6
#: A 5 Å cube holds some 20 heavy atoms at most. Neighbour lists grow with the square of this.
_CELL, MAX_ATOMS_IN_CELL = 5.0, 300


def require_scorable(structure: Structure, role: str) -> None:
    """Refuse a structure that is past a limit. `role` names it in the message."""
    if len(structure) > MAX_RESIDUES:
        raise InputError(
            f"the {role} has {len(structure):,} nt, past the limit of {MAX_RESIDUES:,};"
            " give fewer chains"
        )
    if (chains := structure.chain_index[-1] + 1) > MAX_CHAINS:
        raise InputError(
            f"the {role} has {chains:,} chains, past the limit of {MAX_CHAINS}; give fewer chains"
        )
    points = structure.coordinates[structure.present]
    if not np.abs(points).max(initial=0.0) < MAX_COORDINATE:
        raise InputError(f"the {role} has a coordinate that is not a number below 1,000,000 Å")
    cells = np.sort(np.floor(points / _CELL) @ [1.0, 2.0**16, 2.0**32])
    if (cells[MAX_ATOMS_IN_CELL:] == cells[:-MAX_ATOMS_IN_CELL]).any():
        raise InputError(
            f"the {role} has over {MAX_ATOMS_IN_CELL} atoms in one {_CELL:.0f} Å cube; check that"
            " its coordinates are in Å, and remove atoms that were never placed"
        )
