"""The game without its window: controls, building, the clock, saving, the overlays and the playground."""

import math

import numpy as np
import pytest

from tests.support.playing import start, tap, wait
from voxelcollide import AABB, Sphere, Vec3
from voxelcollide.viewer import Game
from voxelcollide.viewer._play.composer import FrameComposer, liquid_at
from voxelcollide.viewer._play.controls import Controls
from voxelcollide.viewer._play.inspector import inspect, sweep_both_ways
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._play.saving import Saver
from voxelcollide.viewer._playground import Playground
from voxelcollide.viewer._playground.grounds import CONVEYOR, DECK, TURNTABLE
from voxelcollide.world import MINECRAFT, TICK_SECONDS, Character, Entities, Input, World, load


def test_a_tap_between_two_frames_counts_once():
    controls = Controls()
    controls.press("space", 0)
    controls.release("space")
    assert [controls.frame(0.01)[0].jump for _ in range(2)] == [True, False]


@pytest.mark.parametrize(("gap", "is_double"), [(0.2, True), (0.5, False)])
def test_double_taps_sprint_and_fly(gap, is_double):
    controls = Controls()
    for key in "space", "w":
        controls.press(key, 0)
        controls.release(key)
        controls.press(key, gap)
    keys, presses = controls.frame(0.01)
    assert (keys.sprint, "double_space" in presses) == (is_double, is_double)


def test_capturing_drops_the_click_and_the_first_jump_of_the_pointer():
    controls = Controls()
    controls.press("mouse_left", 0)
    controls.move_mouse(500, 0)
    assert (controls.frame(0.01)[1], controls.yaw) == ([], 0)
    controls.move_mouse(100, -5000)
    assert (controls.yaw, controls.pitch) == (15, 90)


def test_a_held_button_repeats_and_a_touchpad_adds_up():
    controls = Controls()
    controls.captured = True
    controls.press("mouse_left", 0)
    presses = []
    for _ in range(9):
        controls.scroll(-0.25)
        presses += controls.frame(0.125)[1]
    assert (presses.count("mouse_left"), presses.count("wheel_down")) == (5, 2)


@pytest.mark.parametrize("fps", [7, 20, 60, 144])
def test_any_frame_rate_gives_the_same_ticks(fps):
    play, seen = start(), []
    play.on_tick = lambda: seen.append(play.player.position)
    play.controls.press("w", 0)
    for _ in range(fps + 1):
        play.update(1 / fps)
    reference = Character(play.world, play.world.spawn)
    assert len(seen) >= 20
    for position in seen:
        reference.tick(Input(forward=1))
        assert position == reference.position


def test_a_long_stall_is_not_caught_up():
    play = start()
    play.update(60)
    assert 1 <= play.ticks <= 5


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


def test_a_ball_hits_an_entity_and_is_cleared_away():
    play, hits = start(), []
    game, target = Game(play), play.entities.create((0.5, 1.5, 6), collider=Sphere((0, 0, 0), 0.6))
    play.on_tick = lambda: hits.extend(impact.hit.entity for impact in game.impacts)
    tap(play, "q")
    wait(play, 8)
    assert (hits, list(play.entities)) == ([target], [target])


def test_falling_out_of_the_world_respawns_clear_of_new_blocks():
    play = start()
    play.world.set_block((0, 0, 0), "stone")
    play.player.teleport((50, -30, 0))
    wait(play, 20)
    assert (play.player.position - play.world.spawn).length() < 1.5
    assert not play.world.overlaps(play.player.aabb)


def test_in_an_empty_world_the_player_flies():
    world = World()
    play = Play(world, Entities(world), Options(debug=True))
    wait(play, 5)
    assert (play.player.position, FrameComposer(play).compose((640, 360), 0.01).chunks) == ((0, 0, 0), [])


def test_game_reports_presses_once_and_checks_what_it_is_given():
    play, seen = start(), []
    game = Game(play)
    play.on_tick = lambda: seen.append((game.ticks, game.pressed))
    tap(play, "e")
    wait(play, 2)
    assert seen == [(1, {"e"}), (2, set())]
    with pytest.raises(ValueError, match="pitch"):
        game.pitch = 91
    with pytest.raises(ValueError, match="entity"):
        game.set_color(7, "#ff0000")


def test_pressed_leaves_out_repeats_and_gestures():
    play, seen = start(), []
    play.on_tick = lambda: seen.extend(Game(play).pressed)
    tap(play, "space", "space")
    play.controls.scroll(1)
    play.controls.press("mouse_left", 0)
    wait(play, 20)
    assert sorted(seen) == ["mouse_left", "space"]


def test_the_first_tick_has_a_target_and_the_overlay_finds_the_ground():
    play, seen = start(pitch=90), []
    play.on_tick = lambda: seen.append(play.target.block)
    wait(play, 1)
    assert seen == ["stone"]
    assert {row.label: row.text for row in inspect(play, 0.01, "").rows}["ground state"] == "on_ground, slope 0"


def test_an_edit_beside_a_fence_leaves_its_other_arms_alone():
    play = start(pitch=39)
    play.world.set_block((1, 0, 2), "oak_fence[east=true,waterlogged=true]")
    play.world.set_block((2, 0, 2), "oak_fence_gate")
    tap(play, "mouse_right")
    assert play.world.get_block((1, 0, 2)) == "oak_fence[east=true,waterlogged=true,west=true]"
    tap(play, "mouse_left")
    assert play.world.get_block((1, 0, 2)) == "oak_fence[east=true,waterlogged=true]"


def test_a_ball_that_hits_nothing_is_cleared_away():
    play = start(yaw=90, pitch=-30)
    tap(play, "q")
    wait(play, 199)
    assert len(play.entities) == 1
    wait(play, 1)
    assert len(play.entities) == 0


def test_a_world_too_large_to_save_does_not_end_the_game(monkeypatch):
    def refuse(world, path):
        raise ValueError("the world is too large to save")

    monkeypatch.setattr(World, "save", refuse)
    play = start()
    tap(play, "enter")
    assert play.notice == "Not saved: the world is too large to save"


def test_saving_takes_a_new_file_and_keeps_to_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "castle-edited.vcw").write_text("earlier work")
    saver = Saver(start().world, None, "castle-edited")
    assert saver.save() == saver.save() == tmp_path / "castle-edited-2.vcw"
    assert (tmp_path / "castle-edited.vcw").read_text() == "earlier work"
    assert Saver(World(), None, "half-edited-barn").save().name == "half-edited-barn-edited.vcw"


def test_a_failed_save_is_reported_and_edits_are_rescued(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    play = start(pitch=90, save_path=tmp_path / "removed" / "a.vcw")
    tap(play, "mouse_left", "enter")
    assert play.notice.startswith("Not saved")
    assert play.saver.has_edits
    assert load(play.saver.save_with_fallback()).get_block((0, -1, 0)) == "air"


@pytest.mark.parametrize("wall", ["blocks", "box", "mesh"])
def test_the_two_sweeps_differ_at_a_wall(wall):
    play, shape = start(), AABB((-8, 0, 0), (8, 4, 1))
    if wall == "blocks":
        play.world.fill((-8, 0, 3), (7, 3, 3), "stone")
    elif wall == "box":
        play.world.add_box(shape, (0, 0, 3))
    else:
        play.world.add_mesh(shape.to_triangles(), (0, 0, 3))
    wait(play, 1)
    per_axis, swept = sweep_both_ways(play, AABB((0, 1, 0), (1, 2, 1)), Vec3(3, 0, 4))
    assert (per_axis, swept) == (pytest.approx((3, 0, 2)), pytest.approx((1.5, 0, 2)))


def test_the_overlay_lists_the_floor_and_the_wall_that_the_player_leans_on():
    play = start()
    play.world.fill((0, 0, 1), (0, 1, 1), "bricks")
    play.controls.press("w", 0)
    wait(play, 6)
    rows = {row.label: row.text.split() for row in inspect(play, 0.01, "").rows}
    assert (rows["stone"], rows["bricks"]) == (["0.00", "1.00", "0.00"], ["0.00", "0.00", "-1.00"])


def test_a_rider_and_its_platform_are_drawn_in_step():
    play = start(position=Vec3(0.5, 3, 0.5), pitch=90)
    platform = play.world.add_box(AABB((-2, 2, -2), (2, 3, 2)))
    wait(play, 3)
    play.on_tick = lambda: play.world.move_solid(platform, (0.02 * play.ticks, 0, 0))
    composer, gaps = FrameComposer(play), []
    for _ in range(30):
        play.update(0.013)
        frame = composer.compose((640, 360), 0.013)
        gaps.append(frame.camera.eye.x - frame.camera.anchor[0] - frame.solids[0].instances["offset"][0, 0])
    assert platform.position.x > 0.5
    assert gaps == pytest.approx([0.5] * 30, abs=1e-5)


def test_entities_glide_take_colors_and_change_shape():
    play = start()
    ball = play.entities.create((0, 1, 5), collider=Sphere((0, 0, 0), 0.5), velocity=(1, 0, 0))
    Game(play).set_color(ball, "#102030")
    play.update(2.5 * TICK_SECONDS)
    camera = play.camera(1)
    ((_, instances, _),) = play.interpolator.entity_batches(camera, play.tick_fraction)
    assert instances["offset"][0] + camera.anchor == pytest.approx((1.5, 1, 5))
    assert instances["tint"].tolist() == [[16, 32, 48, 255]]
    for radius in range(1, 6):
        play.entities.configure(ball, collider=Sphere((0, 0, 0), radius))
        wait(play, 1)
        assert play.interpolator.entity_batches(camera, 0)[0].model.radius == pytest.approx(radius)


def test_the_camera_is_under_water_only_below_the_surface():
    world = World()
    world.fill((0, 0, 0), (0, 1, 0), "water")
    assert [liquid_at(world, Vec3(0.5, y, 0.5)) is not None for y in (0.95, 1.8, 1.95)] == [True, True, False]


@pytest.mark.slow
def test_the_playground_can_be_played():
    ground = Playground()
    play = Play(ground.world, ground.entities, Options())
    play.on_tick = lambda: ground.tick(Game(play))
    homes = ground.entities.get_positions(ground.entities.ids)

    def walk(position, ticks):
        play.player.teleport(position)
        heights = [play.update(TICK_SECONDS) or play.player.position.y for _ in range(ticks)]
        return max(heights[-10:])

    play.controls.press("w", 0)
    assert walk(ground.world.spawn, 220) == DECK  # down the slabs, along the path and up the stairs
    assert [walk((4.5 + 3.7 * ramp, 0, 3.2 if ramp < 3 else 0), 90) == DECK for ramp in range(4)] == [0, 1, 1, 1]
    assert walk((-17.5, 0, 9.5), 90) >= 9  # the ladder
    play.controls.release("w")
    walk(ground.platform.position, 60)
    assert math.dist(play.player.position, ground.platform.position) < 0.5
    walk(Vec3(0, 0.3, 0) + TURNTABLE + ground.turntable[0].rotation @ (-2, 0, 0), 45)
    assert math.dist(play.player.position, TURNTABLE + ground.turntable[0].rotation @ (-2, 0.3, 0)) < 0.3
    assert play.controls.yaw == pytest.approx(-90, abs=7)
    walk(Vec3(-3, 0.25, 0) + CONVEYOR, 40)
    assert play.player.position == pytest.approx(Vec3(1, 0.25, 0) + CONVEYOR, abs=0.31)
    assert np.linalg.norm(ground.entities.get_positions(ground.entities.ids) - homes, axis=1).min() > 0
    assert not ground.world.overlaps_many(*ground.entities.get_bounds(ground.entities.ids)).any()
