"""A slice of the soak of cargo, and proof that each rule of its referee can fail."""

from collections import Counter

import numpy as np
import pytest

pytest.importorskip("numba", reason="the referee needs numba")

from scripts.soak.cargo import __main__ as command
from scripts.soak.cargo import load, referee, scenes, trials
from scripts.soak.machines import Plan, X, Y, Z
from tests.support.scenes import wall
from voxelcollide import AABB
from voxelcollide.world import MINECRAFT, World

pytestmark = pytest.mark.slow

CUBE = {"collider": AABB((-0.5, 0, -0.5), (0.5, 1, 0.5)), "dynamic": True, "gravity": 0.04}
ITEM, CRATE = load.Sort(load.ITEM, 1, (1,), CUBE), load.Sort(load.CRATE, 1, (1,), CUBE | {"solid": True})
WALKER = load.Sort(load.WALKER, 0.6, (1.8, 1.5, 0.6), {"profile": MINECRAFT}, 0.6)
ARROW = load.Sort(load.ARROW, 0, (0,), {"projectile": True})
SHEET, SLAB = ((-0.01, 0, -4), (0.01, 4, 4)), ((-4, -0.1, -4), (4, 0, 4))


def test_no_fault_with_cargo():
    exercised = Counter()
    for seed in range(20):
        done, faults = trials.soak_scene(seed, size=80, ticks=60)
        assert not faults, f"with seed {seed}"
        exercised += done
    assert exercised["all"] > 50_000
    assert all(exercised[f"as {kind}"] > 1000 for kind in load.KINDS)
    assert all(exercised[f"with a {thing}"] > 1000 for thing in ("ship", "conveyor", "one-way solid"))


def staged(kind, box, way, *rows, material=None, is_still=False):
    """A scene of one box, which goes by `way` in each tick, over a floor at -1 and before a sheet at x = 9."""

    class Staged(kind):
        WAIT, PAUSES, is_plain, outside = 0, 0, True, np.full(3, 3)

        def make_world(self):
            world = World()
            world.fill((-12, -2, -12), (12, -2, 12), "stone")
            world.add_mesh(wall((9, -6), (9, 6)))
            return world, np.zeros(3, int)

        def build(self):
            self.is_still, self.belt = is_still, np.zeros(3)
            machine = self.add(lambda _: Plan([box], np.zeros(3), way * 1000), [material])
            machine.time, machine.speed, machine.tilt = 0, np.linalg.norm(way), np.eye(3)
            machine.advance(0, pauses=0)

        def groups(self, size):
            return [(sort, np.array([feet], float)) for sort, feet in rows]

    return Staged(1, 0, 0, rate=20)


def faults_of(scene, *ticks):
    """Each tick gives what the referee is told of the first rows after it. "before" and "twin" give those frames."""
    judge, frame = referee.Referee(scene), scene.load.frame()
    for changes in ticks:
        before = doctored(frame, changes.get("before", {}))
        frame = doctored(before, {name: rows for name, rows in changes.items() if name in load.Frame._fields})
        scene.advance()
        found = judge.verdicts(before, frame, doctored(frame, changes["twin"]) if "twin" in changes else None)
    return [fault for fault, rows in found.items() if rows.any()]


def doctored(frame, changes):
    frame = load.Frame(*map(np.copy, frame))
    for name, rows in changes.items():
        getattr(frame, name)[: len(rows)] = rows
    return frame


@pytest.mark.parametrize("sort", [ITEM, CRATE, WALKER], ids=lambda sort: sort.kind)
@pytest.mark.parametrize(
    ("x", "crushed", "faults"),
    [
        (3.6, False, []),
        (1, False, [referee.PASSED]),
        (3.2, False, [referee.OVERLAPPED]),
        (3.2, True, []),
        (9, True, [referee.OVERLAPPED]),
        (10, True, [referee.TUNNELLED]),
    ],
)
def test_before_a_pusher(sort, x, crushed, faults):
    scene = staged(scenes.Yard, SHEET, 3 * X, (sort, (1, 1.5, 0)))
    assert faults_of(scene, {"feet": [(x, 1.5, 0)], "crushed": [crushed]}) == faults


@pytest.mark.parametrize(
    ("start", "share", "faults"),
    [((2, 1, 0), 1, [referee.PASSED]), ((2, 1, 0), 0.5, []), ((2, 3.99, 0), 1, []), ((4.1, 1, 0), 1, [])],
    ids=["flies on", "lands", "grazes", "is not reached"],
)
def test_an_arrow_towards_a_pusher(start, share, faults):
    scene = staged(scenes.Yard, SHEET, 3 * X, (ARROW, start))
    assert faults_of(scene, {"before": {"velocities": [-X]}, "feet": [start - X * share], "shares": [share]}) == faults


@pytest.mark.parametrize(("x", "faults"), [(1.01, []), (0.01, [referee.SLIPPED])])
def test_an_arrow_in_a_pusher(x, faults):
    scene = staged(scenes.Yard, SHEET, X, (ARROW, (0.01, 1, 0)))
    stuck = {"anchors": [scene.solids[0].id], "shares": [0]}
    assert faults_of(scene, {"before": stuck, "feet": [(x, 1, 0)]}) == faults


@pytest.mark.parametrize(
    ("y", "sneaking", "faults"), [(1, False, []), (0.5, False, [referee.PASSED]), (0.5, True, [])], ids=str
)
def test_over_a_one_way_lift(y, sneaking, faults):
    scene = staged(scenes.Yard, SLAB, Y, (WALKER, (0, 0.5, 0)), material="grating")
    assert faults_of(scene, {"feet": [(0, y, 0)], "sneaking": [sneaking]}) == faults


@pytest.mark.parametrize(
    ("sort", "crushed", "is_still", "faults"),
    [
        (ITEM, [False, True], False, [referee.INSIDE]),
        (ITEM, [True, False], True, []),
        (WALKER, [True, False], False, []),
        (WALKER, [True, False], True, [referee.INSIDE]),
        (CRATE, [False, False], False, [referee.INSIDE]),
        (CRATE, [False, True], False, []),
        (CRATE, [True, True], True, [referee.INSIDE]),
    ],
)
def test_inside_a_crate(sort, crushed, is_still, faults):
    scene = staged(scenes.Yard, SHEET, X, (sort, (4.3, -1, 0)), (CRATE, (5, -1, 0)), is_still=is_still)
    assert faults_of(scene, {"crushed": crushed}) == faults


@pytest.mark.parametrize(
    ("sort", "x", "crushed", "faults"),
    [
        (CRATE, 2.9, True, []),
        (CRATE, 3.1, True, [referee.LEFT]),
        (ITEM, 3.1, True, [referee.LEFT]),
        (ARROW, 3.1, False, [referee.LEFT]),
        (WALKER, 3.1, False, [referee.LEFT]),
        (WALKER, 3.1, True, []),
    ],
)
def test_in_a_cabin(sort, x, crushed, faults):
    scene = staged(scenes.Cabin, SLAB, Z, (sort, (2, 0, 0)))
    assert faults_of(scene, {"feet": [(x, 0, 3)], "crushed": [crushed]}) == faults


@pytest.mark.parametrize(
    ("sort", "hop", "end", "faults"),
    [
        (CRATE, 0, (2, 0, 0), []),
        (CRATE, 0, (1.999, 0, 0), [referee.SLIPPED]),
        (CRATE, 0, (2, 0.01, 0), [referee.GAINED]),
        (ITEM, 0.4, (2, 1.99, 0), []),
        (ITEM, 0.4, (2, 2.01, 0), [referee.GAINED]),
        (WALKER, 0, (2, 0.42, 0), []),
        (WALKER, 0, (1, 0.42, 0), [referee.SLIPPED]),
    ],
)
def test_on_a_deck(sort, hop, end, faults):
    scene = staged(scenes.Deck, SLAB, X, (sort, (0, 0, 0)))
    assert faults_of(scene, {"feet": [X]}, {"before": {"velocities": [hop * Y]}, "feet": [end]}) == faults


@pytest.mark.parametrize(
    ("x", "speed", "faults"), [(5, 0.28, []), (5, 0.29, [referee.GAINED]), (1.6, 0.29, [])], ids=str
)
def test_a_fall_of_one_block(x, speed, faults):
    """It gives a speed of 0.283, unless a moving solid is near."""
    scene = staged(scenes.Yard, SHEET, X, (ITEM, (x, 2, 0)))
    assert faults_of(scene, {"feet": [(x, 1, 0)], "velocities": [-speed * Y]}) == faults


@pytest.mark.parametrize(
    ("twin", "faults"),
    [({}, []), ({"feet": [(3.9, -1, 0)]}, [referee.ORDERED]), ({"velocities": [X]}, [referee.ORDERED])],
)
def test_in_another_order(twin, faults):
    assert faults_of(staged(scenes.Yard, SHEET, X, (CRATE, (4, -1, 0))), {"twin": twin}) == faults


@pytest.mark.parametrize(("x", "faults"), [(4.5, []), (3.9, [referee.ORDERED])], ids=["on both", "on one"])
def test_only_a_landing_on_two_crates_ties(x, faults):
    scene = staged(scenes.Yard, SHEET, X, (ITEM, (x, 0, 0)), (CRATE, (4, -1, 0)), (CRATE, (5, -1, 0)))
    assert faults_of(scene, {"twin": {"velocities": [X]}}) == faults


@pytest.mark.parametrize(
    ("offset", "end", "faults"),
    [
        ((0, 1, 2), (3, 0, 0), []),
        ((0, 1, 2), (5, 0, 2), [referee.ASTRAY]),
        ((np.nan,) * 3, (5, 0, 0), []),
        ((np.nan,) * 3, (5, 0.001, 0), [referee.ASTRAY]),
    ],
    ids=["turned", "not turned", "seated", "above the seat"],
)
def test_a_child(offset, end, faults):
    scene = staged(scenes.Yard, SHEET, X, (CRATE, (5, -1, 0)), (ITEM._replace(kind=load.CHILD), (0, 0, 0)))
    scene.load.yaws[0], scene.load.offsets[1] = 90, offset
    assert faults_of(scene, {"feet": [(5, -1, 0), end]}) == faults


def test_a_twin_differs_only_in_its_order():
    first, twin = (trials.scene_of(0, 60, order).load for order in (0, 1))
    assert (first.frame().feet == twin.frame().feet).all()
    assert (first.ids != twin.ids).any()


def test_the_command_fails_on_a_fault_and_names_its_seed(monkeypatch, capsys):
    monkeypatch.setattr(referee, "OVERLAP", -0.1)  # so that to touch a crate is to be inside it
    assert command.main(["--replay", "12"]) == 1
    output = capsys.readouterr().out
    assert f"tick 0, {referee.INSIDE}: " in output
    assert "First seeds: 12\n" in output
