"""Derive folding/mean_nucleotides.json: each atom's median place in its residue's frame, in Å.

python benchmarks/mean_nucleotides.py STRUCTURES
"""

import json
import sys
from pathlib import Path

import numpy as np

from drfold_lib.folding.distance_restraints import MEAN_NUCLEOTIDES
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.nucleotides import ATOM_MASK, ATOM_NAMES, LETTERS, encode
from drfold_lib.structure.reading import read_structure, structure_files

structures = [read_structure(path) for path in structure_files(Path(sys.argv[1]))[::10]]
letters = np.concatenate([encode(each.sequence) for each in structures])
atoms = np.concatenate([each.coordinates for each in structures])
beads = np.concatenate([each.beads for each in structures])
whole = (np.isfinite(atoms[..., 0]) == ATOM_MASK[letters]).all(1) & np.isfinite(beads).all((1, 2))
local = Frames.from_beads(beads[whole]).invert().apply(atoms[whole])
table = {
    letter: {
        ATOM_NAMES[slot]: np.median(local[letters[whole] == index, slot], 0).round(1).tolist()
        for slot in np.flatnonzero(ATOM_MASK[index])
    }
    for index, letter in enumerate(LETTERS[:4])
}
MEAN_NUCLEOTIDES.write_text(json.dumps(table) + "\n")
