"""What the viewer's clicks do to blocks."""

import pytest

from tests.support.streamed import streamed_floor
from tests.support.viewer.playing import start, tap, wait
from voxelcollide import Vec3
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.world import MINECRAFT, Entities


def test_a_click_that_opens_a_door_places_nothing():
    play = start(pitch=39, hotbar=("oak_door",))
    tap(play, "mouse_right")
    closed = play.world.block_counts()
    assert sum(count for name, count in closed.items() if "door" in name) == 2
    play.controls.pitch, play.saver.has_edits = 10, False
    tap(play, "mouse_right")
    assert play.saver.has_edits
    assert {name.replace(",open=true", ""): count for name, count in play.world.block_counts().items()} == closed
    assert all("open=true" in play.world.get_block((0, y, 2)) for y in (0, 1))
    play.controls.press("w")
    wait(play, 20)
    assert play.player.position.z > 4


def test_a_sneaking_player_builds_against_a_door():
    play = start(pitch=20, hotbar=("bricks",))
    play.world.set_block((0, 0, 3), "oak_door[facing=south]")
    play.controls.press("shift")
    wait(play, 3)
    tap(play, "mouse_right")
    assert [play.world.get_block((0, 0, z)) for z in (2, 3)] == ["bricks", "oak_door[facing=south]"]


def test_two_clicks_make_a_double_slab_unless_a_walker_is_on_the_first():
    play = start(pitch=35, hotbar=("oak_slab",))
    tap(play, "mouse_right")
    play.controls.pitch = 29
    walker = play.entities.create((0.5, 0.5, 2.5), profile=MINECRAFT)
    tap(play, "mouse_right")
    assert play.world.get_block((0, 0, 2)) == "oak_slab"
    play.entities.destroy(walker)
    tap(play, "mouse_right")
    assert [play.world.get_block((0, y, 2)) for y in (0, 1)] == ["oak_slab[type=double]", "air"]


def test_no_block_is_placed_into_the_player_or_a_walker():
    play = start(pitch=90)
    tap(play, "mouse_right")
    play.entities.create((0.5, 0, 2.5), profile=MINECRAFT)
    play.controls.pitch = 39
    tap(play, "mouse_right")
    assert play.target.adjacent_cell == (0, 0, 2)
    assert (play.world.block_counts().keys(), play.saver.has_edits) == ({"stone"}, False)
    play.entities.destroy(play.entities.ids)
    tap(play, "mouse_right")
    assert (play.world.get_block((0, 0, 2)), play.saver.has_edits) == ("stone_bricks", True)


@pytest.mark.parametrize(
    ("block", "pitch", "placed"),
    [
        ("oak_stairs", 28, "oak_stairs[facing=south]"),
        ("oak_stairs", 18, "oak_stairs[facing=south,half=top]"),
        ("stone_slab", 18, "stone_slab[type=top]"),
        ("oak_log", 28, "oak_log[axis=z]"),
        ("oak_fence", 28, "oak_fence[south=true]"),
    ],
)
def test_blocks_are_turned_and_joined_as_they_are_placed(block, pitch, placed):
    play = start(pitch=pitch, hotbar=(block,))
    play.world.set_block((0, 0, 3), "stone")
    tap(play, "mouse_right")
    assert play.world.get_block((0, 0, 2)) == placed


@pytest.mark.parametrize(
    ("block", "beside", "is_joined"),
    [
        ("oak_fence", "oak_fence_gate", True),
        ("oak_fence", "oak_fence_gate[facing=east]", False),
        ("oak_fence", "oak_stairs[facing=west]", True),
        ("oak_fence", "oak_stairs[facing=east]", False),
        ("oak_fence", "nether_brick_fence", False),
        ("oak_fence", "oak_leaves", False),
        ("glass_pane", "iron_bars", True),
        ("glass_pane", "oak_fence_gate", False),
    ],
)
def test_fences_and_panes_join_by_minecrafts_rules(block, beside, is_joined):
    play = start(pitch=39, hotbar=(block,))
    play.world.set_block((1, 0, 2), beside)
    tap(play, "mouse_right")
    assert play.world.get_block((0, 0, 2)) == block + "[east=true]" * is_joined


def test_breaking_picking_and_replacing_a_plant():
    play = start(pitch=28)
    play.world.set_block((0, 0, 3), "gold_block")
    play.world.set_block((0, 0, 2), "oak_fence[south=true]")
    play.player.position = (0.1, 0, 0.5)
    tap(play, "wheel_up", "mouse_middle", "mouse_left")
    assert (play.slot, play.hotbar[8]) == (8, "gold_block")
    assert [play.world.get_block((0, 0, z)) for z in (2, 3)] == ["oak_fence", "air"]
    play.world.set_block((0, 0, 2), "poppy")
    tap(play, "mouse_right")
    assert play.world.get_block((0, 0, 2)) == "gold_block"


def test_an_edit_beside_a_fence_leaves_its_other_arms_alone():
    play = start(pitch=39)
    play.world.set_block((1, 0, 2), "oak_fence[east=true,waterlogged=true]")
    play.world.set_block((2, 0, 2), "oak_fence_gate")
    tap(play, "mouse_right")
    assert play.world.get_block((1, 0, 2)) == "oak_fence[east=true,waterlogged=true,west=true]"
    tap(play, "mouse_left")
    assert play.world.get_block((1, 0, 2)) == "oak_fence[east=true,waterlogged=true]"


def test_a_player_waits_for_its_land_and_cannot_build_against_the_edge():
    world = streamed_floor()
    play = Play(world, Entities(world), Options(position=Vec3(8, 0, -2)))
    wait(play, 5)
    assert (play.player.position, play.player.flying) == ((8, 0, -2), False)
    play.player.teleport((99, -99, 99))  # far below all the land that is known
    wait(play, 5)
    assert play.player.position == (99, -99, 99)
    play.player.teleport((8, 0, 14))
    wait(play, 2)
    revision = world.revision
    tap(play, "mouse_right", "mouse_left")
    assert (play.target, world.revision) == (None, revision)


def test_track_is_laid_beyond_a_rail_and_a_rail_is_switched_picked_and_broken():
    play = start(pitch=39, hotbar=("powered_rail", "stone"))
    tap(play, "mouse_right")
    play.controls.pitch = 28  # through the upper part of that rail's cell
    tap(play, "mouse_right")
    assert [play.world.get_block((0, 0, z)) for z in (2, 3)] == ["powered_rail"] * 2
    tap(play, "2", "mouse_right", "mouse_middle")
    assert play.hotbar == ["powered_rail", "powered_rail[powered=true]"]
    assert (play.target.point.y, play.target.adjacent_cell) == (pytest.approx(1 / 8), (0, 1, 3))
    tap(play, "mouse_left")
    assert [play.world.get_block((0, 0, z)) for z in (2, 3)] == ["powered_rail", "air"]
    play.world.set_block((0, 0, 3), "poppy")
    tap(play, "mouse_right")
    assert play.world.get_block((0, 0, 3)) == "powered_rail[powered=true]"
