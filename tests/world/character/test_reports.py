"""What a renderer and the rules of a game read from a character."""

import pytest

from tests.support.scenes import floor_world
from voxelcollide.world import MINECRAFT, Cell, Character, Input, World


@pytest.mark.parametrize("frames", [3, 7, 30, 60, 144])
@pytest.mark.parametrize("rate", [20, 60])
def test_a_fall_is_reported_once_at_any_frame_rate(frames, rate):
    player = Character(floor_world(), (0, 10, 0), profile=MINECRAFT.at_rate(rate))
    falls = []
    for _ in range(2 * frames):
        player.advance(1 / frames)
        falls.append(player.landed_fall)
    assert [fall for fall in falls if fall] == [pytest.approx(10)]


def test_the_feet_are_drawn_between_the_last_two_ticks():
    world = floor_world()
    player, twin = Character(world, (0, 3, 0)), Character(world, (0, 3, 0))
    keys, places = Input(forward=1), [twin.position] * 2
    for frame in range(1, 60):
        for _ in range(player.advance(0.013, keys)):
            twin.tick(keys)
            places.append(twin.position)
        assert player.tick_share == pytest.approx(frame * 0.26 + 1e-9 - (len(places) - 2), abs=1e-6)
        assert player.smooth_position == pytest.approx(places[-2] + (places[-1] - places[-2]) * player.tick_share)
    assert (twin.tick_share, twin.smooth_position) == (0, twin.position)


def test_touched_blocks_are_those_that_it_is_in_on_or_against():
    world = floor_world()
    blocks = {
        (0, 0, 0): "poppy",
        (0, 1, 0): "water",
        (1, 0, 0): "cactus",
        (1, 1, 0): "glass",
        (0, 2, 0): "dirt",
        (1, 0, 1): "sand",
    }
    for cell, name in blocks.items():
        world.set_block(cell, name)
    world.define_block("ghost", layer=2)
    world.set_block((1, -1, 0), "ghost")
    player = Character(world, (0.5, 0, 0.7), profile=MINECRAFT.replace(mask=1))
    inside = {(0, -1, 0): "stone", (0, 0, 0): "poppy", (0, 1, 0): "water"}
    assert player.touched_blocks == inside
    player.move((1, 0, 0))
    assert player.touched_blocks == inside | {(1, 1, 0): "glass"}
    player.profile = MINECRAFT.replace(mask=1, height=0.9)
    player.position = (0.5, 0, 0.5)
    player.move((1, 0, 0))
    assert player.touched_blocks == {(0, -1, 0): "stone", (0, 0, 0): "poppy", (1, 0, 0): "cactus"}
    assert {type(cell) for cell in player.touched_blocks} == {Cell}


def test_it_touches_a_fence_from_above_and_a_ramp():
    world = World()
    world.set_block((0, 0, 0), "oak_fence")
    world.define_block("ramp", triangles=[[(0, 0, 0), (1, 0, 0), (0.5, 0.5, 1)]])
    world.set_block((5, 0, 0), "ramp")
    for x, name in (0, "oak_fence"), (5, "ramp"):
        player = Character(world, (x + 0.5, 3, 0.8))
        assert player.touched_blocks == {}
        player.move((0, -5, 0))
        assert player.touched_blocks == {(x, 0, 0): name}


def test_embedded_says_whether_it_overlaps_now():
    world = floor_world()
    player = Character(world, (0.5, 0, 0.5))
    assert not player.embedded
    world.set_block((0, 1, 0), "stone")
    assert player.embedded


def test_a_fall_can_be_forgiven():
    player = Character(floor_world(), (0, 10, 0))
    player.advance(0.5)
    player.fall_distance, left = 0, player.position.y
    for wrong in -1, float("nan"), "none":
        with pytest.raises((TypeError, ValueError), match="fall_distance"):
            player.fall_distance = wrong
    player.advance(1)
    assert player.landed_fall == pytest.approx(left)
