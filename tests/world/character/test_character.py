"""The player against the rules of Minecraft's movement, for what the recorded traces leave out."""

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.players import JUMP, SNEAK, SPRINT, WALK, hold, pool, standing
from tests.support.scenes import floor_world, mesh_world, strip, wall
from voxelcollide.world import MINECRAFT, Character, Effects, Input, World, look_angles, look_direction


def steady_speed(player, keys, settle=60, ticks=12):
    start = hold(player, keys, settle)[-1]
    return np.linalg.norm(hold(player, keys, ticks)[-1] - start) * 20 / ticks


def ground_speed(slipperiness=0.6, factor=1.0):
    """Blocks a second, where acceleration and friction balance."""
    return 20 * 0.98 * 0.1 * (0.6 / slipperiness) ** 3 / (1 - 0.91 * slipperiness * factor)


@pytest.mark.parametrize(
    ("keys", "speed"), [(WALK, 4.317), (SPRINT, 5.612), (SNEAK, 1.295), (SPRINT.replace(jump=True), 7.127)]
)
@pytest.mark.parametrize("on_mesh", [False, True])
def test_published_speeds(keys, speed, on_mesh):
    world = mesh_world(strip((-9, 0), (9, 0), half_width=99)) if on_mesh else floor_world(reach=60)
    assert steady_speed(standing(world), keys, settle=96) == pytest.approx(speed, abs=1e-3)


def test_published_jump_and_fall():
    player = standing(floor_world())
    heights = np.concatenate([hold(player, JUMP, 1), hold(player, Input(), 11)])[:, 1]
    assert heights.max() == pytest.approx(1.2522, abs=1e-4)
    assert heights[-2] > heights[-1] == 0
    assert player.landed_fall == pytest.approx(1.2522, abs=1e-4)
    assert steady_speed(Character(World(), (0, 0, 0)), Input(), settle=700) == pytest.approx(78.4, abs=1e-3)


@pytest.mark.parametrize("block", ["ladder[facing=north]", "vine", "twisting_vines_plant", "scaffolding", "rope"])
def test_published_climbing_speeds(block):
    world = floor_world()
    world.define_block("rope", boxes=[], climbable=True)
    world.fill((0, 0, 0), (0, 20, 0), block)
    player = standing(world, (0.5, 0, 0.4))
    assert steady_speed(player, JUMP) == pytest.approx(2.352, abs=1e-3)
    assert steady_speed(player, Input(sneak=block == "scaffolding"), settle=10) == pytest.approx(3.0, abs=1e-3)
    assert player.climbing
    assert player.fall_distance < 0.2


def test_scaffolding_holds_a_player_until_it_sneaks():
    world = floor_world()
    world.fill((0, 0, 0), (0, 2, 0), "scaffolding")
    player = standing(world, (0.5, 3, 0.5))
    assert (player.position.y, player.on_ground) == (3, True)
    assert hold(player, Input(sneak=True), 40)[-1, 1] == 0


@pytest.mark.parametrize(("facing", "climbs"), [("north", True), ("south", False)])
def test_an_open_trapdoor_continues_a_ladder_of_the_same_facing(facing, climbs):
    world = World()
    world.set_blocks((0, 0, 0), [[[0], [1]]], ["ladder[facing=north]", f"oak_trapdoor[open=true,facing={facing}]"])
    player = Character(world, (0.5, 1.5, 0.5))
    player.tick()
    assert player.climbing == climbs


@pytest.mark.parametrize(
    ("block", "height", "speed"),
    [
        ("soul_sand", -0.125, ground_speed(factor=0.4)),
        ("honey_block", -0.0625, ground_speed(factor=0.4)),
        ("blue_ice", 0, ground_speed(0.989)),
        ("soap", 0, ground_speed(0.9)),
    ],
)
def test_ground_sets_the_speed(block, height, speed):
    world = World()
    world.define_block("soap", slipperiness=0.9)
    world.fill((0, -1, 0), (0, -1, 60), block)
    assert steady_speed(standing(world, (0.5, height, 0.5)), WALK, settle=120) == pytest.approx(speed, abs=1e-3)


def test_slime_slows_a_walk_but_not_a_sneak():
    assert steady_speed(standing(floor_world("slime_block")), WALK) < 0.4 * ground_speed()
    assert steady_speed(standing(floor_world("slime_block")), SNEAK) == pytest.approx(0.3 * ground_speed(0.8), abs=1e-3)


def test_friction_comes_from_the_supporting_block_and_through_a_slab():
    edge, slab = World(), floor_world("ice")
    edge.fill((0, -1, 0), (0, -1, 9), "ice")
    slab.fill((1, 0, 0), (1, 0, 9), "oak_slab")
    for world, y in (edge, 0), (slab, 0.5):
        player = standing(world, (1.2, y, 0.5))
        player.velocity += (0, 0, 0.5)
        player.tick()
        assert player.velocity.z == pytest.approx(0.5 * 0.98 * 0.91)


@pytest.mark.parametrize(("block", "share"), [("slime_block", 1), ("red_bed", 0.66), ("stone", 0)])
@pytest.mark.parametrize("sneak", [False, True])
def test_bounces(block, share, sneak):
    player = Character(floor_world(block), (0.5, 0.2, 0.5), velocity=(0, -1, 0))
    player.tick(Input(sneak=sneak))
    assert player.velocity.y == pytest.approx((share * (not sneak) - 0.08) * 0.98)


def test_honey_halves_a_jump_and_slows_a_fall_along_its_side():
    player = standing(floor_world("honey_block"), (0.5, -0.0625, 0.5))
    assert hold(player, JUMP, 1)[0, 1] == pytest.approx(-0.0625 + 0.21)
    world = World()
    world.fill((0, -30, 1), (0, 9, 1), "honey_block")
    heights = hold(Character(world, (0.5, 5, 0.7)), WALK, 40)[:, 1]
    assert np.diff(heights)[10:] == pytest.approx(-0.13 * 0.98)


@pytest.mark.parametrize(("block", "factor"), [("cobweb", 0.05), ("sweet_berry_bush", 0.75), ("powder_snow", 1)])
def test_a_fast_fall_is_caught_by_what_it_passed_through(block, factor):
    """Powder snow acts only if the feet are still in it."""
    world = World()
    world.set_block((0, 0, 0), block)
    heights = hold(Character(world, (0.5, 1.5, 0.5), velocity=(0, -3.9, 0)), Input(), 2)[:, 1]
    assert heights == pytest.approx([-2.4, -2.4 - 3.98 * 0.98 * factor])


@pytest.mark.parametrize(("yaw", "keeps"), [(5, True), (12, False), (90, False)])
@pytest.mark.parametrize("on_mesh", [False, True])
def test_only_a_glancing_wall_lets_a_sprint_go_on(yaw, keeps, on_mesh):
    world = floor_world()
    world.add_mesh(wall((0, -9), (0, 30))) if on_mesh else world.fill((-1, 0, -9), (-1, 2, 30), "stone")
    player = standing(world)
    player.tick(SPRINT)
    hold(player, WALK.replace(yaw=yaw), 30)
    assert (player.hit_wall, player.sprinting) == (True, keeps)


def test_sneaking_slows_from_the_second_tick_and_prevents_a_sprint():
    player = standing(floor_world())
    hold(player, WALK, 30)
    strides = np.diff([player.position.z, *hold(player, SNEAK, 2)[:, 2]])
    assert strides == pytest.approx([0.21586, 0.21586 - 0.098 * 0.7], abs=1e-5)
    player.tick(SNEAK.replace(sprint=True))
    assert (player.sprinting, player.pose, player.aabb.max.y) == (False, "crouching", 1.5)
    assert player.eye.y == pytest.approx(1.27)


def test_coasting_stops_on_both_axes_together():
    player = Character(floor_world(), (0, 5, 0), velocity=(0.0025, 0, 0.0025))
    assert hold(player, Input(), 1)[0] == pytest.approx((0.0025, 5, 0.0025))
    player.velocity = (0.002, 0, 0.002)
    assert hold(player, Input(), 1)[0] == pytest.approx((0.0025, 5, 0.0025))


@pytest.mark.parametrize(("velocity", "end"), [((0.3, 0, 0.4), (0.7, 0, 1)), ((0.4, 0, 0.3), (1, 0, 0.7))])
def test_at_an_outer_corner_the_longer_axis_goes_first(velocity, end):
    world = floor_world()
    world.fill((1, 0, 1), (1, 1, 1), "stone")
    assert hold(Character(world, (0.6, 0, 0.6), velocity=velocity), Input(), 1)[0] == pytest.approx(end)


@pytest.mark.parametrize(("ceiling", "pose", "height"), [(1.5, "crouching", 1.5), (1, "crawling", 0.6)])
def test_a_low_ceiling_forces_a_slow_pose_until_there_is_room(ceiling, pose, height):
    world = floor_world()
    world.add_box(vc.AABB((-5, ceiling, -5), (5, 4, 6)))
    player = standing(world)
    assert steady_speed(player, WALK, settle=30) == pytest.approx(1.295, abs=1e-3)
    assert (player.pose, player.aabb.max.y) == (pose, pytest.approx(height))
    hold(player, WALK, 60)
    assert player.pose == "standing"


@pytest.mark.parametrize(("below", "drops"), [("oak_slab", True), ("white_carpet", False)])
def test_a_sneak_drops_no_farther_than_a_step(below, drops):
    world = World()
    world.set_block((0, -1, 0), "stone")
    world.fill((0, -1, 1), (0, -1, 9), below)
    assert hold(standing(world), SNEAK, 40)[-1, 1] == (-0.5 if drops else 0)


@pytest.mark.parametrize("liquid", ["water", "oil", "kelp_plant"])
def test_swimming_bobs_at_the_surface_and_sneaking_sinks(liquid):
    player = Character(pool(liquid), (0.5, 4, 0.5))
    heights = hold(player, JUMP, 120)[60:, 1]
    assert 5 < heights.min() < 5 + 8 / 9 < heights.max() < 6.3
    player.teleport((0.5, 5, 0.5))
    assert steady_speed(player, Input(sneak=True), settle=18, ticks=1) == pytest.approx(20 * 0.045 / 0.2, abs=0.1)
    assert (player.in_water, player.fall_distance) == (True, 0)


@pytest.mark.parametrize(
    ("liquid", "rise"), [("water[level=6]", 0.42), ("lava[level=6]", 0.42), ("water", 0.04 - 0.005)]
)
def test_a_jump_works_in_shallow_liquid(liquid, rise):
    assert hold(standing(pool(liquid, depth=1)), JUMP, 1)[0, 1] == pytest.approx(rise)


@pytest.mark.parametrize(("depth", "sprints"), [(1, False), (6, True)])
def test_wading_ends_a_sprint(depth, sprints):
    player = standing(pool(depth=depth))
    hold(player, SPRINT, 3)
    assert player.sprinting == sprints


def test_flight_hovers_and_collides():
    player = Character(floor_world(reach=130), (0, 5, 0))
    player.flying = True
    assert hold(player, Input(), 10)[-1].tolist() == [0, 5, 0]
    assert steady_speed(player, WALK, settle=200) == pytest.approx(20 * 0.05 * 0.98 / (1 - 0.91))
    assert hold(player, Input(sneak=True), 30)[-1, 1] == 0


def test_walks_over_a_mesh_hill_at_full_speed_without_leaving_it():
    player = standing(mesh_world(strip((-5, 0), (2, 0), (6, 3), (10, 0), (40, 0))), (0, 0, 0))
    flat, top = standing(floor_world(), (0, 0, 0)), 0
    for _ in range(70):
        player.tick(WALK.replace(yaw=-90))
        flat.tick(WALK.replace(yaw=-90))
        top = max(top, player.position.y)
        assert player.on_ground
    assert (player.position, top) == (pytest.approx(flat.position, abs=1e-4), pytest.approx(3, abs=1e-4))


def test_a_profile_changes_the_feel():
    moon = MINECRAFT.replace(
        gravity=0.02, vertical_drag=1, jump_speed=0.5, speed=0.2, width=0.9, height=0.9, step_height=1
    )
    world = floor_world()
    world.fill((-9, 0, 2), (9, 0, 40), "stone")
    player = standing(world, profile=moon)
    assert player.aabb.max - player.aabb.min == pytest.approx((0.9, 0.9, 0.9))
    assert steady_speed(player, WALK, settle=30) == pytest.approx(2 * 4.317, abs=2e-3)
    assert hold(player, JUMP, 40)[:, 1].max() == pytest.approx(1 + 0.5 * 26 / 2)


def test_look_direction():
    assert [look_direction(*angles) for angles in ((0, 0), (90, 0), (-90, 0), (0, 90))] == [
        (0, 0, 1),
        (-1, 0, 0),
        (1, 0, 0),
        (0, -1, 0),
    ]
    assert look_direction(210, -30) == pytest.approx((0.75**0.5 / 2, 0.5, -0.75))
    assert look_angles(look_direction(210, -30) * 7) == pytest.approx((-150, -30))
    assert look_angles((0, -1, -0.0)) == (0, 90)


def test_overlaps_means_real_overlap():
    player = standing(floor_world())
    assert [player.overlaps(vc.AABB.from_cell((0.9, y, 0))) for y in (-0.1, 0, 1.9, 2)] == [False, True, True, False]


def test_a_character_at_the_limit_of_coordinates_has_a_box():
    edge = (2**25, 0, 0)
    for box in Character(World(), edge).aabb, MINECRAFT.body.aabb(edge):
        assert box.max.x - 2**25 == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("block", "height", "speed", "reported"), [("cobweb", 3, -4, 0), ("air", 3, -4, 3), ("air", 9, 0, 9)]
)
def test_the_landing_reports_its_fall_and_its_block(block, height, speed, reported):
    world = floor_world()
    world.set_block((0, 0, 0), block)
    player = Character(world, (0.5, height, 0.5), velocity=(0, speed, 0))
    while not player.on_ground:
        player.tick()
    assert (player.landed_fall, player.ground_cell, player.ground_solid) == (pytest.approx(reported), (0, -1, 0), None)


@pytest.mark.slow
def test_a_tick_is_bounded_however_its_speeds_multiply():
    world = World()
    world.define_block("glaze", slipperiness=0.05, soul=True)
    world.fill((-1, -1, -1), (1, -1, 1), "glaze")
    player = standing(world, profile=MINECRAFT.replace(speed=100, sprint_factor=100))
    player.effects = Effects(speed=255, soul_speed=255)
    player.tick(SPRINT)
    assert player.position.z == pytest.approx(100_000, abs=2)
