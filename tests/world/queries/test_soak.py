"""A slice of the soak, and proof that its referee can fail."""

import numpy as np
import pytest

pytest.importorskip("numba", reason="the referee needs numba")

from scripts.soak import judge
from scripts.soak import moves as soak
from tests.support.scenes import BODY, floor_world, mesh_world, strip, wall
from voxelcollide import AABB, rotation_matrix

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("scene", "seeds"), [(soak.soak_scene, range(8)), (soak.soak_boxes, range(3)), (soak.soak_cubes, range(3))]
)
def test_no_overlap_tunnelling_stall_or_fall(scene, seeds):
    fine, *faults = sum(scene(seed, walkers=100) for seed in seeds)
    assert fine > 4000 * len(seeds)
    assert not any(faults)


def verdict_on(world, start, wish, end, grounded=True, guards=False):
    rows = [np.array([row], float) for row in (start, wish, end)]
    index, size = judge.index_world(world, np.zeros(3, int)), (BODY.width, BODY.height, BODY.step_height)
    return judge.verdicts(index, *size, *rows, np.ones(1, bool), np.array([grounded]), guards)[0]


def verdict_on_move(world, start, wish):
    move = world.move(BODY, start, wish)
    return verdict_on(world, start, wish, move.position, move.on_ground)


def test_a_pocket_of_steep_faces_does_not_trap_a_body():
    """Whole strides slide back behind their start and cancel out. Only the shorter tries make progress."""
    world = mesh_world(
        [
            [(-12, 0.638138133187353, 2), (-12, 0.394325316036741, 3), (-11, -0.07356542581868208, 3)],
            [(-12, 0.394325316036741, 3), (-12, 1.0978059227183188, 4), (-11, -0.16030261863101902, 4)],
            [(-12, -2, -12), (-12, -2, 12), (-12, 9, 12)],
        ]
    )
    start = -11.640709161758423, 0.47381527353594965, 2.8601932860910892
    wish = -9.081905255195514, -0.08, 2.9282929049888717
    assert verdict_on_move(world, start, wish) == judge.FINE


def test_a_ledge_that_gives_no_footing_does_not_hold_a_body_in_the_air():
    """A fall, a step up and a slide off the ledge add up to nothing, unless the move keeps just the fall."""
    world = mesh_world(
        [
            [
                (-10.210795830807665, 0.6862059331502053, 2.5031370130458312),
                (-11.6948381316571, -0.04408738178068328, 3.7119603109830823),
                (-8.706801364761649, 3.779572999585893, 3.078431221604254),
            ],
            [
                (-9.388585703607191, 5.976859688086817, 5.5930012731483325),
                (-10.990388330615371, 2.4431467966270057, 3.1961736453647367),
                (-13.960683979029039, 4.782717230958804, 2.147709815037001),
            ],
            [(-12, 0.5316261769070045, 3), (-11, 0.672066470152852, 4), (-11, 0.4023328806894534, 3)],
            [(-11, 2, 3), (-11, 2, 4), (-10, 3, 4)],
        ]
    )
    world.add_box(AABB((-11.5625, 0, 4), (-11.4375, 1, 4.5625)))
    world.add_box(AABB((-11.5625, 3, 3), (-11.4375, 4, 3.5625)))
    start = -11.300000000745058, 1.0, 3.682305783033371
    wish = 0.7971238034202427, -0.52749786701312, -0.04050883742888439
    assert verdict_on_move(world, start, wish) == judge.FINE


@pytest.mark.parametrize("seed", range(100, 104))
def test_positions_rounded_to_float32_pass_through_nothing(seed):
    rng = np.random.default_rng(seed)
    world, center = soak.random_scene(rng, shifts=[0, 3000])
    counts = soak.wander(world, center, judge.index_world(world, center), soak.INSIDE, rng, walkers=100, rounded=True)
    assert counts[judge.FINE] > 3000
    assert counts[judge.TUNNELLED] == counts[judge.OVERLAPPED] == 0


@pytest.mark.parametrize(
    ("start", "wish", "end", "verdict"),
    [
        ((0, 0, 0), (0.2, -0.1, 0), (0.2, 0, 0), judge.FINE),
        ((1.7, 0, 0), (0.2, -0.1, 0), (1.7, 0, 0), judge.FINE),
        ((1, 0, 9.8), (2, 0, 0), (3, 0, 9.8), judge.FINE),
        ((0, 0, 0), (0, -0.1, 0), (0, -1e-6, 0), judge.OVERLAPPED),
        ((1.7, 0, 0), (0.2, 0, 0), (1.700001, 0, 0), judge.OVERLAPPED),
        ((1, 0, 0), (2, 0, 0), (3, 0, 0), judge.TUNNELLED),
        ((0, 0, 0), (0.2, -0.1, 0), (0, 0, 0), judge.STALLED),
        ((0, 1, 0), (0, -0.1, 0), (0, 1, 0), judge.STALLED),
        ((-2.7, 0, 0), (-0.2, -0.1, 0), (-2.7, 0, 0), judge.STALLED),
    ],
)
def test_the_referee(start, wish, end, verdict):
    world = floor_world(reach=12)
    world.add_mesh(wall((2, -10), (2, 10), top=20) + strip((-3, 0), (-9, 3)))
    assert verdict_on(world, start, wish, end) == verdict


@pytest.mark.parametrize(
    ("drop", "end", "guards", "verdict"),
    [
        (0.7, 0.4, True, judge.FELL),
        (0.7, 0.29, True, judge.FINE),
        (0.5, 0.4, True, judge.FINE),
        (0.7, 0.4, False, judge.FINE),
        (0.7, 0.2, True, judge.FINE),
        (0.7, 0.2, False, judge.STALLED),
    ],
)
def test_the_referee_at_an_edge(drop, end, guards, verdict):
    world = floor_world(reach=3)
    world.add_box(AABB((-2, 0, -2), (0, drop, 2)))
    assert verdict_on(world, (0.2, drop, 0), (0.2, -0.1, 0), (end, drop, 0), guards=guards) == verdict


@pytest.mark.parametrize(("x", "verdict"), [(1.1, judge.FINE), (1.2, judge.OVERLAPPED)])
def test_the_referee_sees_a_turned_box(x, verdict):
    world = floor_world(reach=3)
    world.add_box(AABB((-1, 0, -1), (1, 3, 1)), (2.85, 0, 0), rotation=rotation_matrix((0, 1, 0), 45))
    assert verdict_on(world, (1, 0, 0), (x - 1, -0.1, 0), (x, 0, 0)) == verdict
