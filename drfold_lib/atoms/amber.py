"""Tethered energy minimisation in OpenMM, with the RNA part of AMBER14 (OL3)."""

import functools
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import openmm
from jaxtyping import Bool, Float, Int
from openmm import app, unit

from drfold_lib.atoms.protonation import Molecule, topology
from drfold_lib.devices import chosen_device
from drfold_lib.structure.geometry import dihedral_angle
from drfold_lib.structure.model import Structure

#: In nm. The reaction field fades charges out towards it, which stands in for water and ions.
CUTOFF = 0.8
_NM = 0.1
#: In kJ/mol/nm: the RMS force at which minimisation stops early.
_TOLERANCE = 10.0
_CENTRES = ("C1'", "C2'", "C3'", "C4'")
#: In kJ/mol. The wall starts at an improper torsion's sine that no relaxed centre falls to.
_WALL, _WALL_SINE = 5000.0, 0.35


@functools.cache
def _force_field() -> app.ForceField:
    return app.ForceField("amber14/RNA.OL3.xml")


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


@dataclass(frozen=True, eq=False)
class Amber:
    """The force field applied to one sequence. It serves every model of that sequence."""

    system: openmm.System
    tethers: openmm.CustomExternalForce
    #: Which of a molecule's atoms each particle is.
    order: Int[np.ndarray, " atom"]
    #: The particles that are heavy atoms of the structure.
    heavy: Int[np.ndarray, " heavy"]

    def minimise(
        self, molecule: Molecule, stiffness: float, steps: int, platform: str, threads: int
    ) -> Float[np.ndarray, "heavy 3"]:
        """The heavy atoms in Å, each tethered to its start with `stiffness` kJ/mol/Å²."""
        centre = molecule.positions.mean(0)
        start = (molecule.positions[self.order] - centre) * _NM
        for tether, particle in enumerate(self.heavy.tolist()):
            self.tethers.setParticleParameters(tether, particle, start[particle].tolist())
        # A used context keeps its neighbour list, whose order would change the rounding.
        context = _context(self.system, platform, threads)
        context.setParameter("stiffness", stiffness / _NM**2)
        context.setPositions(start)
        openmm.LocalEnergyMinimizer.minimize(context, _TOLERANCE, steps)
        positions = context.getState(getPositions=True).getPositions(asNumpy=True)
        return positions.value_in_unit(unit.angstrom)[self.heavy] + centre


_latest: dict[tuple[str, bytes], Amber] = {}


def amber_for(structure: Structure, links: Bool[np.ndarray, " res-1"], molecule: Molecule) -> Amber:
    """The system of this sequence. The latest is kept, since a target's models come together."""
    key = structure.sequence, links.tobytes() + structure.present.tobytes()
    if key not in _latest:
        _latest.clear()
        _latest[key] = _parameterise(structure, links, molecule)
    return _latest[key]


def _parameterise(
    structure: Structure, links: Bool[np.ndarray, " res-1"], molecule: Molecule
) -> Amber:
    built, order = topology(structure, links, molecule)
    system = _force_field().createSystem(
        built,
        nonbondedMethod=app.CutoffNonPeriodic,
        nonbondedCutoff=CUTOFF * unit.nanometer,
        removeCMMotion=False,
    )
    tethers = openmm.CustomExternalForce("stiffness * ((x-x0)^2 + (y-y0)^2 + (z-z0)^2)")
    tethers.addGlobalParameter("stiffness", 0.0)
    for name in ("x0", "y0", "z0"):
        tethers.addPerParticleParameter(name)
    heavy = np.flatnonzero(order < structure.present.sum())
    for particle in heavy.tolist():
        tethers.addParticle(particle, [0.0, 0.0, 0.0])
    system.addForce(tethers)
    system.addForce(_chirality_guard(built, molecule.positions[order]))
    return Amber(system, tethers, order, heavy)


def _chirality_guard(
    built: app.Topology, positions: Float[np.ndarray, "atom 3"]
) -> openmm.CustomTorsionForce:
    """Walls that keep each ribose centre and its hydrogen on the side where they are.

    AMBER itself favours neither hand, and one step away from a clash can carry a hydrogen through.
    """
    neighbours: dict[int, list[app.Atom]] = defaultdict(list)
    for bond in built.bonds():
        for centre, other in (bond, bond[::-1]):
            if centre.name in _CENTRES:
                neighbours[centre.index].append(other)
    torsions = []
    for centre, around in neighbours.items():
        hydrogen, a, b, c = (n.index for n in sorted(around, key=lambda n: n.element.atomic_number))
        torsions += [(a, b, c, centre), (a, b, centre, hydrogen)]
    sides = np.sign(dihedral_angle(*positions[np.transpose(torsions)]))
    guard = openmm.CustomTorsionForce(f"{_WALL} * max(0, {_WALL_SINE} - side * sin(theta))^2")
    guard.addPerTorsionParameter("side")
    for atoms, side in zip(torsions, sides.tolist(), strict=True):
        guard.addTorsion(*atoms, [side])
    return guard
