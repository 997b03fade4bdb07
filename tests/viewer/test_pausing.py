"""`Game.paused`, and the wait for the first click."""

import numpy as np
import pytest

from tests.support.viewer.playing import start, tap, wait
from voxelcollide import AABB
from voxelcollide.viewer import Game
from voxelcollide.viewer._play.composer import FrameComposer
from voxelcollide.world import MINECRAFT, TICK_SECONDS, load


def frames(play, count, seconds=0.013):
    for _ in range(count):
        play.update(seconds)
        play.draw()


@pytest.mark.parametrize("callback", ["on_tick", "on_draw"])
@pytest.mark.parametrize("third_person", [False, True])
def test_the_picture_holds_still_with_the_last_text_and_bars(callback, third_person):
    play = start()
    game, composer = Game(play), FrameComposer(play)
    platform = play.world.add_box(AABB((-1, 3, 9), (1, 4, 11)))
    play.entities.set_inputs(play.entities.create((2, 0, 6), profile=MINECRAFT), forward=1)

    def pause(caller):
        game.paused |= caller == callback and game.ticks == 8

    def picture():
        frame = composer.compose((640, 360), 0.01, budget=0)
        return frame.camera, frame.seconds, [batch.instances.tobytes() for batch in frame.figures + frame.solids]

    play.on_tick = lambda: (play.world.move_solid(platform, (0.1, 0, 0)), game.hud.bar(1, 0, 0), pause("on_tick"))
    play.on_draw = lambda: pause("on_draw")
    game.third_person = third_person
    for key in "w", "ctrl", "left", "q":
        play.controls.press(key)
    while not game.paused:
        frames(play, 1)
    first = picture()
    for _ in range(9):
        play.controls.move_mouse(5, 5)
        frames(play, 3)
        assert picture() == first
    hud = composer.compose((640, 360), 0.01, budget=0).hud
    assert (game.ticks, (hud["color"] == (0xE0, 0x48, 0x3C, 255)).all(axis=1).sum()) == (8, 6)


def test_a_pause_ends_a_long_frame_and_no_time_piles_up():
    play = start()
    game = Game(play)
    play.on_tick = lambda: setattr(game, "paused", game.ticks == 2)
    frames(play, 9, 0.24)
    game.paused = False
    play.update(0.9 * TICK_SECONDS)
    assert game.ticks == 2
    play.update(0.2 * TICK_SECONDS)
    assert game.ticks == 3


def test_keys_and_clicks_do_nothing_during_a_pause_or_after_it():
    play, seen = start(pitch=39), []
    game = Game(play)
    play.player.teleport((2.5, 0, 0.5))
    wait(play, 2)
    play.on_tick = lambda: seen.extend(game.pressed)
    before = play.world.revision, play.player.position
    game.paused = True
    tap(play, "mouse_left", "mouse_right", "q", "r", "f", "2", "space", "w")
    game.paused = False
    wait(play, 2)
    assert (play.world.revision, play.player.position) == before
    assert (len(play.entities), play.player.flying, play.slot, seen) == (0, False, 0, [])


def test_saving_and_the_overlays_work_during_a_pause(tmp_path):
    play = start(save_path=tmp_path / "a.vcw")
    Game(play).paused = True
    tap(play, "enter", "f3")
    assert (load(tmp_path / "a.vcw").block_counts(), play.shows_debug) == (play.world.block_counts(), True)
    frames(play, 13, 0.25)
    assert play.notice == ""


@pytest.mark.parametrize("seconds", [0.004, TICK_SECONDS, 0.2])
@pytest.mark.parametrize("paused_by", ["on_tick", "on_draw"])
def test_one_key_pauses_and_resumes_at_any_frame_rate(seconds, paused_by):
    play = start()
    game = Game(play)

    def toggle():
        game.paused ^= "p" in game.pressed

    play.on_tick = lambda: paused_by == "on_tick" and toggle()
    play.on_draw = lambda: (paused_by == "on_draw" or game.paused) and toggle()
    for expected in True, False, True, False:
        play.controls.press("p")
        frames(play, 21, seconds)
        play.controls.release("p")
        assert game.paused == expected


@pytest.mark.parametrize("key", ["mouse_left", "w"])
def test_the_first_tick_sets_the_scene_and_the_next_waits_for_a_click_or_a_key(key):
    play = start()
    play.awaits_start, play.controls.captured = True, False
    play.on_tick = lambda: play.entities.create((0, 1, 5))
    tap(play, "alt", "tab")
    frames(play, 5, 0.2)
    assert (play.ticks, len(play.interpolator.entity_batches(play.camera(1), 0))) == (1, 1)
    tap(play, key)
    wait(play, 2)
    assert play.ticks == 3


def test_paused_takes_only_a_flag():
    with pytest.raises(TypeError, match="paused"):
        Game(start()).paused = np.ones(2)
