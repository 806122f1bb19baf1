"""A model with its hydrogens and end groups, as OpenMM wants it."""

import random
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import openmm
from jaxtyping import Bool, Float, Int
from openmm import app
from openmm.unit import angstrom
from pdbfixer import PDBFixer

from drfold_lib.metrics.hydrogens import with_hydrogens
from drfold_lib.metrics.ideal_geometry import BONDS
from drfold_lib.metrics.sites import TETRAHEDRAL, away_from, turned, unit
from drfold_lib.metrics.soundness import hydroxyl_ends
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_INDEX, ATOM_NAMES, LINK_LENGTH
from drfold_lib.structure.writing import write_structure

#: To a hydrogen's nucleus, in Å, by the element that carries it.
_HYDROGEN_BONDS = {"C": 1.09, "N": 1.01, "O": 0.96}
#: AMBER's 5' residues have no phosphate. With this hydroxyl cap on P, the inner ones serve.
_CAP, _CAP_OXYGEN = "OHE", "OP3"


@dataclass(frozen=True, eq=False)
class Molecule:
    """Heavy atoms in the order of the structure, then what is added to them."""

    #: In Å.
    positions: Float[np.ndarray, "atom 3"]
    #: The atom that each added one hangs on.
    parents: Int[np.ndarray, " added"]
    #: The first added atoms are the 5' caps' oxygens, this many; the rest are hydrogens.
    caps: int


def protonate(structure: Structure, links: Bool[np.ndarray, " res-1"]) -> Molecule:
    """Add hydrogens by geometry, a hydroxyl to each 5' phosphate and a proton to each free end."""
    index, heavy = atom_index(structure), int(structure.present.sum())
    spheres = with_hydrogens(structure)
    is_heavy = spheres.anchors == np.arange(len(spheres.anchors))
    anchors = spheres.anchors[~is_heavy]
    parents = (is_heavy.cumsum() - 1)[anchors]
    elements = np.array([name[0] for name in ATOM_NAMES])[np.nonzero(structure.present)[1]]
    lengths = np.array([[_HYDROGEN_BONDS[element]] for element in elements[parents]])
    bonds = unit(spheres.points[~is_heavy] - spheres.points[anchors])
    first, last = np.r_[not structure.is_circular, ~links], np.r_[~links, not structure.is_circular]
    bare = hydroxyl_ends(structure)
    first &= ~bare
    free_end = tuple(structure.atom(name)[bare] for name in ("O5'", "C5'", "C4'"))
    p, op1, op2, o5 = (structure.atom(name)[first] for name in ("P", "OP1", "OP2", "O5'"))
    o3, c3, c4 = (structure.atom(name)[last] for name in ("O3'", "C3'", "C4'"))
    cap = p + LINK_LENGTH * away_from(p, op1, op2, o5)
    hydroxyls = [
        oxygen + _HYDROGEN_BONDS["O"] * turned(oxygen, parent, reference, TETRAHEDRAL, np.pi)
        for oxygen, parent, reference in ((cap, p, o5), (o3, c3, c4), free_end)
    ]
    return Molecule(
        positions=np.concatenate(
            [spheres.points[is_heavy], cap, *hydroxyls, spheres.points[anchors] + lengths * bonds]
        ),
        parents=np.r_[
            index[first, ATOM_INDEX["P"]],
            heavy + np.arange(len(cap)),
            index[last, ATOM_INDEX["O3'"]],
            index[bare, ATOM_INDEX["O5'"]],
            parents,
        ],
        caps=len(cap),
    )


def with_pdbfixer_hydrogens(structure: Structure, molecule: Molecule, seed: int) -> Molecule:
    """The molecule with the hydrogens that PDBFixer places: slower, but relaxed among the rest."""
    platform = openmm.Platform.getPlatformByName("CPU")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.cif")
        write_structure(structure, path)
        fixer = PDBFixer(filename=str(path), platform=platform)
    # PDBFixer takes its random numbers and its thread count from the process.
    state, threads = random.getstate(), platform.getPropertyDefaultValue("Threads")
    try:
        random.seed(seed)
        platform.setPropertyDefaultValue("Threads", "1")
        fixer.addMissingHydrogens()
    finally:
        random.setstate(state)
        platform.setPropertyDefaultValue("Threads", threads)
    index, placed = atom_index(structure), np.array(fixer.positions.value_in_unit(angstrom))
    carried: dict[int, list[int]] = {}
    for bond in fixer.topology.bonds():
        hydrogen, parent = sorted(bond, key=lambda atom: atom.element.atomic_number)
        if hydrogen.element == app.element.hydrogen:
            key = index[parent.residue.index, ATOM_INDEX[parent.name]]
            carried.setdefault(key, []).append(hydrogen.index)
    positions = molecule.positions.copy()
    for atom, parent in enumerate(molecule.parents, start=int(structure.present.sum())):
        if carried.get(parent):
            bond = placed[carried[parent].pop()] - positions[parent]
            length = np.linalg.norm(positions[atom] - positions[parent])
            positions[atom] = positions[parent] + length * unit(bond)
    return replace(molecule, positions=positions)


def atom_index(structure: Structure) -> Int[np.ndarray, "res atom"]:
    """Each present atom's place among the heavy atoms."""
    return structure.present.cumsum().reshape(structure.present.shape) - 1


def particle_order(
    structure: Structure, molecule: Molecule
) -> tuple[Int[np.ndarray, " atom"], Int[np.ndarray, " atom"]]:
    """Which of the molecule's atoms each of OpenMM's particles is, and in which residue."""
    groups = _groups(structure, molecule)
    order = np.argsort(groups, kind="stable")
    return order, (groups[order] + 1) // 2


def _groups(structure: Structure, molecule: Molecule) -> Int[np.ndarray, " atom"]:
    """Twice each atom's residue. A cap has one less, and so comes just before its residue."""
    groups = 2 * np.nonzero(structure.present)[0]
    groups = np.r_[groups, groups[molecule.parents[: molecule.caps]] - 1]
    return np.r_[groups, groups[molecule.parents[molecule.caps :]]]


def topology(
    structure: Structure, links: Bool[np.ndarray, " res-1"], molecule: Molecule
) -> app.Topology:
    """OpenMM's topology, with its atoms in `particle_order`."""
    built, index = app.Topology(), atom_index(structure)
    present, bare = structure.present, hydroxyl_ends(structure)
    slots, groups = np.nonzero(present)[1], _groups(structure, molecule)
    heavy, count = len(slots), len(molecule.positions)
    names = [ATOM_NAMES[slot] for slot in slots] + [_CAP_OXYGEN] * molecule.caps
    names += [f"H{number % 1000}" for number in range(count - len(names))]
    order, atoms = particle_order(structure, molecule)[0], {}
    for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        group = groups[members[0]]
        if group % 2 or not built.getNumChains() or bare[group // 2]:
            chain = built.addChain()
        residue = built.addResidue(_CAP if group % 2 else structure.sequence[group // 2], chain)
        for atom in members:
            element = app.Element.getBySymbol(names[atom][0])
            atoms[atom] = built.addAtom(names[atom], element, residue)
    bonds = list(enumerate(molecule.parents, start=heavy))
    for row, letter in enumerate(structure.sequence):
        inner = [(ATOM_INDEX[a], ATOM_INDEX[b]) for a, b in BONDS[letter] if b in ATOM_INDEX]
        bonds += [
            (index[row, a], index[row, b]) for a, b in inner if present[row, a] and present[row, b]
        ]
    joined = index[:-1][links, ATOM_INDEX["O3'"]], index[1:][links, ATOM_INDEX["P"]]
    bonds += [(index[-1, ATOM_INDEX["O3'"]], index[0, ATOM_INDEX["P"]])] * structure.is_circular
    for a, b in [*bonds, *zip(*joined, strict=True)]:
        built.addBond(atoms[a], atoms[b])
    return built
