"""The networks' predictions as a work folder in DRfold's format, which `work_folder` reads."""

import io
from typing import Any

import numpy as np
from jaxtyping import Float

from drfold_lib.folding.consensus import mean_geometry
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction
from drfold_lib.structure.geometry import DIHEDRAL_BINS, DIHEDRALS, DISTANCES
from drfold_lib.structure.nucleotides import CHAIN_SEPARATOR


def work_folder_files(
    name: str,
    chains: tuple[str, ...],
    frames: list[FramePrediction],
    geometries: list[GeometryPrediction],
) -> dict[str, bytes]:
    """The contents of seq.fasta, of each member's e2e_*.npy and of the ensemble's geo.npy."""
    geometry, length = mean_geometry(geometries), sum(map(len, chains))
    in_range = {key: len(distance.paper_edges) for key, distance in DISTANCES.items()}
    in_range |= dict.fromkeys(DIHEDRALS, DIHEDRAL_BINS)
    maps = {key: _paper_map(geometry, key, bins, length) for key, bins in in_range.items()}
    return {
        "seq.fasta": f">{name}\n{CHAIN_SEPARATOR.join(chains)}\n".encode(),
        **{
            f"e2e_{k}.npy": _npy(member.beads.astype(np.float32)) for k, member in enumerate(frames)
        },
        "geo.npy": _npy(maps),
    }


def _paper_map(
    geometry: GeometryPrediction, key: str, in_range: int, length: int
) -> Float[np.ndarray, "res res bin"]:
    """Our bins past the paper's range become one. A pair that is not listed is out of range."""
    probability = getattr(geometry, key)
    dense = np.zeros((length, length, in_range + 1), dtype=np.float16)
    dense[..., -1] = 1
    i, j = geometry.pairs.T
    dense[i, j] = dense[j, i] = np.c_[probability[:, :in_range], probability[:, in_range:].sum(1)]
    return dense


def _npy(value: Any) -> bytes:
    file = io.BytesIO()
    np.save(file, value)
    return file.getvalue()
