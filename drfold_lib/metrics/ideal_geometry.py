"""Bond lengths in Å and angles in degrees, as measured in small-molecule crystals.

Sugar and phosphate are from Gelbin et al. (1996), over both puckers; bases are from Clowney et al.
(1996). An atom marked "+" is in the next residue.
"""

from drfold_lib.structure.nucleotides import LINK_LENGTH

# fmt: off
_BACKBONE = {
    "P OP1": 1.485, "P OP2": 1.485, "P O5'": 1.593, "O5' C5'": 1.440, "C5' C4'": 1.510,
    "C4' C3'": 1.524, "C3' C2'": 1.525, "C2' C1'": 1.528, "C1' O4'": 1.414, "O4' C4'": 1.453,
    "C3' O3'": 1.423, "C2' O2'": 1.413, "O3' +P": LINK_LENGTH,
    "OP1 P OP2": 119.6, "O5' P OP1": 108.1, "O5' P OP2": 108.3, "P O5' C5'": 120.9,
    "O5' C5' C4'": 110.2, "C5' C4' C3'": 115.5, "C5' C4' O4'": 109.2, "O4' C4' C3'": 105.5,
    "C4' C3' O3'": 110.6, "C2' C3' O3'": 111.0, "C4' C3' C2'": 102.7, "C3' C2' C1'": 101.5,
    "C3' C2' O2'": 113.3, "C1' C2' O2'": 110.6, "C2' C1' O4'": 106.4, "C1' O4' C4'": 109.6,
    "C3' O3' +P": 119.7, "O3' +P +O5'": 104.0, "O3' +P +OP1": 107.4, "O3' +P +OP2": 108.3,
}
#: Adenine, guanine.
_PURINES = {
    "C1' N9": (1.462, 1.459), "N1 C2": (1.339, 1.373), "C2 N3": (1.331, 1.323),
    "N3 C4": (1.344, 1.350), "C4 C5": (1.383, 1.379), "C5 C6": (1.406, 1.419),
    "C6 N1": (1.351, 1.391), "C5 N7": (1.388, 1.388), "N7 C8": (1.311, 1.305),
    "C8 N9": (1.373, 1.374), "N9 C4": (1.374, 1.375),
    "C6 N1 C2": (118.6, 125.1), "N1 C2 N3": (129.3, 123.9), "C2 N3 C4": (110.6, 111.9),
    "N3 C4 C5": (126.8, 128.6), "C4 C5 C6": (117.0, 118.8), "C5 C6 N1": (117.7, 111.5),
    "C4 C5 N7": (110.7, 110.8), "C5 N7 C8": (103.9, 104.3), "N7 C8 N9": (113.8, 113.1),
    "C8 N9 C4": (105.8, 106.4), "N9 C4 C5": (105.8, 105.4), "N3 C4 N9": (127.4, 126.0),
    "C6 C5 N7": (132.3, 130.4), "C8 N9 C1'": (127.7, 127.0), "C4 N9 C1'": (126.3, 126.5),
    "O4' C1' N9": (108.2, 108.2), "C2' C1' N9": (113.4, 113.4),
}
#: Cytosine, uracil.
_PYRIMIDINES = {
    "C1' N1": (1.470, 1.469), "N1 C2": (1.397, 1.381), "C2 N3": (1.353, 1.373),
    "N3 C4": (1.335, 1.380), "C4 C5": (1.425, 1.431), "C5 C6": (1.339, 1.337),
    "C6 N1": (1.367, 1.375), "C2 O2": (1.240, 1.219),
    "C6 N1 C2": (120.3, 121.0), "N1 C2 N3": (119.2, 114.9), "C2 N3 C4": (119.9, 127.0),
    "N3 C4 C5": (121.9, 114.6), "C4 C5 C6": (117.4, 119.7), "C5 C6 N1": (121.0, 122.7),
    "N1 C2 O2": (118.9, 122.8), "N3 C2 O2": (121.9, 122.2), "C6 N1 C1'": (120.8, 121.2),
    "C2 N1 C1'": (118.8, 117.7), "O4' C1' N1": (108.2, 108.2), "C2' C1' N1": (113.4, 113.4),
}
_GROUPS = {
    "A": {"C6 N6": 1.335, "N1 C6 N6": 118.6, "C5 C6 N6": 123.7},
    "G": {
        "C6 O6": 1.237, "N1 C6 O6": 119.9, "C5 C6 O6": 128.6,
        "C2 N2": 1.341, "N1 C2 N2": 116.2, "N3 C2 N2": 119.9,
    },
    "C": {"C4 N4": 1.335, "N3 C4 N4": 118.0, "C5 C4 N4": 120.2},
    "U": {"C4 O4": 1.232, "N3 C4 O4": 119.4, "C5 C4 O4": 125.9},
}
# fmt: on

_BASES: dict[str, dict[str, float]] = {
    letter: {atoms: values[column] for atoms, values in rings.items()} | _GROUPS[letter]
    for letters, rings in (("AG", _PURINES), ("CU", _PYRIMIDINES))
    for column, letter in enumerate(letters)
} | {"N": {}}


def _terms(size: int) -> dict[str, dict[tuple[str, ...], float]]:
    return {
        letter: {
            tuple(atoms.split()): value
            for atoms, value in (_BACKBONE | base).items()
            if len(atoms.split()) == size
        }
        for letter, base in _BASES.items()
    }


#: For each residue letter, the ideal value of each run of atoms.
BONDS, ANGLES = _terms(2), _terms(3)
