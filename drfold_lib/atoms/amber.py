"""Tethered energy minimisation in OpenMM, with the RNA part of AMBER14 (OL3)."""

import functools
import os
from collections.abc import Iterator

import numpy as np
import openmm
from jaxtyping import Bool, Float
from openmm import unit

from drfold_lib.atoms.descent import Springs, Vectors, descend
from drfold_lib.atoms.parameters import Parameters, Terms, parameters_of
from drfold_lib.atoms.protonation import Molecule, particle_order
from drfold_lib.devices import chosen_device
from drfold_lib.structure.model import Structure

#: In nm. The reaction field fades charges out towards it, which stands in for water and ions.
CUTOFF = 0.6
_NM = 0.1
#: In kJ/mol for each residue: minimisation has converged when a step gains less.
_TOLERANCE = 9.0
#: AMBER's factors for the charges and the Lennard-Jones energy of atoms three bonds apart.
_ONE_FOUR = 1 / 1.2, 1 / 2
#: In kJ/mol. The wall starts at an improper torsion's sine that no relaxed centre falls to.
_WALL, _WALL_SINE = 5000.0, 0.35
#: In nm. OpenMM lists neighbours anew long before an atom has moved this far.
_FAR = 0.5


def best_platform() -> str:
    return "CUDA" if chosen_device() != "cpu" and cuda_starts() else "CPU"


@functools.cache
def cuda_starts() -> bool:
    """OpenMM can list a CUDA platform that no context can be made on."""
    system = openmm.System()
    system.addParticle(1.0)
    try:
        _context(system, "CUDA", threads=1)
    except openmm.OpenMMException:
        return False
    return True


def _context(system: openmm.System, platform: str, threads: int) -> openmm.Context:
    own = {"Precision": "mixed"} if platform == "CUDA" else {"Threads": str(threads)}
    return openmm.Context(
        system,
        openmm.VerletIntegrator(0.001),
        openmm.Platform.getPlatformByName(platform),
        own | {"DeterministicForces": "true"},
    )


class Amber:
    """The force field applied to one sequence. It serves every model of that sequence."""

    def __init__(
        self, structure: Structure, links: Bool[np.ndarray, " res-1"], molecule: Molecule
    ) -> None:
        parameters = parameters_of(structure, links)
        self.system = _system(parameters)
        #: Which of a molecule's atoms each particle is.
        self.order = particle_order(structure, molecule)[0]
        self._heavy = self.order < structure.present.sum()
        self._springs, self._tolerance = Springs(parameters), _TOLERANCE * len(structure)
        self._contexts: dict[tuple[str, int], openmm.Context] = {}

    def minimise(
        self, molecule: Molecule, stiffness: float, steps: int, platform: str, threads: int
    ) -> Float[np.ndarray, "heavy 3"]:
        """The heavy atoms in Å, each tethered to its start with `stiffness` kJ/mol/Å²."""
        centre = molecule.positions.mean(0)
        start, tethers = molecule.positions[self.order] - centre, 2 * stiffness * self._heavy
        context = self._context_for(start, platform, threads)

        def objective(x: Vectors) -> tuple[float, Vectors]:
            context.setPositions(x * _NM)
            state, pull = context.getState(energy=True, forces=True), tethers[:, None] * (start - x)
            energy = state.getPotentialEnergy().value_in_unit(unit.kilojoule_per_mole)
            forces = state.getForces(asNumpy=True).value_in_unit_system(unit.md_unit_system)
            return energy + np.vdot(pull, start - x) / 2, forces * _NM + pull

        solve = self._springs.solver(start, tethers)
        relaxed = descend(objective, start, solve, steps, self._tolerance)
        self._contexts[platform, threads] = context
        return relaxed[self._heavy] + centre

    def _context_for(self, start: Vectors, platform: str, threads: int) -> openmm.Context:
        """The last one, unless it could remember anything that would change the rounding: a
        neighbour list that is still good, or on a GPU the order of the atoms."""
        used = self._contexts.pop((platform, threads), None)
        if used is not None and platform == "CPU":
            last = used.getState(positions=True).getPositions(asNumpy=True)
            if np.abs(last.value_in_unit(unit.nanometer) - start * _NM).max() > _FAR:
                return used
        return _context(self.system, platform, threads)


_latest: dict[tuple[str, bytes], Amber] = {}
# OpenMM's threads do not survive a fork, which would then wait for them for ever.
os.register_at_fork(before=_latest.clear)


def amber_for(structure: Structure, links: Bool[np.ndarray, " res-1"], molecule: Molecule) -> Amber:
    """The system of this sequence. The latest is kept, since a target's models come together."""
    key = (
        structure.sequence,
        np.r_[links, structure.is_circular].tobytes() + structure.present.tobytes(),
    )
    if key not in _latest:
        _latest.clear()
        _latest[key] = Amber(structure, links, molecule)
    return _latest[key]


def _system(parameters: Parameters) -> openmm.System:
    """AMBER, and walls that keep each ribose centre and its hydrogen on their side.

    AMBER itself favours neither hand, and one step away from a clash can carry a hydrogen through.
    """
    system, nonbonded = openmm.System(), openmm.NonbondedForce()
    nonbonded.setNonbondedMethod(openmm.NonbondedForce.CutoffNonPeriodic)
    nonbonded.setCutoffDistance(CUTOFF)
    for values in parameters.atoms.values.tolist():
        # Nothing here depends on mass.
        system.addParticle(1.0)
        nonbonded.addParticle(*values)
    nonbonded.createExceptionsFromBonds(parameters.bonds.particles.tolist(), *_ONE_FOUR)
    bonds, angles = openmm.HarmonicBondForce(), openmm.HarmonicAngleForce()
    for row in _rows(parameters.bonds):
        bonds.addBond(*row)
    for row in _rows(parameters.angles):
        angles.addAngle(*row)
    torsions = openmm.PeriodicTorsionForce()
    for a, b, c, d, periodicity, phase, constant in _rows(parameters.torsions):
        torsions.addTorsion(a, b, c, d, int(periodicity), phase, constant)
    walls = openmm.CustomTorsionForce(f"{_WALL} * max(0, {_WALL_SINE} - side * sin(theta))^2")
    walls.addPerTorsionParameter("side")
    for *atoms, side in _rows(parameters.centres):
        walls.addTorsion(*atoms, [side])
    for force in (nonbonded, bonds, angles, torsions, walls):
        system.addForce(force)
    return system


def _rows(terms: Terms) -> Iterator[tuple[float, ...]]:
    return zip(*terms.particles.T.tolist(), *terms.values.T.tolist(), strict=True)
