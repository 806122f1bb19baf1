import numpy as np
import pytest

from drfold_lib.atoms.rebuild import rebuild
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.model import Structure

#: Radius in Å, angle in degrees and height in Å of P, C4' and N in an A-form helix.
_CYLINDER = np.array([[8.8, 73.0, -3.8], [9.7, 47.5, -3.1], [7.1, 37.0, -1.0]])


def _duplex(first, second):
    radius, angle, height = _CYLINDER.T
    steps = np.arange(len(first))[:, None]
    strands = []
    for sign in (1, -1):
        turn, rise = np.radians(32.7 * steps - sign * angle), 2.8 * steps - sign * height
        strands.append(np.stack([radius * np.cos(turn), radius * np.sin(turn), rise], -1)[::sign])
    beads = Frames.from_beads(np.concatenate(strands)).beads
    return Structure.from_beads((first, second), beads), np.arange(len(beads))[::-1].copy()


@pytest.fixture(scope="session")
def duplex():
    """Makes the beads of a double helix from its two strands, and their partners."""
    return _duplex


@pytest.fixture(scope="session")
def helix():
    return rebuild(*_duplex("GACUGC", "GCAGUC"))


@pytest.fixture(scope="session")
def pseudoknot(predicted):
    return predicted("knot")
