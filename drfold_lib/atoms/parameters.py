"""AMBER14's (OL3) parameters for a whole chain, put together from those of each kind of residue.

OpenMM takes longer to match its force field to a chain than to minimise it. So it is matched once
to a few residues, and each residue of their kind gets a copy of their terms.
"""

import functools
from collections import defaultdict
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import openmm
from jaxtyping import Bool, Float, Int
from openmm import app

from drfold_lib.atoms.protonation import particle_order, protonate, topology
from drfold_lib.metrics.soundness import hydroxyl_ends
from drfold_lib.structure.geometry import dihedral_angle
from drfold_lib.structure.model import Structure

FORCE_FIELD = "amber14/RNA.OL3.xml"
_CENTRES = ("C1'", "C2'", "C3'", "C4'")


class Terms(NamedTuple):
    """Of one force: the particles of each term, and its parameters in OpenMM's units."""

    particles: Int[np.ndarray, "term corner"]
    values: Float[np.ndarray, "term parameter"]


class Parameters(NamedTuple):
    #: Charge, σ and ε.
    atoms: Terms
    #: Length and force constant.
    bonds: Terms
    #: Angle and force constant.
    angles: Terms
    #: Periodicity, phase and force constant.
    torsions: Terms
    #: Improper torsions about each ribose centre, with the sign that they have in D-ribose.
    centres: Terms


#: A residue's letter, whether it is linked before and after, and whether it has a 5' hydroxyl.
_Kind = tuple[str, bool, bool, bool]
#: Each kind's terms, with particles counted from its first. A link's terms go with the residue
#: before it, since the atoms that they reach in the next are the same for every letter.
_by_kind: dict[_Kind, Parameters] = {}


def parameters_of(structure: Structure, links: Bool[np.ndarray, " res-1"]) -> Parameters:
    """For a sound model. Its particles are in `particle_order`."""
    kinds = _kinds(structure, links)
    for row, kind in enumerate(kinds):
        if kind not in _by_kind:
            rows = np.arange(row - kind[1], row + kind[2] + 1) % len(kinds)
            _learn(structure.select(rows), np.ones(len(rows) - 1, bool))
    residues = [_by_kind[kind] for kind in kinds]
    *starts, count = np.cumsum([0, *(len(each.atoms.values) for each in residues)])
    return Parameters(
        *(
            Terms(
                np.concatenate([t.particles + k for t, k in zip(force, starts, strict=True)])
                % count,
                np.concatenate([terms.values for terms in force]),
            )
            for force in zip(*residues, strict=True)
        )
    )


def _kinds(structure: Structure, links: Bool[np.ndarray, " res-1"]) -> list[_Kind]:
    linked, bare = links.tolist(), hydroxyl_ends(structure).tolist()
    ring = structure.is_circular
    return list(zip(structure.sequence, [ring, *linked], [*linked, ring], bare, strict=True))


@functools.cache
def _force_field() -> app.ForceField:
    return app.ForceField(FORCE_FIELD)


def _learn(sample: Structure, links: Bool[np.ndarray, " res-1"]) -> None:
    molecule = protonate(sample, links)
    order, residues = particle_order(sample, molecule)
    built = topology(sample, links, molecule)
    system = _force_field().createSystem(built)
    # OpenMM's getters wrap each number in a unit, which takes ten times as long.
    tree = ElementTree.fromstring(openmm.XmlSerializer.serialize(system))

    def read(path: str, corners: int, *names: str) -> Terms:
        found = tree.findall(f"Forces/Force/{path}")
        keys = [f"p{corner + 1}" for corner in range(corners)] + list(names)
        table = np.array([[float(each.attrib[key]) for key in keys] for each in found])
        particles = table[:, :corners].astype(int) if corners else np.arange(len(table))[:, None]
        return Terms(particles, table[:, corners:])

    whole = Parameters(
        atoms=read("Particles/Particle", 0, "q", "sig", "eps"),
        bonds=read("Bonds/Bond", 2, "d", "k"),
        angles=read("Angles/Angle", 3, "a", "k"),
        torsions=read("Torsions/Torsion", 4, "periodicity", "phase", "k"),
        centres=_centres(built, molecule.positions[order]),
    )

    def share(terms: Terms, row: int) -> Terms:
        own = residues[terms.particles.min(1)] == row
        particles, values = terms.particles[own] - (residues < row).sum(), terms.values[own]
        # In one order whatever the sample, so that sums round alike.
        ranked = np.lexsort((*values.T, *particles.T))
        return Terms(particles[ranked], values[ranked])

    for row, kind in enumerate(_kinds(sample, links)):
        if kind not in _by_kind:
            _by_kind[kind] = Parameters(*(share(terms, row) for terms in whole))


def _centres(built: app.Topology, positions: Float[np.ndarray, "atom 3"]) -> Terms:
    """One torsion for the side of each centre, and one for that of its hydrogen."""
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
    return Terms(np.array(torsions), sides[:, None])
