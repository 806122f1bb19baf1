"""A model as AMBER14 takes it for molecular dynamics."""

import io
from collections import Counter
from dataclasses import replace

import numpy as np
from openmm import app, unit

from drfold_lib.atoms.protonation import particle_order, protonate, topology
from drfold_lib.errors import InputError
from drfold_lib.metrics.soundness import required_links, soundness_faults
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import PHOSPHATE_SLOTS


def amber_pdb(structure: Structure) -> str:
    """With hydrogens, and a hydroxyl at each end: AMBER14 has no residue with a 5' phosphate."""
    if faults := soundness_faults(structure):
        raise InputError(f"the model is not sound ({faults[0]}); run `drfold refine` on it")
    links, coordinates = required_links(structure), structure.coordinates.copy()
    coordinates[np.r_[not structure.is_circular, ~links], PHOSPHATE_SLOTS] = np.nan
    bare = replace(structure, coordinates=coordinates)
    molecule = protonate(bare, links)
    built, order = topology(bare, links, molecule), particle_order(bare, molecule)[0]
    _name_hydrogens(built)
    for residue, chain, number in zip(
        built.residues(), bare.chain_names, bare.numbers, strict=True
    ):
        residue.chain.id, residue.id = str(chain), str(number)
    text = io.StringIO()
    app.PDBFile.writeModel(built, molecule.positions[order] * unit.angstrom, text, keepIds=True)
    if structure.is_circular:
        atoms = list(built.atoms())
        first = 1 + next(atom.index for atom in atoms if atom.name == "P")
        last = 1 + max(atom.index for atom in atoms if atom.name == "O3'")
        text.write(f"CONECT{first:5}{last:5}\nCONECT{last:5}{first:5}\n")
    return text.getvalue() + "END\n"


def _name_hydrogens(built: app.Topology) -> None:
    """By the wwPDB's rule: H8 on C8, HO2' on O2', H61 and H62 on N6, H5' and H5'' on C5'."""
    bonds = [sorted(bond, key=lambda atom: atom.element.atomic_number) for bond in built.bonds()]
    bonds = [bond for bond in bonds if bond[0].element == app.element.hydrogen]
    carried, named = Counter(parent for _, parent in bonds), Counter[app.Atom]()
    for hydrogen, parent in bonds:
        hydrogen.name = "H" + parent.name.lstrip("CN")
        if carried[parent] > 1:
            hydrogen.name += ("", "'")[named[parent]] if "'" in parent.name else "12"[named[parent]]
        named[parent] += 1
