"""Shapes and rays in motion, planes, and the kernel helpers for which touching is no overlap."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxelcollide as vc
from tests.support.references import shape_oracle as oracle
from tests.support.references.shape_oracle import KINDS, Custom, check_cast, lattice_shape, random_shape
from voxelcollide._shapes.convex import record_of
from voxelcollide.kernels.core.tolerances import OVERLAP
from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.geometry.convex.cast import cast
from voxelcollide.kernels.geometry.convex.contact import overlap_exceeds
from voxelcollide.kernels.geometry.convex.shape import Convex

ORIGIN = (0, 0, 0)
CUBE = vc.AABB((-1, -1, -1), (1, 1, 1))
POINT = vc.Sphere(ORIGIN, 0)
kinds = st.sampled_from(KINDS)
generators = st.integers(0, 2**32).map(np.random.default_rng)


@given(generators, kinds, kinds, st.sampled_from([1e-3, 1.0, 1e3]), st.sampled_from([0.0, 3e7]))
def test_casts_of_any_size_at_any_distance_from_the_origin(rng, first, second, scale, far):
    a, b = (random_shape(rng, kind, np.full(3, far), scale) for kind in (first, second))
    motion = rng.normal(size=3) * 4 * scale
    check_cast(a.translated(-motion * 0.8), motion, b, scale, np.spacing(far))


@given(generators, kinds, kinds, st.booleans())
def test_casts_that_graze_or_end_flush(rng, first, second, custom):
    motion = rng.integers(-2, 3, 3) * 2.0
    a, b = lattice_shape(rng, first).translated(-motion * rng.choice((0.5, 1))), lattice_shape(rng, second)
    check_cast(a, motion, b, wrap=Custom if custom else lambda shape: shape)


@given(generators, st.sampled_from(["AABB", "Sphere"]), kinds)
def test_arrows_do_not_tunnel_over_the_longest_motion(rng, first, second):
    target, heading = random_shape(rng, second), oracle.unit(rng.normal(size=3))
    aim = target.to_triangles().mean(axis=(0, 1))
    arrow = random_shape(rng, first, aim - heading * 9e4, scale=0.05, spread=0)
    assert check_cast(arrow, heading * 99_999, target) is not None


def test_a_cast_that_starts_in_contact_hits_at_once_with_the_way_out():
    for height in 1.75, 2:
        hit = vc.shape_cast(CUBE.translated((0, height, 0)), (0, 5, 0), CUBE)
        assert (hit.fraction, hit.normal, hit.point) == (0, (0, 1, 0), (0, 1, 0))
    assert vc.shape_cast(CUBE.translated((0, 3, 0)), ORIGIN, CUBE) is None


@pytest.mark.parametrize(
    ("shape", "distance", "normal"),
    [
        (CUBE, 4, (-1, 0, 0)),
        (vc.Sphere((0, -3, 0), 5), 1, (-0.8, 0.6, 0)),
        (vc.Capsule((0, -9, 0), (0, -0.6, 0), 1), 4.2, (-0.8, 0.6, 0)),
        (vc.Cylinder((0, -0.6, -1), (0, -0.6, 1), 1), 4.2, (-0.8, 0.6, 0)),
        (vc.Cylinder((1, 0, 0), (2, 0, 0), 1), 6, (-1, 0, 0)),
        (vc.Cone.from_axis_direction((0, 2, 0), (0, -1, 0), 4, 3), 3.5, (-0.8, 0.6, 0)),
        (vc.OBB.from_euler((0, -1, 0), (2, 2, 2), (0, 0, 45)), 6 - 8**0.5, (-(0.5**0.5), 0.5**0.5, 0)),
        (vc.Triangle((2, -1, -1), (2, 1, -1), (2, 0, 1)), 7, (-1, 0, 0)),
        (Custom(CUBE), 4, (-1, 0, 0)),
        (vc.TriangleMesh(CUBE.to_triangles()), 4, (-1, 0, 0)),
        (vc.Plane((0, -3, 0), (4, -3, 0)), 7.25, (-0.8, 0.6, 0)),
    ],
)
def test_rays_worked_by_hand(shape, distance, normal):
    hit = vc.raycast((-5, 0, 0), (0.1, 0, 0), shape, 100)
    assert (hit.distance, *hit.point, *hit.normal) == pytest.approx((distance, distance - 5, 0, 0, *normal), abs=1e-12)
    assert vc.raycast((-5, 0, 0), (1, 0, 0), shape, hit.distance) is not None
    assert vc.raycast((-5, 0, 0), (1, 0, 0), shape, distance - 1e-9) is None
    assert vc.raycast((-5, 0, 0), (-1, 0, 0), shape, 100) is None


@given(generators, st.sampled_from(["AABB", "OBB", "Frustum", "Triangle", "ConvexHull"]))
def test_a_ray_finds_the_same_on_a_polyhedron_and_on_its_mesh(rng, kind):
    shape, origin = random_shape(rng, kind, spread=0.3), oracle.unit(rng.normal(size=3)) * 9
    ray = origin, rng.normal(size=3) * 0.5 - origin
    solid, hollow = vc.raycast(*ray, shape, 20), vc.raycast(*ray, vc.TriangleMesh(shape.to_triangles()), 20)
    assert (solid is None) == (hollow is None)
    if solid:
        assert (solid.distance, *solid.normal) == pytest.approx((hollow.distance, *hollow.normal), abs=1e-9)


def test_rays_that_start_inside_or_run_parallel():
    inside = vc.raycast((0, 0.5, 0), (1, 0, 0), CUBE, 5)
    assert (inside.distance, inside.point, inside.normal) == (0, (0, 0.5, 0), (0, 1, 0))
    floor = vc.Plane(ORIGIN, (0, 1, 0))
    assert vc.raycast((0, 1, 0), (1, 0, 0), floor, 5) is None
    assert vc.raycast(ORIGIN, (1, 0, 0), floor, 5).distance == 0
    assert vc.raycast(ORIGIN, (1, 0, 0), vc.TriangleMesh([]), 5) is None


def test_planes():
    plane = vc.Plane((0, 1, 0), (0, 5, 0))
    assert (plane.signed_distance((7, 4, 7)), plane.signed_distance(ORIGIN)) == (3, -1)
    heights = (2.001, 2, 1, 0, -0.001)
    assert [plane.side(CUBE.translated((0, y, 0))) for y in heights] == [1, 0, 0, 0, -1]
    assert [plane.side(Custom(vc.Sphere((0, y, 0), 1))) for y in heights] == [1, 0, 0, 0, -1]
    assert pickle.loads(pickle.dumps(plane)) == eval(repr(plane), vars(vc)) == plane != vc.Plane(ORIGIN, (0, 1, 0))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: vc.raycast(ORIGIN, ORIGIN, CUBE, 1), ValueError, "direction"),
        (lambda: vc.raycast(ORIGIN, (1, 0, 0), CUBE, -1), ValueError, "max_distance"),
        (lambda: vc.raycast(ORIGIN, (1, 0, 0), "cube", 1), TypeError, "shape"),
        (lambda: vc.shape_cast(CUBE, (1e6, 0, 0), CUBE), ValueError, "motion"),
        (lambda: vc.Plane(ORIGIN, ORIGIN), ValueError, "normal"),
        (lambda: vc.Plane(ORIGIN, (0, 1, 0)).side(ORIGIN), TypeError, "shape"),
    ],
)
def test_bad_input_is_refused_by_name(call, error, words):
    with pytest.raises(error, match=words):
        call()


def _in_a_world(a: Convex, at_a: Vec3, motion: Vec3, b: Convex, at_b: Vec3) -> tuple[bool, float, float]:
    hit = cast(a, at_a, motion, b, at_b, OVERLAP)
    return overlap_exceeds(a, at_a, b, at_b, OVERLAP), hit.fraction, hit.normal.y


def in_a_world(a, at, motion, b, far=0.0):
    return _in_a_world(
        record_of(a), Vec3(*map(float, at)) + [far] * 3, Vec3(*map(float, motion)), record_of(b), Vec3(*[far] * 3)
    )


FLOORS = [
    vc.AABB((-4, -1, -4), (4, 0, 4)),
    vc.OBB.from_euler((0, -1, 0), (4, 1, 4), (0, 30, 0)),
    vc.Cylinder((0, -1, 0), ORIGIN, 4),
    vc.ConvexHull(oracle.SIGNS * (4, 1, 4) - (0, 1, 0)),
]
STANDING = [
    POINT,
    vc.AABB(ORIGIN, ORIGIN),
    vc.AABB((-0.3, 0, -0.3), (0.3, 1.8, 0.3)),
    vc.Sphere((0, 0.5, 0), 0.5),
    vc.Capsule((0, 0.5, 0), (1, 0.5, 0), 0.5),
    vc.Cone.from_axis_direction((0, 1, 0), (0, -1, 0), 1, 0.5),
]


@pytest.mark.parametrize("far", [0.0, 3e7])
@pytest.mark.parametrize("floor", FLOORS, ids=lambda shape: type(shape).__name__)
def test_in_a_world_touching_is_free_to_move_along_or_away(floor, far):
    for shape in STANDING:
        for height in 0, 1e-7, -1e-7:
            for motion in (9, 0, 1), (1, 1, 0), ORIGIN:
                assert in_a_world(shape, (0, height, 0), motion, floor, far)[:2] == (False, math.inf)
            assert in_a_world(shape, (-9, height, 0), (20, 0, 0), floor, far)[1] == math.inf
            assert in_a_world(shape, (0, height, 0), (1, -1, 0), floor, far) == pytest.approx((False, 0, 1), abs=2e-7)
        assert in_a_world(shape, (0, -3e-7, 0), (0, 1, 0), floor, far) == pytest.approx((True, 0, 1))
        assert in_a_world(shape, (0, 2, 0), (1, -2, 0), floor, far) == pytest.approx((False, 1, 1))
        assert in_a_world(shape, (0, 9e4, 0), (0, -1e5, 0), floor, far) == pytest.approx((False, 0.9, 1), abs=1e-12)


@pytest.mark.parametrize(
    "sheet",
    [vc.Triangle((-1, 0, -1), (1, 0, -1), (0, 0, 1)), vc.AABB((-1, 0, -1), (1, 0, 1)), vc.Cylinder(ORIGIN, ORIGIN, 1)],
)
def test_in_a_world_a_ray_hits_a_flat_shape_unless_it_starts_on_it(sheet):
    assert in_a_world(POINT, (0, 1, 0), (0, -4, 0), sheet) == (False, 0.25, 1)
    assert in_a_world(POINT, ORIGIN, (0, -4, 0), sheet)[1] == math.inf


@given(generators, kinds, kinds)
def test_in_a_world_shapes_in_general_position_behave_as_in_geometry(rng, first, second):
    a, b, motion = random_shape(rng, first), random_shape(rng, second), rng.normal(size=3) * 2
    overlaps, fraction, _ = in_a_world(a, -motion / 2, motion, b)
    start = a.translated(-motion / 2)
    hit = vc.shape_cast(start, motion, b)
    assert overlaps == vc.intersects(start, b)
    assert fraction == pytest.approx(hit.fraction if hit else math.inf, abs=1e-9)


@given(generators, kinds, kinds, st.sampled_from([0.0, 3e7]))
def test_overlap_is_measured_against_the_margin(rng, first, second, far):
    a, b = random_shape(rng, first, spread=0.2), random_shape(rng, second, spread=0.2)
    overlap = vc.penetration(a, b)
    if overlap and overlap.depth > 1e-3:
        for depth in 1.5e-7, 2.5e-7:
            assert in_a_world(a, overlap.normal * (overlap.depth - depth), ORIGIN, b, far)[0] == (depth > OVERLAP)
