"""Which points are near each other."""

import numpy as np
from jaxtyping import Float, Int
from scipy.spatial import cKDTree


def quick_tree(points: Float[np.ndarray, "point 3"]) -> cKDTree:
    """For a single search, in which balancing the tree would cost more than it saves."""
    return cKDTree(points, balanced_tree=False, compact_nodes=False)


def close_pairs(points: Float[np.ndarray, "point 3"], reach: float) -> Int[np.ndarray, "pair 2"]:
    """Each two points within `reach`, the earlier first."""
    return quick_tree(points).query_pairs(reach, output_type="ndarray")
