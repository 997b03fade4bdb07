"""A sphere among rotated boxes: `resolve_sphere` and `slide_sphere`."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxelcollide as vc
from tests.support.references import shape_oracle as oracle

ORIGIN = (0, 0, 0)
CUBE = vc.OBB(ORIGIN, (1, 1, 1), np.eye(3))
FLOOR = vc.AABB((-50, -1, -50), (50, 0, 50))
generators = st.integers(0, 2**32).map(np.random.default_rng)
both_methods = pytest.mark.parametrize("method", ["closest", "planar"])


def gap(center, radius, box):
    inside = (np.asarray(center) - box.center) @ getattr(box, "rotation", np.eye(3))
    return np.linalg.norm(np.maximum(np.abs(inside) - box.half_extents, 0)) - radius


@both_methods
@pytest.mark.parametrize("axis", range(3))
def test_a_face_pushes_along_its_normal(method, axis):
    rotation = oracle.random_rotation(np.random.default_rng(axis))
    box, start, end = (
        vc.OBB((5, 6, 7), (1, 1, 1), rotation),
        np.roll((1.2, 0.3, -0.4), axis),
        np.roll((1.5, 0.3, -0.4), axis),
    )
    assert vc.resolve_sphere(rotation @ start + box.center, 0.5, [box], method=method) == pytest.approx(
        rotation @ end + box.center
    )


@both_methods
def test_a_free_sphere_stays_exactly_where_it_is(method):
    assert vc.resolve_sphere((1.3, 1.3, 1.3), 0.5, [CUBE], method=method) == (1.3, 1.3, 1.3)
    assert vc.resolve_sphere((0.1, 0.2, 0.3), 0.5, [], method=method) == (0.1, 0.2, 0.3)


def test_where_the_methods_differ():
    corner, inside = (1.1, 1.1, 1.1), (0.1, -0.7, 0.2)
    assert vc.resolve_sphere(corner, 0.5, [CUBE]) == pytest.approx([1 + 0.5 / 3**0.5] * 3)
    assert vc.resolve_sphere(corner, 0.5, [CUBE], method="planar") == pytest.approx(
        (1 + 0.5 / 2**0.5, 1 + 0.5 / 2**0.5, 1.1)
    )
    assert vc.resolve_sphere(inside, 0.5, [CUBE]) == pytest.approx((0.1, -1.5, 0.2))
    assert vc.resolve_sphere(inside, 0.5, [CUBE], method="planar") == inside


@both_methods
def test_more_passes_work_a_sphere_out_of_a_wedge(method):
    wedge = [FLOOR, vc.OBB.from_euler((0, 2**0.5, 0), (9, 1, 9), (0, 0, 45))]
    ends = [vc.resolve_sphere((1, 0.4, 0), 0.5, wedge, method=method, max_passes=passes) for passes in (0, 1, 8, 100)]
    depths = [-min(gap(end, 0.5, box) for box in wedge) for end in ends]
    assert ends[0] == (1, 0.4, 0)
    assert depths[1] > depths[2] > 1e-9 > depths[3]
    assert ends[3] == pytest.approx((0.5 + 0.5**0.5, 0.5, 0))


def test_sliding_keeps_the_motion_along_a_floor_a_crease_and_a_slope():
    wall, back = vc.AABB((2, 0, -50), (3, 5, 50)), vc.AABB((-50, 0, 4), (50, 5, 5))
    assert vc.slide_sphere((0, 1, 0), 0.5, (3, -2, 1), []) == (3, -1, 1)
    assert vc.slide_sphere((0, 1, 0), 0.5, (3, -2, 1), [FLOOR]) == pytest.approx((3, 0.5, 1))
    assert vc.slide_sphere((0, 1, 0), 0.5, (3, -2, 1), [FLOOR, wall]) == pytest.approx((1.5, 0.5, 1))
    assert vc.slide_sphere((0, 1, 0), 0.5, (9, -9, 9), [FLOOR, wall, back]) == pytest.approx((1.5, 0.5, 3.5))
    assert vc.slide_sphere((1.5, 0.5, 3.5), 0.5, (-1, -1, 1), [FLOOR, wall, back]) == pytest.approx((0.5, 0.5, 3.5))
    ramp = vc.OBB.from_euler(ORIGIN, (9, 0, 9), (0, 0, 45))
    assert vc.slide_sphere((-(0.5**0.5), 0, 0), 0.5, (2, 0, 0), [ramp]) == pytest.approx((1 - 0.5**0.5, 1, 0))


def test_a_sphere_that_starts_in_overlap_is_pushed_out_first():
    assert vc.slide_sphere((0, 0.2, 0), 0.5, (1, 0, 0), [FLOOR]) == pytest.approx((1, 0.5, 0))


@pytest.mark.parametrize("far", [0, 3e7])
def test_seams_of_a_tilted_floor_do_not_catch(far):
    rotation = oracle.random_rotation(np.random.default_rng(1))
    tiles = [vc.OBB(rotation @ (x, -0.5, 0) + far, (0.5, 0.5, 9), rotation) for x in range(12)]
    center = rotation @ (0, 0.5, 0) + far
    for _ in range(30):
        center = vc.slide_sphere(center, 0.5, rotation @ (0.35, -0.1, 0.1), tiles)
    assert (np.array(center) - far) @ rotation == pytest.approx((10.5, 0.5, 3), abs=1e-6)


@pytest.mark.parametrize("degrees", [5, 20, 45, 70, 85])
def test_a_sphere_runs_along_a_groove_of_any_angle(degrees):
    sides = [vc.OBB.from_euler(ORIGIN, (50, 0, 50), (0, 0, sign * degrees)) for sign in (1, -1)]
    center = (0.01, 8, 0)
    for _ in range(5):
        center = vc.slide_sphere(center, 0.5, (0, -20, 1), sides)
    assert center == pytest.approx((0, 0.5 / math.cos(math.radians(degrees)), 5), abs=1e-6)


@given(generators, st.sampled_from([0.1, 3.0, 1e4]), st.sampled_from([0.001, 0.4]))
def test_a_sphere_never_leaves_a_thin_room_or_enters_its_clutter(rng, speed, radius):
    rotation = oracle.random_rotation(rng)
    walls = [vc.OBB(rotation @ (axis * 3 * sign), 4 - 4 * axis, rotation) for axis in np.eye(3) for sign in (1, -1)]
    clutter = [oracle.random_shape(rng, "OBB", spread=3) for _ in range(8)]
    boxes, center = walls + [box for box in clutter if gap(ORIGIN, radius, box) > 0], ORIGIN
    for _ in range(8):
        motion = rng.normal(size=3) * speed
        start, center = center, vc.slide_sphere(center, radius, motion, boxes)
        assert np.abs(center @ rotation).max() < 3
        assert min(gap(center, radius, box) for box in boxes) > -1e-6
        assert (center - start).length() <= np.linalg.norm(motion) + 1e-6
        assert (center - start).dot(oracle.unit(motion)) >= -1e-6


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: vc.resolve_sphere(ORIGIN, -1, [CUBE]), ValueError, "radius"),
        (lambda: vc.resolve_sphere(ORIGIN, 1, [CUBE], method="nearest"), ValueError, "method"),
        (lambda: vc.resolve_sphere(ORIGIN, 1, [CUBE], max_passes=-1), ValueError, "max_passes"),
        (lambda: vc.resolve_sphere(ORIGIN, 1, CUBE), TypeError, "obbs"),
        (lambda: vc.slide_sphere(ORIGIN, 1, ORIGIN, [CUBE, vc.Sphere(ORIGIN, 1)]), TypeError, r"obbs\[1\]"),
        (lambda: vc.slide_sphere(ORIGIN, 1, (math.inf, 0, 0), [CUBE]), ValueError, "motion"),
    ],
)
def test_bad_input_is_refused_by_name(call, error, words):
    with pytest.raises(error, match=words):
        call()
