"""The queries against AnvilLib's 40 checks and recorded answers (Anvil-Dev/AnvilLib), and against exact fractions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxelcollide as vc
from tests.support.references import oracles
from tests.support.scenes import DATA, read_json

CHECKS = read_json("anvillib-cases.json")
BOX = (0, 0, 0), (2, 2, 2)
WALL = [[(5, 0, 0), (5, 2, 0), (5, 1, 2)]]
FORMS = {
    "lists": lambda t: t,
    "flat": lambda t: np.reshape(t, (-1, 3)),
    "strided": lambda t: np.asfortranarray(t, np.float64),
    "mesh": vc.TriangleMesh,
}
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


def group(letter):
    cases = [case for case in CHECKS["cases"] if case["id"][0] == letter]
    return pytest.mark.parametrize("case", cases, ids=[f"{case['id']} {case['what']}" for case in cases])


def box_of(case):
    return (CHECKS | case)["box_min"], (CHECKS | case)["box_max"]


@group("A")
@each_form
def test_a_overlap(case, form):
    for query in vc.intersects_aabb_triangle, vc.AnvilLibCollision.intersectsAABBTriangle:
        assert query(*box_of(case), form(case["triangles"]), case["epsilon"]) is case["expect"]


@group("B")
def test_b_single_axis(case):
    for query in vc.overlap_on_axis, vc.AnvilLibCollision.overlapOnAxis:
        assert query(case["axis"], *case["triangles"][0], case["half_extents"], case["epsilon"]) is case["expect"]


@group("C")
@each_form
def test_c_per_axis(case, form):
    for query in vc.per_axis_collision_aabb_triangle, vc.AnvilLibCollision.intersectsAABBTriangle:
        result = query(*box_of(case), case["motion"], form(case["triangles"]), case["epsilon"])
        assert result == pytest.approx(case["expect"], abs=CHECKS["tolerance"])


@group("D")
@each_form
def test_d_true_swept(case, form):
    for query in vc.swept_collision_aabb_triangle, vc.AnvilLibCollision.sweptCollisionAABBTriangle:
        result = query(*box_of(case), case["motion"], form(case["triangles"]), case["epsilon"])
        assert result == pytest.approx(case["expect"], abs=CHECKS["tolerance"])


@pytest.mark.slow
def test_recorded_answers_of_the_java_library():
    recorded = np.load(DATA / "anvillib-answers.npz")
    names = "box_min", "box_max", "motion", "triangles", "epsilon", "overlap", "per_axis", "swept"
    for low, high, motion, array, epsilon, overlap, per_axis, swept in zip(*(recorded[n] for n in names), strict=True):
        for triangles in array, vc.TriangleMesh(array):
            assert vc.intersects_aabb_triangle(low, high, triangles, epsilon) == overlap
            assert (
                vc.per_axis_collision_aabb_triangle(low, high, motion, triangles, epsilon) - per_axis
            ).length() < 1e-9
            assert (vc.swept_collision_aabb_triangle(low, high, motion, triangles, epsilon) - swept).length() < 1e-9


# Halves make exact touches and degenerate triangles common, and all of the library's products exact.
halves = st.tuples(*[st.integers(-6, 6).map(lambda n: n / 2)] * 3)
sizes = st.tuples(*[st.integers(0, 5).map(lambda n: n / 2)] * 3)
lattice_triangles = st.lists(st.tuples(halves, halves, halves), min_size=1, max_size=2)
seeds = st.integers(0, 2**32).map(np.random.default_rng)


@given(halves, sizes, lattice_triangles)
def test_overlap_agrees_with_clipping(low, size, triangles):
    high = np.add(low, size)
    assert vc.intersects_aabb_triangle(low, high, triangles) == any(oracles.clipped(low, high, t) for t in triangles)


@given(halves, sizes, halves, lattice_triangles)
def test_sweeps_stop_at_the_exact_first_contact(low, size, motion, triangles):
    high, motion = np.add(low, size), np.multiply(motion, 2)

    def allowed(part):
        time = oracles.earliest(low, high, part, triangles)
        return part * (1 if time is None else float(time))

    assert vc.swept_collision_aabb_triangle(low, high, motion, triangles) == pytest.approx(allowed(motion), abs=1e-11)
    per_axis = sum(allowed(part) for part in np.diag(motion))
    assert vc.per_axis_collision_aabb_triangle(low, high, motion, triangles) == pytest.approx(per_axis, abs=1e-11)


@given(seeds, st.sampled_from([0, 1000]))
def test_sweeping_again_after_being_blocked_never_passes_through(rng, shift):
    triangle = rng.uniform(-3, 3, (1, 3, 3)) + shift
    low = rng.uniform(4, 6, 3) * rng.choice([-1, 1], 3) + shift
    motion = (triangle[0].mean(axis=0) - low - 0.35) * 2
    for _ in range(3):
        allowed = vc.swept_collision_aabb_triangle(low, low + 0.7, motion, triangle)
        assert oracles.earliest(*oracles.resized(low, low + 0.7, -1e-9), allowed, triangle) is None
        low = low + allowed
    assert oracles.clipped(*oracles.resized(low, low + 0.7, 1e-9), triangle[0])


@given(seeds, st.sampled_from([0, 0.1]), st.sampled_from([0.3, 20]))
def test_array_float32_mesh_and_batch_give_the_same_bits(rng, epsilon, speed):
    narrow = (rng.uniform(-9, 9, (150, 1, 3)) + rng.uniform(-1, 1, (150, 3, 3))).astype(np.float32)
    lows, motions = rng.uniform(-9, 9, (4, 3)), rng.normal(0, speed, (4, 3)) * rng.integers(0, 3, (4, 3))
    for name in "intersects_aabb_triangle", "per_axis_collision_aabb_triangle", "swept_collision_aabb_triangle":
        columns = (lows, lows + 1) if name.startswith("intersects") else (lows, lows + 1, motions)
        single = np.array([getattr(vc, name)(*row, narrow, epsilon) for row in zip(*columns, strict=True)])
        for triangles in narrow.astype(np.float64), vc.TriangleMesh(narrow):
            assert getattr(vc, f"{name}_many")(*columns, triangles, epsilon).tobytes() == single.tobytes()


def test_a_triangle_on_a_face_touches_whatever_the_rounding():
    for low, high in np.sort(np.random.default_rng(0).uniform(-9, 9, (50, 2))):
        for x in low, high:
            assert vc.intersects_aabb_triangle((low, 0, 0), (high, 1, 1), [[(x, -1, -1), (x, 3, 0), (x, 0, 3)]])


def test_the_documented_consequences():
    assert vc.swept_collision_aabb_triangle((3, 0, 0), (5, 2, 2), (-1, 0, 0), WALL) == (0, 0, 0)
    corner = [[(2.5, 2.5, 0), (2.5, 2.5, 2), (2.75, 2.75, 1)]]
    assert vc.per_axis_collision_aabb_triangle(*BOX, (1, 1, 0), corner) == (1, 1, 0)
    assert vc.intersects_aabb_triangle((1, 1, 0), (3, 3, 2), corner)


@pytest.mark.parametrize("nothing", [[], np.zeros((0, 3, 3)), vc.TriangleMesh([]), vc.TriangleMesh([], [])], ids=str)
def test_no_triangles_is_valid(nothing):
    assert not vc.intersects_aabb_triangle(*BOX, nothing)
    assert vc.swept_collision_aabb_triangle(*BOX, (1, 2, 3), nothing) == (1, 2, 3)
    assert vc.swept_collision_aabb_triangle_many([], [], [], nothing).shape == (0, 3)


def test_an_inverted_box_moves_freely():
    assert vc.swept_collision_aabb_triangle((2, 0, 0), (0, 2, 2), (9, 0, 0), WALL) == (9, 0, 0)


def test_a_mesh_keeps_its_own_triangles_in_order():
    vertices, faces = np.random.default_rng(0).random((30, 3)), np.arange(30).reshape(10, 3)[::-1]
    mesh, expected = vc.TriangleMesh(vertices, faces), vertices[faces]
    vertices[:] = 0
    assert np.array_equal(mesh.triangles, expected)
    with pytest.raises(ValueError, match="read-only"):
        mesh.triangles[0] = 0


@pytest.mark.parametrize("spacing", [np.zeros(300), 2.0 ** -np.arange(300)], ids=["identical", "exponential"])
def test_a_lopsided_mesh_is_searched_whole(spacing):
    mesh = vc.TriangleMesh(spacing[:, None, None] * (1, 0, 0) + [(0, 0, 0), (0, 1, 0), (0, 0, 1)])
    assert vc.swept_collision_aabb_triangle((-3, 0, 0), (-2, 1, 1), (9, 0, 0), mesh) == pytest.approx((2, 0, 0))


LATE_NAN = np.concatenate([np.ones((500, 3, 3)), np.full((1, 3, 3), np.nan)])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (((np.nan, 0, 0), BOX[1], (1, 0, 0), WALL), ValueError, "box_min must be finite"),
        ((BOX[0], (1e9, 0, 0), (1, 0, 0), WALL), ValueError, "box_max must lie within"),
        ((BOX[0], (1, 1), (1, 0, 0), WALL), ValueError, "box_max must be three numbers"),
        ((*BOX, ("1", "0", "0"), WALL), TypeError, "motion must be three numbers"),
        ((*BOX, (np.inf, 0, 0), WALL), ValueError, "motion must be finite"),
        ((*BOX, (1e5, 1e5, 0), WALL), ValueError, "motion must be at most 100,000"),
        ((*BOX, (1, 0, 0), WALL, -1e-9), ValueError, "epsilon"),
        ((*BOX, (1, 0, 0), WALL, "0"), TypeError, "epsilon"),
        ((*BOX, (1, 0, 0), LATE_NAN), ValueError, r"triangles\[500\] must be finite"),
        ((*BOX, (1, 0, 0), LATE_NAN.astype(np.float32)), ValueError, r"triangles\[500\] must be finite"),
        ((*BOX, (1, 0, 0), np.zeros((4, 3))), ValueError, "no multiple of 3"),
        ((*BOX, (1, 0, 0), np.zeros((2, 3, 2))), ValueError, "shape"),
        ((*BOX, (1, 0, 0), [[(0, 0, 0)], [(0, 0)]]), ValueError, "differ in length"),
        ((*BOX, (1, 0, 0), None), TypeError, "triangles"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        vc.swept_collision_aabb_triangle(*arguments)


@pytest.mark.parametrize("index", [-1, 3])
def test_a_face_index_out_of_range(index):
    with pytest.raises(ValueError, match=r"faces\[1\].*out of range"):
        vc.TriangleMesh(np.eye(3), [(0, 1, 2), (0, 1, index)])


def test_an_epsilon_too_large_for_a_float_is_named():
    with pytest.raises(ValueError, match="epsilon"):
        vc.intersects_aabb_triangle((0, 0, 0), (1, 1, 1), [], 10**400)


def test_a_mesh_takes_vertices_by_name():
    corners = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
    assert vc.TriangleMesh(vertices=corners, faces=[(2, 1, 0)]).triangles.tolist() == [corners[::-1]]
    with pytest.raises(TypeError, match="either triangles, or vertices"):
        vc.TriangleMesh(corners, vertices=corners)
