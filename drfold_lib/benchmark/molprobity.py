"""The MolProbity score of an RNA, which DRfold's paper reports."""

import numpy as np
import pandas as pd

#: The score's terms are for clashes, rotamers and the Ramachandran plot (Chen et al. 2010). With no
#: amino acid, no rotamer is an outlier and no residue is favoured, so the last two are constant.
_CLASH_WEIGHT, _CONSTANT = 0.426, 0.25 * np.log1p(100 - 2) + 0.5


def molprobity_score(clashscore: pd.Series) -> pd.Series:
    """Lower is better, and 1.65 is the best that an RNA can get."""
    return _CLASH_WEIGHT * np.log1p(clashscore) + _CONSTANT
