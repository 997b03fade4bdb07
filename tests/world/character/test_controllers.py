"""`Character.move`, other tick rates, and forces weaker than Minecraft's."""

import functools

import pytest

import voxelcollide as vc
from tests.support.scenes import BODY, floor_world, strip
from voxelcollide.world import MINECRAFT, Character, Input, World


def test_move_is_the_worlds_move_and_reports_as_a_tick_does():
    world = floor_world()
    world.set_block((1, 0, 0), "oak_slab")
    world.fill((3, 0, -1), (3, 3, 1), "stone")
    world.add_mesh(strip((-9, 3), (-3, 0)))
    player = Character(world, (0.5, 3, 0.5), velocity=(0, 0, 9))
    for motion in (0, -1, 0), (0, -9, 0), (0.5, -0.1, 0), (9, -0.1, 0), (-0.1, -9, 0), (-8, 0, 0), (0, 0.5, 0):
        expected = world.move(BODY, player.position, motion)
        move = player.move(motion)
        assert move.position == player.position == pytest.approx(expected.position, abs=1e-6)
        assert (
            (player.on_ground, player.hit_wall)
            == (move.on_ground, move.hit_wall)
            == (expected.on_ground, expected.hit_wall)
        )
        assert player.ground_normal == move.ground_normal == pytest.approx(expected.ground_normal)
        assert [contact.block for contact in move.contacts] == [contact.block for contact in expected.contacts]
        assert player.landed_fall == (3 if motion == (0, -9, 0) else 0) or motion == (-0.1, -9, 0)
    assert player.velocity == (0, 0, 9)


def test_move_rides_is_pushed_and_feels_blocks():
    world = World()
    lift = world.add_box(vc.AABB((-9, -1, -9), (9, 0, 9)))
    pusher = world.add_box(vc.AABB((-1, 0, -2), (1, 9, -1)))
    world.fill((5, 0, 0), (5, 3, 0), "cobweb")
    world.fill((-5, 0, 0), (-5, 3, 0), "water")
    player = Character(world, (0, 0, 0))
    world.move_solid(lift, (0.25, 1, 0))
    world.move_solid(pusher, (0, 0, 1.2))
    move = player.move((0.25, 0, 0))
    assert (move.position, move.motion) == (pytest.approx((0.5, 1, 0.5)), (0.25, 0, 0))
    assert (player.ground_solid, player.ground_velocity) == (lift, (0.25, 1, 0))
    player.move((-5, 0, 0))
    assert player.in_water
    player.move((10, 0, 0))
    assert (player.move((1, 0, 0)).motion.x, player.in_water) == (0.25, False)


@pytest.mark.parametrize("motion", [(0, 0), (0, float("nan"), 0), (1e6, 0, 0), "abc"])
def test_a_bad_motion_changes_nothing(motion):
    player = Character(floor_world(), (0, 0, 0))
    state = player.state
    with pytest.raises((TypeError, ValueError), match="motion"):
        player.move(motion)
    assert player.state == state


@functools.cache
def course(floor, filling=None):
    world = World()
    world.fill((-2, -1, -2), (2, -1, 200), floor)
    if filling:
        world.fill((-2, 0, -2), (2, 60, 200), filling)
    return world


def speed(profile, world, axis, height=0, **keys):
    """In blocks a second, over 3.6 s: a whole number of jumps."""
    player, rate = Character(world, (0.5, height, 0.5), profile=profile), 1 / profile.tick_seconds
    for _ in range(round(3 * rate)):
        player.tick(Input(**keys))
    start, ticks = player.position[axis], round(3.6 * rate)
    for _ in range(ticks):
        player.tick(Input(**keys))
    return (player.position[axis] - start) * rate / ticks


def jump(profile):
    """Its height, and the seconds from the tick that jumps to the one that lands."""
    player, heights = Character(course("stone"), (0, 0, 0), profile=profile), []
    while not player.on_ground:
        player.tick()
    while player.on_ground == (not heights):
        player.tick(Input(jump=not heights))
        heights.append(player.position.y)
    return max(heights), len(heights) * profile.tick_seconds


def feel(profile):
    stone, water, ladder = course("stone"), course("stone", "water"), course("stone", "vine")
    return {
        "walk": speed(profile, stone, 2, forward=1),
        "sprint": speed(profile, stone, 2, forward=1, sprint=True),
        "sneak": speed(profile, stone, 2, forward=1, sneak=True),
        "hop": speed(profile, stone, 2, forward=1, jump=True),
        "sprint-jump": speed(profile, stone, 2, forward=1, sprint=True, jump=True),
        "ice": speed(profile, course("ice"), 2, forward=1),
        "soul sand": speed(profile, course("soul_sand"), 2, forward=1),
        "cobweb": speed(profile, course("stone", "cobweb"), 2, forward=1),
        "swim": speed(profile, water, 2, forward=1),
        "swim up": speed(profile, water, 1, jump=True),
        "sink": speed(profile, water, 1, height=50),
        "climb": speed(profile, ladder, 1, jump=True),
        "climb down": speed(profile, ladder, 1, height=50),
        "fall": speed(profile, World(), 1),
    } | dict(zip(("jump height", "time in the air"), jump(profile), strict=True))


@pytest.mark.slow
@pytest.mark.parametrize("rate", [30, 50, 60, 75, 120, 144, 240])
@pytest.mark.parametrize("profile", [MINECRAFT, MINECRAFT.replace(gravity=0.05, speed=0.15)], ids=["Minecraft", "own"])
def test_a_profile_feels_the_same_at_any_rate(profile, rate):
    assert feel(profile.at_rate(rate)) == pytest.approx(feel(profile), rel=0.02)


def test_a_rate_changes_only_the_length_of_a_tick_and_advance_follows_it():
    quick = MINECRAFT.at_rate(60)
    assert quick == MINECRAFT.replace(tick_seconds=1 / 60)
    assert quick.replace(speed=0.04) == MINECRAFT.replace(speed=0.04).at_rate(60)
    assert quick.at_rate(20) == MINECRAFT
    assert Character(World(), (0, 0, 0), profile=quick).advance(0.25) == 15
    for rate in 0, 5, 2000, float("nan"):
        with pytest.raises(ValueError, match="ticks_per_second"):
            MINECRAFT.at_rate(rate)


@pytest.mark.parametrize("force", [3e-3, 1e-4, 1e-6])
def test_any_positive_force_acts(force):
    """Each speed is the sum of a geometric series."""

    def velocity_after(world, keys, **fields):
        player = Character(world, (0, 0, 0), profile=MINECRAFT.replace(**fields))
        start = player.position
        for _ in range(100):
            start = player.position
            player.tick(keys)
        return player.position - start

    fall = force * 0.98 * (1 - 0.98**99) / 0.02
    assert velocity_after(World(), Input(), gravity=force).y == pytest.approx(-fall, rel=1e-3)
    drift = velocity_after(World(), Input(forward=1), air_acceleration=force).z
    assert drift == pytest.approx(force * 0.98 / 0.09, rel=1e-3)
    assert velocity_after(floor_world(), Input(forward=1), speed=force).z == pytest.approx(
        force * 0.98 / 0.454, rel=1e-3
    )
