"""The geometry checks that a target's view lists for each model."""

from typing import Any

import numpy as np

from drfold_lib.metrics.soundness import required_links, soundness_faults
from drfold_lib.metrics.stereochemistry import angle_rmsd, bond_rmsd
from drfold_lib.structure.model import Structure


def geometry_checks(model: Structure) -> dict[str, Any]:
    """Faults, if any; the shortest and longest O3'-P link; and departures from ideal geometry."""
    links = np.linalg.norm(model.atom("P")[1:] - model.atom("O3'")[:-1], axis=-1)
    links = links[required_links(model) & np.isfinite(links)]
    return {
        "faults": soundness_faults(model),
        "links": [float(links.min()), float(links.max())] if len(links) else None,
        "bonds": bond_rmsd(model),
        "angles": angle_rmsd(model),
    }
