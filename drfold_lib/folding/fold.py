"""From the networks' predictions to ranked coarse models."""

import numpy as np
from jaxtyping import Float
from scipy.ndimage import gaussian_filter1d

from drfold_lib.folding import sources
from drfold_lib.folding.coarse import CoarseModel
from drfold_lib.folding.confidence import predicted_lddt, predicted_tm
from drfold_lib.folding.consensus import likely_pairs, mean_geometry
from drfold_lib.folding.knowledge import Knowledge
from drfold_lib.folding.potential import Potential
from drfold_lib.folding.restraints import Restraints
from drfold_lib.folding.settings import FoldSettings
from drfold_lib.folding.sources import T
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.nucleotides import chain_index, encode


def fold(
    chains: tuple[str, ...],
    frames: list[FramePrediction],
    geometries: list[GeometryPrediction],
    settings: FoldSettings,
    models: int,
    seed: int,
    knowledge: Knowledge,
) -> list[CoarseModel]:
    """Minimise the hybrid potential from each start, and return `models` of them, best first."""
    rng = np.random.default_rng(seed)
    letters = encode("".join(chains))
    known = np.full(len(letters), -1) if knowledge.partners is None else knowledge.partners
    geometry = mean_geometry(geometries)
    partners, probability = likely_pairs(geometry, letters, known)
    learnt = Restraints()
    if settings.geometry_weight:
        learnt += sources.geometry_restraints(
            geometry, settings.geometry_weight, settings.dihedral_weight
        )
    if settings.e2e_weight:
        for member in frames:
            trust = (
                T["ew"]
                * settings.e2e_weight
                / len(frames)
                / member.error.astype(np.float64) ** T["ep"]
            )
            learnt += sources.model_restraints(member.beads, trust, rng)

    def potential(strength: float) -> Potential:
        strength *= settings.physics_weight
        chain = sources.chain_restraints(chain_index(chains), strength * T["link"])
        pairs = sources.pair_restraints(
            partners, strength * T["pw"] * np.where(known < 0, probability, 10)
        )
        return Potential(learnt + chain + pairs, strength * T["clash"])

    loose, firm = potential(T["soft"]), potential(1.0)
    folded = []
    for index in range(max(models, len(frames))):
        start = frames[index % len(frames)].beads.astype(np.float64)
        origin = f"e2e_{index % len(frames)}"
        if index >= len(frames):
            start, origin = _shake(start, rng), f"{origin}_shaken"
        model, _ = loose.minimise(Frames.from_beads(start), settings.steps // 2)
        model, energy = firm.minimise(model, settings.steps // 2)
        confidence = predicted_tm(model, frames), predicted_lddt(model.beads, geometry)
        folded.append(CoarseModel(model.beads, partners, energy, *confidence, origin))
    return sorted(folded, key=lambda model: model.energy)[:models]


def _shake(
    beads: Float[np.ndarray, "res 3 3"], rng: np.random.Generator
) -> Float[np.ndarray, "res 3 3"]:
    drift = gaussian_filter1d(rng.normal(size=(len(beads), 1, 3)), 4, axis=0)
    return beads + drift * 0.4 * beads.std((0, 1)).mean() / drift.std()
