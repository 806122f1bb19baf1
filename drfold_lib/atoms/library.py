"""Mean shapes of nucleotides, suites, base pairs and helical steps. `derive` makes them."""

import dataclasses
import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.atoms.skeleton import SLOTS
from drfold_lib.files import atomic_path
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.nucleotides import BACKBONE_ATOMS, CAN_PAIR

FORMAT_VERSION = 1
LIBRARY_PATH = Path(__file__).with_name("shapes.npz")
#: The index of each canonical pair of A, C, G and U among the six, or -1.
PAIR_TYPES: Int[np.ndarray, "letter letter"] = np.where(
    CAN_PAIR[:4, :4], np.cumsum(CAN_PAIR[:4, :4]).reshape(4, 4) - 1, -1
)


@dataclass(frozen=True, eq=False)
class Library:
    """Coordinates are in Å, in the layouts of `skeleton`. Costs are negative log-probabilities."""

    #: Each base with its C1', in atom slots.
    bases: Float[np.ndarray, "letter atom 3"]
    #: C3'-endo, then C2'-endo.
    sugars: Float[np.ndarray, "pucker point 3"]
    phosphate: Float[np.ndarray, "point 3"]
    hinges: Float[np.ndarray, "hinge 3 3"]
    #: The commonest, which is A-form, comes first.
    conformers: Float[np.ndarray, "conformer suite_point 3"]
    #: Of each conformer's first residue.
    puckers: Int[np.ndarray, " conformer"]
    #: Of one coordinate among a conformer's members, in Å².
    variances: Float[np.ndarray, " conformer"]
    start_costs: Float[np.ndarray, " conformer"]
    transition_costs: Float[np.ndarray, "conformer conformer"]
    #: Of a suite's pairing state, and of its two letters, given its conformer.
    pairing_costs: Float[np.ndarray, "state conformer"]
    letter_costs: Float[np.ndarray, "letter letter conformer"]
    pairs: Float[np.ndarray, "pair_type 2 point 3"]
    #: By the types of the pairs (i, j) and (i+1, j-1); residues as in `stacked_pairs`.
    steps: Float[np.ndarray, "pair_type pair_type 4 point 3"]

    def dress(
        self, skeleton: Float[np.ndarray, "*res point 3"], letters: Int[np.ndarray, " *res"]
    ) -> Float[np.ndarray, "*res atom 3"]:
        """Every heavy atom: the skeleton with an ideal base laid on its last three points."""
        stubs = self.bases[np.arange(4)[:, None], SLOTS[:, -3:]]
        atoms = Frames.fit(stubs[letters], skeleton[..., -3:, :]).apply(self.bases[letters])
        atoms[..., : len(BACKBONE_ATOMS), :] = skeleton[..., :-3, :]
        return atoms

    def save(self, path: Path) -> None:
        arrays = {
            name: array.astype(np.float16 if name.endswith("costs") else np.float32)
            for name, array in dataclasses.asdict(self).items()
        }
        with atomic_path(path) as scratch:
            np.savez_compressed(scratch, allow_pickle=False, version=FORMAT_VERSION, **arrays)


@functools.cache
def load_library(path: Path = LIBRARY_PATH) -> Library:
    with np.load(path) as stored:
        if stored["version"] != FORMAT_VERSION:
            raise ValueError(f"{path}: format {stored['version']} is not {FORMAT_VERSION}")
        arrays = {f.name: stored[f.name].astype(np.float64) for f in dataclasses.fields(Library)}
    return Library(**arrays | {"puckers": arrays["puckers"].astype(np.int64)})
