"""Each kind of movement fault, swept over its parameter and judged by a closed form."""

import math

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.scenes import BODY, FAR, floor_world, mesh_world, quad, strip, walk, wall
from voxelcollide.world import MINECRAFT, Body, Input, World

FALL = -0.08
SPEEDS = [0.001, 0.03, 0.2, 1, 7, 50]
FLAT = strip((-500, 0), (500, 0), half_width=500)


def near(expected, tolerance=1e-4):
    return pytest.approx(expected, abs=tolerance)


def tan(degrees):
    return math.tan(math.radians(degrees))


def turned(points, degrees):
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.asarray(points, float) @ [[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]


@pytest.mark.parametrize("speed", [pytest.param(s, marks=[pytest.mark.slow] * (s > 10)) for s in SPEEDS])
@pytest.mark.parametrize("degrees", [0.01, 1, 15, 30, 45, 60, 89, 90])
def test_slides_along_a_wall_at_any_angle(degrees, speed):
    along, normal = turned([(1, 0, 0), (0, 0, 1)], degrees)
    panels = [t for x in range(-10, 300, 10) for t in wall((x, 0), (x + 10, 0))]
    start = normal * 0.3 * np.abs(normal).sum()
    last = walk(mesh_world([*FLAT, *turned(panels, degrees)]), start, (speed, FALL, 0), 5)[-1]
    assert last.position == near(start + along * along[0] * speed * 5, 2e-5)
    assert last.on_ground
    assert last.hit_wall


@pytest.mark.parametrize("speed", [0.3, 50])
@pytest.mark.parametrize("half_angle", [2, 10, 30, 44, 60])
@pytest.mark.parametrize("shift", [0, FAR])
def test_rests_in_a_corner_and_backs_out(half_angle, speed, shift):
    spread, tip = 40 * tan(half_angle), -0.3 - 0.3 / tan(half_angle)
    world = mesh_world(FLAT + wall((-40, spread), (0, 0)) + wall((-40, -spread), (0, 0)), (shift, 0, shift))
    moves = walk(world, (shift + tip - 2, 0, shift + 0.05), (speed, FALL, 0), 30)
    assert moves[-1].position == near((shift + tip, 0, shift))
    assert moves[-1].motion.length() < 1e-6
    assert world.move(BODY, moves[-1].position, (-0.3, FALL, 0)).motion == near((-0.3, 0, 0), 1e-5)


@pytest.mark.parametrize("speed", SPEEDS)
@pytest.mark.parametrize("degrees", [1, 20, 45, 50])
@pytest.mark.parametrize("heading", [1, -1], ids=["up", "down"])
def test_keeps_its_speed_on_a_walkable_slope(degrees, speed, heading):
    world = mesh_world(strip(*[(x, x * tan(degrees)) for x in range(-200, 200, 7)]))
    moves = walk(world, (0, 0.3 * tan(degrees), 0), (heading * speed, FALL, 0), 3)
    end = 3 * heading * speed
    assert moves[-1].position == near((end, (end + 0.3) * tan(degrees), 0), 1e-5)
    assert all(move.on_ground and not move.hit_wall for move in moves)
    assert moves[-1].ground_normal == near((-math.sin(math.radians(degrees)), math.cos(math.radians(degrees)), 0))


@pytest.mark.parametrize("speed", SPEEDS)
@pytest.mark.parametrize("degrees", [51, 60, 75, 89])
def test_a_steep_slope_is_a_wall_and_gives_no_footing(degrees, speed):
    world = mesh_world(FLAT + strip((0, 0), (9 / tan(degrees), 9)))
    assert walk(world, (-0.302, 0, 0), (speed, FALL, 0), 10)[-1].position == near((-0.3, 0, 0))
    slide = walk(world, (4 / tan(degrees) - 0.301, 4, 0), (0, -0.5, 0), 20)
    assert not slide[0].on_ground
    assert slide[-1].position.y == near(0)


@pytest.mark.parametrize("speed", SPEEDS)
@pytest.mark.parametrize("height", [0.001, 0.25, 0.5999, 0.6, 0.6001, 1])
@pytest.mark.parametrize("kind", ["block", "box", "mesh", "box on mesh"])
def test_steps_up_exactly_as_high_as_its_step(kind, height, speed):
    world = mesh_world(FLAT) if "mesh" in kind else floor_world()
    if kind == "block":
        world.define_block("step", boxes=[(0, 0, 0, 1, height, 1)])
        world.fill((0, 0, -1), (160, 0, 1), "step")
    elif kind == "mesh":
        world.add_mesh(strip((0, 0), (0, height), (160, height)))
    else:
        world.add_box(vc.AABB((0, 0, -1), (160, height, 1)))
    last = walk(world, (-0.3005, 0, 0), (speed, FALL, 0), 3)[-1]
    assert last.position == near((3 * speed - 0.3005, height, 0) if height <= 0.6 else (-0.3, 0, 0), 1e-5)
    assert (last.on_ground, last.hit_wall) == (True, height > 0.6)


@pytest.mark.parametrize("shift", [0, FAR])
@pytest.mark.parametrize("degrees", [0, 17, 45])
def test_passes_a_gap_exactly_as_wide_as_itself(degrees, shift):
    along, normal = turned([(1, 0, 0), (0, 0, 1)], degrees)
    half, offset = 0.3 * np.abs(normal).sum(), np.array([shift, 0, shift])
    sides = [t for z in (half, -half) for x in range(1, 40, 3) for t in wall((x, z), (x + 3, z))]
    world = mesh_world([*FLAT, *turned(sides, degrees)], offset)
    assert walk(world, offset, along * 0.2 + (0, FALL, 0), 150)[-1].position == near(offset + along * 30)


@pytest.mark.parametrize("shift", [0, FAR])
def test_passes_a_tunnel_of_blocks_exactly_its_size(shift):
    world = World()
    world.fill((shift, -1, -1), (shift + 30, 2, 1), "stone")
    world.fill((shift, 0, 0), (shift + 30, 1, 0), "air")
    moves = walk(world, (shift + 0.5, 0, 0.5), (0.3, FALL, 0.01), 50, Body(width=1, height=2))
    assert moves[-1].position == near((shift + 15.5, 0, 0.5), 1e-6)


@pytest.mark.parametrize("speed", [0.2, 5])
@pytest.mark.parametrize("degrees", [5, 30, 60, 85])
def test_stops_under_an_overhang_and_slides_along_it(degrees, speed):
    world = mesh_world(FLAT + strip((-3 / tan(degrees), 3), (0, 0), half_width=500))
    x = -1.8 / tan(degrees) - 0.3
    assert walk(world, (x - 1, 0, 0), (speed, FALL, speed), 10)[-1].position == near((x, 0, 10 * speed))


@pytest.mark.parametrize("speed", [2, 4, 50])
def test_a_fast_body_does_not_leave_a_ramp_and_clear_a_wall(speed):
    world = mesh_world(FLAT + strip((0, 0), (0.5, 0.5), (0.5, 0)) + wall((1.9, -9), (1.9, 9), top=1.4))
    assert walk(world, (-0.3, 0, 0), (speed, FALL, 0), 2)[-1].position.x == near(1.6)


@pytest.mark.parametrize("speed", [0.05, 0.3, 3])
def test_hands_over_between_blocks_ramp_blocks_meshes_and_boxes(speed):
    world = floor_world(reach=9)
    world.define_block("ramp", triangles=np.add(strip((0, 0), (1, 1), half_width=0.5), (0, 0, 0.5)))
    world.set_block((0, 0, 0), "ramp")
    world.set_block((1, 0, 0), "stone")
    world.add_mesh(strip((2, 1), (4, 2)))
    world.add_box(vc.AABB((4, 0, 0), (9, 2, 1)))
    count = round(6 / speed)
    there = walk(world, (-1, 0, 0.5), (speed, FALL, 0), count)
    back = walk(world, there[-1].position, (-speed, FALL, 0), count)
    assert (there[-1].position, back[-1].position) == (near((5, 2, 0.5)), near((-1, 0, 0.5)))
    assert all(move.on_ground and not move.hit_wall for move in there + back)


def test_without_snapping_it_hops_downhill():
    world = mesh_world(strip((0, 0), (20, -10)))
    assert not world.move(Body(snap_down=0), (2, -0.85, 0), (0.3, FALL, 0)).on_ground


def test_a_distant_mesh_changes_nothing_on_blocks():
    plain, mixed, rng = floor_world(), floor_world(), np.random.default_rng(2)
    for cell in rng.integers((-6, 0, -6), (6, 2, 6), (50, 3)):
        plain.set_block(cell, "oak_slab")
        mixed.set_block(cell, "oak_slab")
    mixed.add_mesh(strip((-50, 9), (50, 9)))
    starts, motions = rng.uniform((-6, 0, -6), (6, 2, 6), (60, 3)), rng.normal(0, 1, (60, 3))
    assert np.array_equal(
        plain.move_many(BODY, starts, motions).position, mixed.move_many(BODY, starts, motions).position
    )


def platform(kind):
    world = World()
    if kind == "blocks":
        world.fill((-2, -1, -2), (1, -1, 1), "stone")
    elif kind == "box":
        world.add_box(vc.AABB((-2, -1, -2), (2, 0, 2)))
    elif kind == "turned mesh":
        world.add_mesh(turned(strip((-2, 0), (2, 0), half_width=2), 30))
    else:
        world.add_mesh(strip((-4, -6), (-2, 0), (0, 0.5), (2, 0), (4, -6), half_width=2))
    return world


@pytest.mark.parametrize("speed", [0.07, 0.4, 6])
@pytest.mark.parametrize("degrees", [0, 40, 90, 200])
@pytest.mark.parametrize("kind", ["blocks", "box", "turned mesh", "steep-sided hill"])
def test_the_edge_guard_goes_to_the_edge_and_no_farther(kind, degrees, speed):
    world, motion = platform(kind), turned((speed, FALL, 0), degrees)
    start = world.move(BODY, (0, 1, 0), (0, -2, 0)).position
    guarded = walk(world, start, motion, round(4 / speed) + 8, edge_guard=True)
    assert guarded[-1].on_ground
    assert math.hypot(guarded[-1].position.x, guarded[-1].position.z) > 2.2
    assert not walk(world, start, motion, round(4 / speed) + 8)[-1].on_ground


@pytest.mark.parametrize("depth", [1.5e-7, 1e-5, 0.01, 0.06])
@pytest.mark.parametrize("on_mesh", [False, True])
def test_a_shallow_start_in_a_corner_is_pushed_out(on_mesh, depth):
    world = mesh_world(FLAT + wall((1, -9), (1, 9))) if on_mesh else floor_world()
    if not on_mesh:
        world.fill((1, 0, -3), (1, 2, 3), "stone")
    move = world.move(BODY, (0.7 + depth, -depth, 0), (0.2, FALL, 0))
    assert move.position == near((0.7, 0, 0), 1e-9)
    assert move.embedded == (depth > 2e-7)


def test_a_deep_start_on_a_mesh_can_leave_but_not_sink():
    world = mesh_world(FLAT)
    assert world.move(BODY, (0, -0.3, 0), (0.2, FALL, 0)).position == near((0.2, -0.3, 0))
    assert world.move(BODY, (0, -0.3, 0), (0, 1, 0)).position == near((0, 0.7, 0))


def test_contacts_name_what_was_hit():
    world = floor_world()
    world.set_block((1, 1, 0), "glass")
    move = world.move(BODY, (0.5, 0.05, 0.5), (1, FALL, 0))
    assert [(c.cell, c.block, c.solid, c.normal) for c in move.contacts] == [
        ((0, -1, 0), "stone", None, (0, 1, 0)),
        ((1, 1, 0), "glass", None, (-1, 0, 0)),
    ]
    assert [c.point for c in move.contacts] == [near((0.5, 0, 0.5)), near((1, 1.4, 0.5))]
    roof = world.add_mesh(quad((-5, 2, -5), (5, 3, -5), (5, 3, 5), (-5, 2, 5)))
    bump = world.move(BODY, (-3, 0, 1), (0, 3, 0))
    (contact,) = bump.contacts
    assert (bump.hit_ceiling, contact.solid, contact.cell) == (True, roof, None)
    assert (contact.point, contact.normal) == (near((-3.3, 2.17, 1)), near(vc.Vec3(0.1, -1, 0).normalized()))


def test_a_wide_body_reports_every_block_under_it():
    assert len(floor_world().move(Body(width=8), (0, 0, 0), (0, FALL, 0)).contacts) == 64


@pytest.mark.slow
@pytest.mark.parametrize("on_mesh", [False, True])
def test_the_longest_motion_ends(on_mesh):
    world = mesh_world(strip((-9e4, -57_000), (9e4, -57_000), half_width=9e4)) if on_mesh else World()
    world.add_box(vc.AABB((0, -57_001, 0), (6e4, -57_000, 6e4)))
    assert world.move(BODY, (0, 0, 0), (57_500, -57_500, 57_500)).position == near((57_500, -57_000, 57_500))


@pytest.mark.parametrize(
    ("position", "motion", "message"),
    [
        ((math.nan, 0, 0), (0, 0, 0), "position.* must be finite"),
        ((2**25 + 1, 0, 0), (0, 0, 0), "position.* must lie within"),
        ((0, 0, 0), (0, -math.inf, 0), "motion.* must be finite"),
        ((0, 0, 0), (80_000, 80_000, 0), "motion.* must be at most 100,000"),
        ((0, 0), (0, 0, 0), "position"),
    ],
)
def test_bad_moves(position, motion, message):
    with pytest.raises(ValueError, match=message):
        World().move(BODY, position, motion)
    with pytest.raises(ValueError, match=message):
        World().move_many(BODY, [position], [motion])


@pytest.mark.parametrize("field", [{"width": 0}, {"height": math.nan}, {"step_height": -1}, {"max_slope": 90}], ids=str)
def test_bad_bodies(field):
    with pytest.raises(ValueError, match=next(iter(field))):
        Body(**field)
    with pytest.raises(TypeError, match="body"):
        World().move(field, (0, 0, 0), (0, 0, 0))


@pytest.mark.parametrize("impostor", [Input(), vc.Sphere((0, 0, 0), 1)], ids=lambda value: type(value).__name__)
def test_only_a_body_can_move(impostor):
    with pytest.raises(TypeError, match="body must be of type Body"):
        World().move(impostor, (0, 0, 0), (0, -1, 0))


def test_a_profile_moves_as_its_body():
    world, pig = World(), MINECRAFT.replace(width=0.9, step_height=0)
    world.set_block((2, 0, 0), "oak_slab")
    assert world.move(pig, (0, 0, 0.5), (3, 0, 0)).position.x == pytest.approx(1.55)


def test_the_edge_guard_allows_for_a_wall_beyond_the_drop():
    world = World()
    world.set_block((0, -1, 0), "stone")
    world.fill((2, -1, 0), (2, 1, 0), "stone")
    assert world.move(BODY, (1.25, 0, 0.5), (0.5, FALL, 0), edge_guard=True).on_ground


@pytest.mark.parametrize("others", [0, 100])
def test_a_result_outlives_its_solid(others):
    world = World()
    for x in range(others + 1):
        world.add_box(vc.AABB((-1, -1, -1), (1, 0, 1)), (5 * x, 0, 0))
    move, hits = world.move(BODY, (0, 1, 0), (0, -2, 0)), world.raycast_many((0, 1, 0), (0, -1, 0), [0.5, 2])
    world.remove_solid(world.solids[0])
    assert (move.contacts[0].solid.id, hits[0], hits[1].solid.id) == (1, None, 1)
