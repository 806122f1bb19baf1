import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from drfold_lib.structure.frames import IDEAL_BEADS, Frames
from drfold_lib.structure.geometry import DISTANCES


@pytest.mark.parametrize("seed", range(5))
def test_frames_are_the_least_squares_rotation(seed):
    rng = np.random.default_rng(seed)
    beads = Rotation.random(rng=rng).apply(IDEAL_BEADS) + rng.normal(0, 0.5, (3, 3)) + 20
    frame = Frames.from_beads(beads)
    expected = Rotation.align_vectors(beads - beads.mean(0), IDEAL_BEADS)[0].as_matrix()
    np.testing.assert_allclose(frame.rotation, expected, atol=1e-6)
    np.testing.assert_allclose(frame.invert().apply(frame.beads), IDEAL_BEADS, atol=1e-9)


def test_our_bins_extend_the_papers():
    for name, count in {"pp": 58, "cc": 46, "nn": 34}.items():
        distance = DISTANCES[name]
        assert len(distance.paper_edges) + 1 == count
        assert distance.edges[: count - 1].tolist() == distance.paper_edges.tolist()
