import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from drfold_lib.metrics.superposition import as_points, fit
from drfold_lib.metrics.tm import distance_scale, tm_score, tm_superposition
from drfold_lib.structure.frames import Frames


def random_walk(rng, length):
    return rng.normal(scale=3.5, size=(length, 3)).cumsum(0)


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 1, 0), (1, 0, 0), (0, 0, 0)])
@pytest.mark.parametrize("count", [1, 2, 3, 4, 50])
def test_fit_is_as_good_as_svd_on_solids_planes_lines_and_points(shape, count):
    rng = np.random.default_rng(count)
    motion = np.empty((3, 4))
    for trial in range(30):
        model = random_walk(rng, count) * shape
        turn = Rotation.from_rotvec([0, 0, np.pi]) if trial == 0 else Rotation.random(rng=rng)
        native = turn.apply(model) + 100 + rng.normal(scale=trial % 3, size=model.shape)
        fit(as_points(model), as_points(native), np.ones(count), motion)
        ours = ((model @ motion[:, :3].T + motion[:, 3] - native) ** 2).sum()
        best = ((Frames.fit(model, native).apply(model) - native) ** 2).sum()
        assert ours == pytest.approx(best, rel=1e-5, abs=1e-3)
        assert np.linalg.det(motion[:, :3]) == pytest.approx(1)


@pytest.mark.parametrize(("length", "scale"), [(11, 0.3), (12, 0.4), (29, 0.7), (100, 3.485)])
def test_distance_scale(length, scale):
    assert distance_scale(length) == pytest.approx(scale, abs=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_score_ignores_placement_and_its_motion_attains_it(seed):
    rng = np.random.default_rng(seed)
    native = random_walk(rng, rng.integers(5, 150))
    model = native + random_walk(rng, len(native)) / 4
    value, motion = tm_superposition(model, native, len(native))
    errors = np.linalg.norm(model @ motion[:, :3].T + motion[:, 3] - native, axis=-1)
    assert value == pytest.approx((1 / (1 + (errors / distance_scale(len(native))) ** 2)).mean())
    elsewhere = Rotation.random(rng=rng).apply(model) + 500
    assert tm_score(elsewhere, native, len(native)) == pytest.approx(value, abs=1e-6)


def test_missing_residues_earn_nothing():
    native = random_walk(np.random.default_rng(0), 80)
    model = native.copy()
    model[:20] = np.nan
    assert tm_score(model, native, 80) == pytest.approx(0.75)
    assert tm_score(native[:0], native[:0], 80) == 0
    assert tm_score(-native, native, 80) < 0.5
