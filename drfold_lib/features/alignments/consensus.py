"""How much an alignment favours each base pair, as energies to add to the query's own.

As in PETfold, evolution and thermodynamics are weighed together, so that weak evidence changes
little, and a helix that only the query has survives.
"""

import numpy as np
import RNA
from jaxtyping import Float

from drfold_lib.features.alignments.alignment import GAP
from drfold_lib.features.alignments.features import AlignmentFeatures
from drfold_lib.structure.nucleotides import CAN_PAIR, decode

#: In kcal/mol: for each e-fold that a coupling stands above the noise, for a pair that RNAalifold
#: is sure of, and for a pair that no other row can form.
COUPLING_BONUS, CONSENSUS_BONUS, CONFLICT_PENALTY = 1.0, 1.5, 2.0
#: Couplings of this size are half believed; a few rows cannot give more.
_HALF_BELIEVED = 0.05
_MIN_ROWS = 3
#: RNAalifold takes minutes beyond this length.
_MAX_FOLDED = 800


def pair_energies(alignment: AlignmentFeatures) -> Float[np.ndarray, "res res"]:
    """In kcal/mol; negative favours the pair."""
    couplings = np.maximum(alignment.couplings, 0)
    standing = np.log(np.maximum(couplings / alignment.noise, 1))
    energies = -COUPLING_BONUS * standing * couplings / (couplings + _HALF_BELIEVED)
    profile = alignment.profile
    energies += CONFLICT_PENALTY * (1 - profile @ CAN_PAIR[:GAP, :GAP] @ profile.T) * (standing < 1)
    if len(alignment.sample) >= _MIN_ROWS and len(couplings) <= _MAX_FOLDED:
        energies -= CONSENSUS_BONUS * consensus_probabilities(alignment)
    return energies


def consensus_probabilities(alignment: AlignmentFeatures) -> Float[np.ndarray, "res res"]:
    """RNAalifold's pair probabilities for the sampled rows, with RIBOSUM scoring, for i < j."""
    details = RNA.md()
    # Bernhart et al. 2008 found these weights best with RIBOSUM scores.
    details.ribo, details.cv_fact, details.nc_fact = 1, 0.6, 0.5
    rows = [decode(row).replace("N", "-") for row in alignment.sample]
    compound = RNA.fold_compound(rows, details)
    compound.exp_params_rescale(compound.mfe()[1])
    compound.pf()
    return np.nan_to_num(np.array(compound.bpp())[1:, 1:])
