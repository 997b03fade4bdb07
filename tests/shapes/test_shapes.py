"""The shapes themselves: support points, bounds, surfaces, values and bad input."""

import collections
import copy
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxelcollide as vc
from tests.support.references import shape_oracle as oracle
from tests.support.references.shape_oracle import DIRECTIONS, KINDS, lattice_shape, outside, random_shape, reach
from voxelcollide._shapes.convex import record_of
from voxelcollide.kernels.geometry.convex.shape import HULL

ORIGIN = (0, 0, 0)
every_kind = pytest.mark.parametrize("kind", KINDS)


def samples(kind):
    rng = np.random.default_rng(1)
    return [make(rng, kind) for make in (random_shape, lattice_shape, lattice_shape) for _ in range(3)]


def volume(triangles):
    return np.linalg.det(triangles).sum() / 6


def assert_closed(triangles):
    edges = collections.Counter((tuple(t[i]), tuple(t[i - 1])) for t in triangles.tolist() for i in range(3))
    assert all(edges[end, start] == count for (start, end), count in edges.items())


@every_kind
def test_support_map_gives_the_farthest_point_for_a_direction_of_any_length(kind):
    for shape in samples(kind):
        for direction, length in zip([*np.eye(3), *DIRECTIONS[:3]], (1, 7, 1e-300, 1e300, 1e-9, 1), strict=True):
            point = shape.support_map(direction * length)
            assert point.dot(direction) == pytest.approx(reach(shape, direction), abs=1e-12)
            assert outside(shape, point) < 1e-12
        assert outside(shape, shape.support_map(ORIGIN)) < 1e-12


@every_kind
def test_bounds_are_tight_and_follow_a_translation(kind):
    for shape in samples(kind):
        assert shape.bounds.max == pytest.approx(reach(shape, np.eye(3)), abs=1e-12)
        assert shape.bounds.min == pytest.approx(-reach(shape, -np.eye(3)), abs=1e-12)
        moved = shape.translated((3, -4, 5))
        assert type(moved) is type(shape)
        assert reach(moved, DIRECTIONS) == pytest.approx(reach(shape, DIRECTIONS) + DIRECTIONS @ (3, -4, 5))


@every_kind
def test_shapes_are_values(kind):
    for shape in samples(kind):
        for twin in (pickle.loads(pickle.dumps(shape)), copy.deepcopy(shape), shape.translated(ORIGIN)):
            assert twin == shape
            assert hash(twin) == hash(shape)
        assert shape != shape.translated((0, 0, 1))
        assert repr(shape) == "<ConvexHull of 12 points>" or eval(repr(shape), vars(vc)) == shape
        assert isinstance(shape, vc.ConvexShape)
        for name in [name for name in dir(shape) if not name.startswith("_")] + ["anything"]:
            with pytest.raises(AttributeError):
                setattr(shape, name, 1)


def test_shapes_of_different_kinds_differ():
    assert vc.Capsule(ORIGIN, (0, 1, 0), 1) != vc.Cylinder(ORIGIN, (0, 1, 0), 1)


def test_shapes_keep_their_own_arrays():
    points, rotation = np.eye(3), np.eye(3)
    hull, box = vc.ConvexHull(points), vc.OBB(ORIGIN, (1, 1, 1), rotation)
    points[:] = rotation[:] = box.rotation[:] = 9
    assert hull.points.tolist() == box.rotation.tolist() == np.eye(3).tolist()
    with pytest.raises(ValueError, match="read-only"):
        hull.points[0] = 9


def test_the_record_describes_the_shape():
    capsule, triangle = vc.Capsule((1, 2, 3), (1, 2, 7), 0.5), vc.Triangle(ORIGIN, (2, 0, 0), (0, 4, 0))
    row = record_of(capsule)
    assert row.bounds == ((0.5, 1.5, 2.5), (1.5, 2.5, 7.5))
    assert (row.center, row.half, row.radius, row.basis.y) == ((1, 2, 5), (0, 2, 0), 0.5, (0, 0, 1))
    assert record_of(triangle).kind == HULL
    assert list(record_of(triangle).points) == [(-1, -2, 0), (1, -2, 0), (-1, 2, 0)]


@every_kind
@pytest.mark.parametrize("resolution", [3, 16])
def test_triangles_are_closed_wound_outward_and_on_the_surface(kind, resolution):
    for shape in samples(kind):
        triangles = shape.to_triangles(resolution)
        assert triangles.dtype == np.float64
        assert triangles.shape[1:] == (3, 3)
        assert_closed(triangles)
        corners = np.unique(triangles.reshape(-1, 3), axis=0)
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        assert (normals @ corners.T).max(axis=1) == pytest.approx((normals * triangles[:, 0]).sum(axis=1), abs=1e-9)
        assert max(outside(shape, corner) for corner in corners[:: 1 + len(corners) // 4]) < 1e-12
        shortfall = reach(shape, DIRECTIONS) - (DIRECTIONS @ corners.T).max(axis=1)
        assert shortfall.max() < (1e-12 if kind in oracle.POLYHEDRA else 0.09 if resolution == 16 else 2)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (vc.Sphere((1, 2, 3), 2), 32 / 3 * math.pi),
        (vc.Capsule(ORIGIN, (0, 3, 4), 1), (5 + 4 / 3) * math.pi),
        (vc.Cylinder(ORIGIN, (0, 3, 4), 2), 20 * math.pi),
        (vc.Cone.from_axis_direction(ORIGIN, (1, 1, 1), 3, 2), 4 * math.pi),
        (vc.OBB.from_euler(ORIGIN, (1, 2, 3), (10, 20, 30)), 48),
        (vc.Frustum.from_camera(ORIGIN, (1, 2, 3), (0, 1, 0), math.pi / 2, 2, 1, 2), 56 / 3),
    ],
)
def test_triangles_enclose_the_textbook_volume(shape, expected):
    assert volume(shape.to_triangles(resolution=128)) == pytest.approx(expected, rel=2e-3)


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1, max_size=40), st.booleans())
def test_hulls_of_points_that_share_planes_are_closed(cells, turned):
    points = np.array(cells) @ (oracle.random_rotation(np.random.default_rng(2)) if turned else np.eye(3))
    triangles = vc.ConvexHull(points).to_triangles()
    assert_closed(triangles)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    assert ((normals @ points.T).max(axis=1) <= (normals * triangles[:, 0]).sum(axis=1) + 1e-12).all()
    assert (DIRECTIONS @ triangles.reshape(-1, 3).T).max(axis=1) == pytest.approx((DIRECTIONS @ points.T).max(axis=1))


def test_euler_angles_turn_about_x_then_y_then_z():
    def turn(*angles):
        return vc.OBB.from_euler(ORIGIN, (1, 1, 1), angles).rotation

    assert (turn(90, 0, 0) @ (0, 1, 0)).tolist() == [0, 0, 1]
    assert (turn(0, 90, 0) @ (0, 0, 1)).tolist() == [1, 0, 0]
    assert (turn(0, 0, 90) @ (1, 0, 0)).tolist() == [0, 1, 0]
    assert turn(10, 20, 30) == pytest.approx(turn(0, 0, 30) @ turn(0, 20, 0) @ turn(10, 0, 0))


def test_a_float32_rotation_is_accepted():
    rotation = oracle.random_rotation(np.random.default_rng(3))
    box = vc.OBB(ORIGIN, (1, 2, 3), rotation.astype(np.float32))
    assert box.support_map(rotation.sum(axis=1)) == pytest.approx(rotation @ (1, 2, 3), abs=1e-6)


def test_a_frustum_is_wide_across_and_tall_along_up():
    frustum = vc.Frustum.from_camera((0, 0, 1), (0, 0, 5), (0, 2, 1), math.pi / 2, 2, 1, 10)
    assert (*frustum.bounds.min, *frustum.bounds.max) == pytest.approx((-20, -10, 2, 20, 10, 11))


def camera(**changes):
    usual = {"forward": (0, 0, 1), "up": (0, 1, 0), "fov_y_radians": 1, "aspect": 1, "near": 0.1, "far": 9}
    return vc.Frustum.from_camera(ORIGIN, **usual | changes)


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: vc.AABB((1, 0, 0), ORIGIN), ValueError, "min"),
        (lambda: vc.Sphere(ORIGIN, -1), ValueError, "radius"),
        (lambda: vc.Sphere(ORIGIN, "1"), TypeError, "radius"),
        (lambda: vc.Sphere((0, math.nan, 0), 1), ValueError, "center"),
        (lambda: vc.Capsule(ORIGIN, ORIGIN, -1), ValueError, "radius"),
        (lambda: vc.Cylinder(ORIGIN, (1, 2), 1), ValueError, "^b "),
        (lambda: vc.Cone.from_axis_direction(ORIGIN, ORIGIN, 1, 1), ValueError, "axis_direction"),
        (lambda: vc.Cone.from_axis_direction(ORIGIN, (0, 1, 0), -1, 1), ValueError, "height"),
        (lambda: vc.Cone.from_axis_direction(ORIGIN, (0, 1, 0), 1, -1), ValueError, "base_radius"),
        (lambda: vc.OBB(ORIGIN, (1, -1, 1), np.eye(3)), ValueError, "half_extents"),
        (lambda: vc.OBB(ORIGIN, (1, 1, 1), 2 * np.eye(3)), ValueError, "rotation"),
        (lambda: vc.OBB(ORIGIN, (1, 1, 1), -np.eye(3)), ValueError, "rotation must not mirror"),
        (lambda: vc.OBB(ORIGIN, (1, 1, 1), np.eye(4)), ValueError, "rotation"),
        (lambda: vc.OBB(ORIGIN, (1, 1, 1), np.eye(3) * math.nan), ValueError, "rotation"),
        (lambda: vc.ConvexHull([]), ValueError, "points must not be empty"),
        (lambda: vc.ConvexHull([(0, 0, math.inf)]), ValueError, "points"),
        (lambda: camera(up=(0, 0, -2)), ValueError, "up"),
        (lambda: camera(fov_y_radians=60), ValueError, "fov_y_radians"),
        (lambda: camera(aspect=0), ValueError, "aspect"),
        (lambda: camera(far=0.01), ValueError, "far"),
        (lambda: camera(aspect=1e9), ValueError, "far plane"),
        (lambda: camera().to_triangles(2), ValueError, "resolution"),
        (lambda: camera().support_map((math.nan, 0, 0)), ValueError, "direction"),
        (lambda: camera().translated(5), TypeError, "offset"),
        (lambda: vc.ConvexShape(), TypeError, "base class"),
        (lambda: type("Egg", (vc.Sphere,), {"support_map": max}), TypeError, "support_map"),
    ],
)
def test_bad_shapes_are_refused_by_name(make, error, words):
    with pytest.raises(error, match=words):
        make()


def test_a_frustum_has_its_arguments_as_attributes():
    view = vc.Frustum.from_camera((1, 2, 3), (0, 0, 5), (0, 2, 0), 1.25, 2, 0.5, 10)
    assert (view.position, view.forward, view.up) == ((1, 2, 3), (0, 0, 1), (0, 1, 0))
    assert (view.fov_y_radians, view.aspect, view.near, view.far) == (1.25, 2, 0.5, 10)


@every_kind
def test_moving_a_shape_out_of_range_names_the_offset(kind):
    with pytest.raises(ValueError, match=r"offset \(0.0, 1000000000.0, 0.0\) moves the shape out of range"):
        samples(kind)[0].translated((0, 1e9, 0))


def test_a_ray_at_bare_triangles_says_what_it_takes():
    with pytest.raises(TypeError, match="shape must be a convex shape, a TriangleMesh or a Plane"):
        vc.raycast(ORIGIN, (0, 1, 0), np.eye(3)[None])
