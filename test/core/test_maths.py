import numpy as np
import pytest
from scipy import stats
from transforms3d import euler, quaternions

from vdsim_ros.core import geometry, seeds


def test_rotations_agree_with_transforms3d():
    random = np.random.default_rng(1)
    for a, b, vector in random.uniform(-1.5, 1.5, (200, 3, 3)).tolist():
        qa, qb = geometry.from_euler(*a), geometry.from_euler(*b)
        assert np.roll(qa, 1) == pytest.approx(euler.euler2quat(*a, "sxyz"))
        assert geometry.to_euler(qa) == pytest.approx(a)
        both = quaternions.qmult(np.roll(qa, 1), np.roll(qb, 1))
        assert geometry.rotate(geometry.compose(qa, qb), vector) == pytest.approx(
            quaternions.rotate_vector(vector, both)
        )


def test_streams_are_normal_white_and_apart():
    one, other = seeds.stream(1, "a"), seeds.stream(1, "b")
    a, b = np.array([(seeds.normal(one), seeds.normal(other)) for _ in range(40_000)]).T
    assert stats.kstest(a, "norm").pvalue > 0.01
    assert abs(np.corrcoef(a, b)[0, 1]) < 0.02  # four standard errors
    assert abs(np.corrcoef(a[1:], a[:-1])[0, 1]) < 0.02
