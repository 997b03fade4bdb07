"""`look_direction` and `look_angles` on arrays."""

import numpy as np
import pytest

from voxelcollide.world import look_angles, look_direction


def test_arrays_give_the_bits_of_single_calls_and_agree_with_numpy():
    rng = np.random.default_rng(0)
    yaws, pitches = np.append(rng.uniform(-900, 900, 200), [90, -360]), np.append(rng.uniform(-90, 90, 200), [0, 0])
    directions = look_direction(yaws, pitches)
    assert directions.tolist() == [list(look_direction(*pair)) for pair in zip(yaws, pitches, strict=True)]
    a, b = np.radians([yaws, pitches])
    assert directions == pytest.approx(np.stack([-np.sin(a) * np.cos(b), -np.sin(b), np.cos(a) * np.cos(b)], axis=1))
    assert directions[-2:].tolist() == [[-1, 0, 0], [0, 0, 1]]
    for scale in 1, 1e300, 1e-300:
        angles = look_angles(directions * scale)
        assert list(zip(*angles, strict=True)) == [look_angles(each) for each in directions * scale]
        assert np.array(angles) == pytest.approx(np.array([(yaws + 180) % 360 - 180, pitches]))


def test_one_angle_stands_for_all_and_no_angles_give_no_rows():
    assert look_direction([0, 90], 0).tolist() == [[0, 0, 1], [-1, 0, 0]]
    assert look_direction(np.float32(0), (90, -90)).tolist() == [[0, -1, 0], [0, 1, 0]]
    assert look_direction(np.float32(0), np.array(0)) == (0, 0, 1)
    assert look_direction([], 0).shape == (0, 3)
    assert [each.tolist() for each in look_angles([(1, 0, 0)])] == [[-90], [0]]
    assert [each.shape for each in look_angles(np.zeros((0, 3)))] == [(0,), (0,)]


@pytest.mark.parametrize(
    ("function", "arguments", "blamed"),
    [
        (look_direction, ([1, 2], [1, 2, 3]), "pitch"),
        (look_direction, ([1, np.nan], 0), "yaw"),
        (look_direction, (np.zeros((2, 2)), 0), "yaw must be one angle or a flat list"),
        (look_direction, ([1], "up"), "pitch"),
        (look_angles, (np.zeros((4, 2)),), "direction"),
        (look_angles, ([(0, 0, 1), (0, np.inf, 0)],), r"direction\[1\]"),
    ],
)
def test_wrong_arrays_are_named(function, arguments, blamed):
    with pytest.raises((TypeError, ValueError), match=blamed):
        function(*arguments)
