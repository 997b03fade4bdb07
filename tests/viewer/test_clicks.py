"""Doors and slabs under the viewer's clicks."""

from tests.support.playing import start, tap, wait
from voxelcollide.world import MINECRAFT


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
