"""Shapes at rest: `intersects`, `distance`, `closest_points` and `penetration`."""

import itertools
import math
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxelcollide as vc
from tests.support.compiled.transcript import transcript
from tests.support.references import shape_oracle as oracle
from tests.support.references.shape_oracle import KINDS, Custom, check_pair, lattice_shape, random_shape

ORIGIN = (0, 0, 0)
CUBE = vc.AABB((-1, -1, -1), (1, 1, 1))
kinds = st.sampled_from(KINDS)
generators = st.integers(0, 2**32).map(np.random.default_rng)


class UserCapsule:
    def support_map(self, direction):
        return np.array([0, 3 if direction[1] > 0 else 0, 0]) + 0.5 * np.array(direction) / np.linalg.norm(direction)


def signed_distance(a, b):
    overlap = vc.penetration(a, b)
    return vc.distance(a, b) if overlap is None else -overlap.depth


@pytest.mark.parametrize(
    ("a", "b", "away"),
    [
        (CUBE, vc.Sphere((1.5, 0, 0), 0.6), (-0.11, 0, 0)),
        (vc.AABB(ORIGIN, (2, 2, 2)), vc.Cone.from_axis_direction((1, 5, 1), (0, -1, 0), 4, 0.5), (0, -1.01, 0)),
        (
            vc.Frustum.from_camera((0, 0, -10), (0, 0, 1), (0, 1, 0), math.radians(60), 16 / 9, 0.1, 100),
            vc.Triangle((-1, -1, 5), (1, -1, 5), (0, 1, 5)),
            (0, 0, 15),
        ),
        (vc.AABB((-1, 1, -1), (1, 2, 1)), UserCapsule(), (1.51, 0, 0)),
    ],
)
def test_worked_examples(a, b, away):
    assert vc.intersects(a, b) is True
    assert vc.intersects(b, a) is True
    assert vc.intersects(a.translated(away), b) is False


def test_answers_for_a_sphere_beside_a_box():
    overlap = vc.penetration(vc.Sphere((1.5, 0, 0), 0.75), CUBE)
    assert (overlap.depth, overlap.normal, overlap.point) == (0.25, (1, 0, 0), (0.875, 0, 0))
    found = vc.closest_points(vc.Sphere((4, 0.5, 0), 1), CUBE)
    assert (found.distance, *found) == (2, (3, 0.5, 0), (1, 0.5, 0))


@pytest.mark.slow
@pytest.mark.parametrize("make", [random_shape, lattice_shape])
@pytest.mark.parametrize("first", KINDS)
def test_every_pair_of_kinds(first, make):
    rng = np.random.default_rng(KINDS.index(first))
    for second in KINDS * 6:
        check_pair(make(rng, first), make(rng, second))


@given(generators, kinds, kinds, st.sampled_from([1e-3, 1.0, 1e3]), st.sampled_from([0.0, 1e4, 3e7]))
def test_any_size_at_any_distance_from_the_origin(rng, first, second, scale, far):
    a, b = (random_shape(rng, kind, np.full(3, far), scale) for kind in (first, second))
    check_pair(a, b, scale, np.spacing(far))


@given(generators, kinds, kinds)
def test_a_tiny_shape_on_the_surface_of_a_huge_one(rng, first, second):
    huge = random_shape(rng, first, scale=1e3)
    tiny = random_shape(rng, second, np.array(huge.support_map(rng.normal(size=3))), scale=1e-3)
    check_pair(*[(huge, tiny), (tiny, huge)][rng.integers(2)], scale=100)


@given(generators, kinds, kinds, st.booleans())
def test_flat_pointlike_and_touching_shapes(rng, first, second, custom):
    check_pair(lattice_shape(rng, first), lattice_shape(rng, second), wrap=Custom if custom else lambda shape: shape)


@pytest.mark.parametrize("kind", KINDS)
def test_identical_and_concentric_shapes(kind):
    shape, small = (random_shape(np.random.default_rng(5), kind, scale=scale, spread=0) for scale in (1, 0.5))
    for a, b in (shape, shape), (shape, small), (small, shape):
        check_pair(a, b)


@pytest.mark.parametrize("offset", [(2, 0, 0), (0, 2, 0.5), (2, 2, 0), (2, 2, 2)], ids=str)
@pytest.mark.parametrize("far", [0, 3e7])
def test_cubes_that_touch_by_a_face_an_edge_or_a_corner(offset, far):
    cubes = [CUBE, vc.OBB.from_euler(ORIGIN, (1, 1, 1), (90, 0, 180)), vc.ConvexHull(oracle.SIGNS), CUBE]
    for first, second in itertools.pairwise([CUBE, *cubes]):
        a, b = first.translated((far, far, far)), second.translated(np.add(offset, far))
        assert vc.intersects(a, b)
        assert vc.penetration(b, a).depth == pytest.approx(0, abs=1e-12)
        assert not vc.intersects(a, b.translated(np.multiply(offset, 1e-7 if far else 1e-10)))


@given(generators, kinds, kinds)
def test_moving_by_the_penetration_just_separates(rng, first, second):
    a, b = random_shape(rng, first, spread=0.3), random_shape(rng, second, spread=0.3)
    if overlap := vc.penetration(a, b):
        assert vc.distance(a.translated(overlap.normal * (overlap.depth + 1e-6)), b) == pytest.approx(1e-6, abs=1e-8)
        assert vc.intersects(a.translated(overlap.normal * max(overlap.depth - 1e-6, 0)), b)


@given(generators, st.sampled_from(oracle.POLYHEDRA), st.sampled_from(oracle.POLYHEDRA[:3]))
def test_depth_of_polyhedra_is_the_least_over_all_axes(rng, first, second):
    a, b = random_shape(rng, first, spread=0.5), random_shape(rng, second, spread=0.5)
    assert max(-signed_distance(a, b), 0) == pytest.approx(max(oracle.polyhedral_depth(a, b), 0), abs=1e-9)


@given(generators, st.sampled_from([random_shape, lattice_shape]))
def test_gjk_agrees_with_separating_axes_on_a_box_and_a_triangle(rng, make):
    box, triangle = make(rng, "AABB"), make(rng, "Triangle")
    expected = vc.intersects_aabb_triangle(box.min, box.max, [[triangle.a, triangle.b, triangle.c]])
    assert vc.intersects(box, triangle) == vc.intersects(triangle, box) == expected


def turned(shape, rotation, offset):
    def move(points):
        return np.asarray(points) @ rotation.T + offset

    if isinstance(shape, (vc.AABB, vc.OBB)):
        return vc.OBB(move(shape.center), shape.half_extents, rotation @ getattr(shape, "rotation", np.eye(3)))
    if isinstance(shape, vc.Cone):
        return vc.Cone(move(shape.apex), rotation @ shape.axis_direction, shape.height, shape.base_radius)
    if hasattr(shape, "radius"):
        return type(shape)(*move(oracle.vertices(shape)), shape.radius)
    return vc.ConvexHull(move(oracle.vertices(shape)))


@given(generators, kinds, kinds)
def test_order_and_rigid_motion_change_nothing(rng, first, second):
    a, b, rotation = random_shape(rng, first), random_shape(rng, second), oracle.random_rotation(rng)
    moved = [turned(shape, rotation, (100, -20, 3)) for shape in (a, b)]
    assert signed_distance(b, a) == pytest.approx(signed_distance(a, b), abs=1e-8)
    assert signed_distance(*moved) == pytest.approx(signed_distance(a, b), abs=1e-8)
    if overlap := vc.penetration(a, b):
        assert vc.penetration(b, a).normal == pytest.approx(-overlap.normal, abs=1e-3)
        assert vc.penetration(*moved).normal == pytest.approx(rotation @ overlap.normal, abs=1e-3)


@pytest.mark.parametrize(
    "pair", [("AABB", "AABB"), *[("Sphere", kind) for kind in ("AABB", "OBB", "Sphere", "Capsule", "Cylinder", "Cone")]]
)
def test_closed_forms_agree_with_gjk(pair):
    rng = np.random.default_rng(6)
    for make in (random_shape, lattice_shape) * 8:
        a, b = make(rng, pair[0]), make(rng, pair[1])
        core, radius = vc.ConvexHull(oracle.vertices(a)), getattr(a, "radius", 0)
        b_core, b_radius = b, 0
        if isinstance(b, (vc.Sphere, vc.Capsule)):
            b_core, b_radius = vc.ConvexHull(oracle.vertices(b)), b.radius
        # A hull of one point has a closed form too, but a hull of two that are a hair apart does not.
        core = vc.ConvexHull([*core.points, core.points[0] + 1e-13])
        expected = signed_distance(core, b_core) - radius - b_radius
        assert signed_distance(a, b) == pytest.approx(expected, abs=1e-8)
        assert signed_distance(b, a) == pytest.approx(expected, abs=1e-8)


@pytest.mark.slow
@given(generators, kinds, kinds)
def test_custom_shapes_get_the_answers_of_built_in_ones(rng, first, second):
    a, b = random_shape(rng, first), random_shape(rng, second)
    for pair in (Custom(a), b), (Custom(a), Custom(b)):
        assert signed_distance(*pair) == pytest.approx(signed_distance(a, b), abs=1e-6)


class Answers:
    def __init__(self, answer):
        self.support_map = answer


@pytest.mark.parametrize("query", [vc.intersects, vc.distance, vc.closest_points, vc.penetration])
def test_bad_custom_shapes_are_refused_by_name(query):
    with pytest.raises(ValueError, match=r"b\.support_map must be finite"):
        query(CUBE, Answers(lambda direction: (0, math.nan, 0)))
    with pytest.raises(ValueError, match=r"a\.support_map must be finite"):
        query(Answers(lambda d: d if max(map(abs, d)) == 1 else d * math.nan), CUBE.translated((0.3, 0.2, 0.1)))
    with pytest.raises(TypeError, match=r"a\.support_map must be three numbers"):
        query(Answers(lambda direction: None), CUBE)
    with pytest.raises(TypeError, match="b must be a convex shape"):
        query(CUBE, vc.Plane(ORIGIN, (0, 1, 0)))


@pytest.mark.slow
def test_a_support_map_that_talks_nonsense_still_gets_an_answer():
    rng = np.random.default_rng(7)
    for _ in range(30):
        noise = Answers(lambda direction: rng.normal(size=3))
        assert math.isfinite(signed_distance(noise, CUBE))


@pytest.mark.slow
def test_the_same_bits_in_plain_python():
    code = "from tests.support.compiled.transcript import transcript; print(transcript())"
    root, environment = Path(__file__).parents[2], os.environ | {"VOXELCOLLIDE_KERNELS": "python"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=root, env=environment, text=True)
    assert printed.splitlines() == transcript().splitlines()


@pytest.mark.parametrize(
    ("ask", "field", "expected"),
    [
        (lambda: vc.penetration(vc.Sphere((1.5, 0, 0), 1), CUBE), "depth", 0.5),
        (lambda: vc.closest_points(vc.Sphere((4, 0, 0), 1), CUBE), "distance", 2),
        (lambda: vc.shape_cast(vc.Sphere((4, 0, 0), 1), (-8, 0, 0), CUBE), "fraction", 0.25),
        (lambda: vc.raycast((4, 0, 0), (-1, 0, 0), CUBE), "distance", 3),
    ],
)
def test_results_are_values(ask, field, expected):
    result = ask()
    assert getattr(result, field) == pytest.approx(expected)
    assert len({result, ask(), pickle.loads(pickle.dumps(result))}) == 1
    assert f"({field}=" in repr(result)
    with pytest.raises(AttributeError):
        setattr(result, field, 9)
