"""The weights of the hybrid potential and the effort spent on it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FoldSettings:
    #: Weight of the end-to-end potential (eq. 5); 0 leaves it out.
    e2e_weight: float = 1.0
    #: Weight of the geometry potential (eq. 6); 0 leaves it out.
    geometry_weight: float = 1.0
    #: Weight of the dihedrals within the geometry potential.
    dihedral_weight: float = 0.5
    #: Weight of the chain, base-pair and clash terms.
    physics_weight: float = 1.0
    #: Weight of another predictor's distance maps. With `geometry_weight` 0 they replace ours.
    outside_weight: float = 1.0
    #: How many of the best templates each guide a fold of their own.
    templates: int = 4
    #: Most L-BFGS steps from each start.
    steps: int = 300

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 <= value < float("inf"):
                raise ValueError(f"{name} must be zero or more")
        if not (self.e2e_weight or self.geometry_weight):
            raise ValueError("e2e_weight and geometry_weight cannot both be zero")
