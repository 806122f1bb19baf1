"""Contacts as a ranked list in CASP's RR format."""

import textwrap

import numpy as np
from jaxtyping import Float

from drfold_lib import __version__
from drfold_lib.metrics.contacts import CONTACT_DISTANCE, ranked_pairs
from drfold_lib.targets.target import folder_name

#: Less likely pairs are left out, once the list has a pair for every residue.
MIN_PROBABILITY = 0.05


def rr_text(target_id: str, chains: tuple[str, ...], contacts: Float[np.ndarray, "res res"]) -> str:
    """Rows of `i j 0 8 probability`, likeliest first. Residues count from 1, through all chains."""
    i, j = ranked_pairs(contacts)
    count = max(len(contacts), int((contacts[i, j] >= MIN_PROBABILITY).sum()))
    lines = [
        "PFRMAT RR",
        f"TARGET {folder_name(target_id)}",
        "AUTHOR drfold",
        f"METHOD drfold {__version__}; nearest heavy atoms within {CONTACT_DISTANCE:g} A",
        "MODEL 1",
        *textwrap.wrap("".join(chains), 50),
        *(
            f"{first + 1} {second + 1} 0 {CONTACT_DISTANCE:g} {contacts[first, second]:.3f}"
            for first, second in zip(i[:count], j[:count], strict=True)
        ),
        "END",
    ]
    return "\n".join(lines) + "\n"
