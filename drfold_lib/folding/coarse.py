"""What folding hands to the all-atom rebuild."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int


@dataclass(frozen=True, eq=False)
class CoarseModel:
    #: P, C4' and the glycosidic N, in Å.
    beads: Float[np.ndarray, "res 3 3"]
    #: Canonical partners, or -1.
    partners: Int[np.ndarray, " res"]
    energy: float
    #: Predicted TM-score.
    confidence: float
    #: Predicted lDDT, from 0 to 100.
    residue_confidence: Float[np.ndarray, " res"]
    #: The start that it was folded from.
    origin: str
    #: The templates that shaped it, joined by commas.
    templates: str = ""
    #: `fold`, `helices` or `guess`.
    verdict: str = "guess"
