"""One geometry from an ensemble's, and the base pairs that it implies."""

import numpy as np
from jaxtyping import Float, Int
from scipy.ndimage import maximum_filter

from drfold_lib.networks.predictions import GeometryPrediction
from drfold_lib.targets.target import Restraint

#: A contact counts from this probability and this far along the chain, and not within this many
#: residues of a base pair. Its nearest heavy atoms are within this many Å.
_MIN_CONTACT, _MIN_CONTACT_SPAN, _BESIDE_PAIR, _CONTACT_DISTANCE = 0.3, 5, 2, 8.0
#: Its weight, against that of a distance that the user gives.
_CONTACT_WEIGHT = 0.03


def mean_geometry(members: list[GeometryPrediction]) -> GeometryPrediction:
    """Each pair's mean over the members that list it."""
    listed = np.concatenate([member.pairs for member in members]).astype(np.int64)
    _, first, row, count = np.unique(
        listed[:, 0] << 32 | listed[:, 1],
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    rows = np.split(row, np.cumsum([len(member.pairs) for member in members])[:-1])
    means = {}
    for name in vars(members[0]).keys() - {"pairs"}:
        total = np.zeros((len(first), *getattr(members[0], name).shape[1:]), dtype=np.float32)
        for member, own in zip(members, rows, strict=True):
            total[own] += getattr(member, name)
        means[name] = (total.T / count.astype(np.float32)).T
    return GeometryPrediction(pairs=listed[first], **means)


def contact_restraints(
    contacts: Float[np.ndarray, "res res"] | None, partners: Int[np.ndarray, " res"]
) -> list[Restraint]:
    """Confident tertiary contacts, chosen as in section 2.4 of the SPOT-RNA-2D paper."""
    if contacts is None:
        return []
    paired = partners[:, None] == np.arange(len(partners))
    tertiary = np.triu(contacts, _MIN_CONTACT_SPAN) * ~maximum_filter(paired, 2 * _BESIDE_PAIR + 1)
    i, j = np.nonzero(tertiary > _MIN_CONTACT)
    order = np.argsort(-tertiary[i, j], kind="stable")[: len(partners) // 2]
    return [
        Restraint(a, b, 0.0, _CONTACT_DISTANCE, weight=_CONTACT_WEIGHT * float(tertiary[a, b]))
        for a, b in zip(i[order].tolist(), j[order].tolist(), strict=True)
    ]
