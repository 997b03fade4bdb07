"""A slice of the soak among moving solids, and proof that its referee can fail."""

import numpy as np
import pytest

pytest.importorskip("numba", reason="the referee needs numba")

from scripts.soak import judge, moving, moving_judge
from tests.support.scenes import floor_world, wall
from voxelcollide import AABB, rotation_matrix
from voxelcollide.world import MINECRAFT, Character

pytestmark = pytest.mark.slow

ORIGIN = np.zeros(3, int)
SHEET = AABB((-0.01, 0, -4), (0.01, 4, 4))


def test_no_fault_among_moving_solids():
    fine, *faults = sum(moving.soak_solids(seed, walkers=100, ticks=15) for seed in range(8))
    assert fine > 10_000
    assert not any(faults)


def referee_of(world, *shapes_and_positions):
    """Adds solids that may move to a world that stands still."""
    index = judge.index_world(world, ORIGIN)
    solids = [
        (world.add_box if isinstance(shape, AABB) else world.add_mesh)(shape, position)
        for shape, position in shapes_and_positions
    ]
    return moving.Referee(world, ORIGIN, index, solids, MINECRAFT), *solids


def verdict_on(referee, start, end, crushed=False, state=None):
    referee.watch()
    before, after = ((np.array([feet], float), np.array([1.8])) for feet in (start, end))
    if state is None:
        referee.is_false_crush = lambda *_: False
    return referee.verdicts(before, after, np.array([0.5]), np.array([crushed]), lambda _: state)[0]


@pytest.mark.parametrize("shape", [SHEET, wall((0, -4), (0, 4))], ids=["box", "mesh"])
@pytest.mark.parametrize(
    ("end", "crushed", "verdict"),
    [
        (2.32, False, judge.FINE),
        (0, False, judge.PASSED_THROUGH),
        (1.6, False, judge.PASSED_THROUGH),
        (2.29, False, judge.OVERLAPPED),
        (2, True, judge.FINE),
        (2.8, True, judge.OVERLAPPED),
        (3.5, True, judge.TUNNELLED),
    ],
)
def test_the_referee_before_a_pusher(shape, end, crushed, verdict):
    world = floor_world(reach=6)
    world.add_mesh(wall((3, -6), (3, 6)))
    referee, pusher = referee_of(world, (shape, (-1, 0, 0)))
    world.move_solid(pusher, (3, 0, 0))
    assert verdict_on(referee, (0, 0, 0), (end, 0, 0), crushed) == verdict


@pytest.mark.parametrize(("end", "verdict"), [(2.2, judge.FINE), (0.4, judge.PASSED_THROUGH)])
def test_the_referee_before_a_turning_arm(end, verdict):
    world = floor_world(reach=12)
    referee, arm = referee_of(world, (AABB((-0.01, 0, 0), (0.01, 4, 11)), ORIGIN))
    world.place_solid(arm, rotation=rotation_matrix((0, 1, 0), 10))
    assert verdict_on(referee, (0.4, 0, 8), (end, 0, 8)) == verdict


def test_a_crushed_body_may_not_enter_a_solid_that_pauses():
    referee, _ = referee_of(floor_world(reach=3), (SHEET, (1, 0, 0)))
    assert verdict_on(referee, (0, 0, 0), (0.8, 0, 0), crushed=True) == judge.OVERLAPPED


@pytest.mark.parametrize(
    ("edge", "sees_the_press_as", "verdict"),
    [(2, 2, judge.FINE), (2, -0.27, judge.FALSELY_CRUSHED), (-0.27, -0.27, judge.FALSELY_CRUSHED)],
)
def test_the_referee_under_a_press(edge, sees_the_press_as, verdict):
    """The referee is shown a press that only grazes the body, or a crush that never happens."""
    world = floor_world(reach=3)
    referee, press = referee_of(world, (AABB((-2, 0, -2), (edge, 3, 2)), (0, 2, 0)))
    referee.shapes = moving_judge.shapes_of([floor_world().add_box(AABB((-2, 0, -2), (sees_the_press_as, 3, 2)))])
    state = Character(world, (0, 0, 0)).state
    world.move_solid(press, (0, -2, 0))
    assert verdict_on(referee, (0, 0, 0), (0, 0, 0), crushed=True, state=state) == verdict


def test_the_referee_follows_a_screw():
    world = floor_world(reach=1)
    referee, solid = referee_of(world, (SHEET, (5, 0, 0)))
    turn, part = (rotation_matrix((0, 1, 0), degrees) for degrees in (40, 10))
    world.place_solid(solid, position=turn @ (5, 0, 0) + (0, 4, 0), rotation=turn)
    referee.watch()
    expected = np.column_stack([part, part @ (5, 0, 0) + (0, 1, 0)])
    assert moving_judge.poses_at(referee.screws, 0.25)[0] == pytest.approx(expected)
