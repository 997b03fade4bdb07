"""The game without its window: controls, building, the clock, saving, the overlays and the playground."""

import math
import time

import numpy as np
import pytest

from tests.support.playing import start, tap, wait
from tests.support.viewer_rig import PATIENCE
from voxelcollide import AABB, Sphere, Vec3
from voxelcollide.viewer import Game
from voxelcollide.viewer._play.composer import FrameComposer, liquid_at
from voxelcollide.viewer._play.inspector import block_shapes, inspect, sweep_both_ways
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.paths import COMPLETE, PARTIAL, PLACES, PathOverlay
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._play.saving import Saver
from voxelcollide.viewer._playground import Playground
from voxelcollide.viewer._playground.grounds import BUBBLES, CONVEYOR, DECK, SPRING, TURNTABLE
from voxelcollide.world import MINECRAFT, TICK_SECONDS, Character, Entities, Input, World, load


@pytest.mark.parametrize("fps", [7, 20, 60, 144])
def test_any_frame_rate_gives_the_same_ticks(fps):
    play, seen = start(), []
    play.on_tick = lambda: seen.append(play.player.position)
    play.controls.press("w")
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
    play.controls.press("mouse_left")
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


def test_edits_are_rescued_if_another_file_has_taken_their_place(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    play = start(pitch=90, save_path=tmp_path / "a.vcw")
    tap(play, "mouse_left")
    (tmp_path / "a.vcw").write_text("notes")
    assert load(play.saver.save_with_fallback()).get_block((0, -1, 0)) == "air"
    assert (tmp_path / "a.vcw").read_text() == "notes"


@pytest.mark.parametrize("x", [1 - 2**25, 2**25 - 1])
def test_the_overlay_works_at_the_edge_of_the_world(x):
    play = start(position=Vec3(x, 0, 0.5), yaw=math.copysign(90, -x), flying=True)
    play.world.fill((x - 1, -1, 0), (x, -1, 0), "stone")
    assert len(inspect(play, 0.01, "").lines[0].ends) == 2 * 12


def test_the_help_lists_only_the_slots_of_the_hotbar():
    play = start(hotbar=("stone",) * 6)
    assert dict(play.help_lines())["1-6, wheel"] == "choose block"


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
    play.controls.press("w")
    wait(play, 6)
    rows = {row.label: row.text.split() for row in inspect(play, 0.01, "").rows}
    assert (rows["stone"], rows["bricks"]) == (["0.00", "1.00", "0.00"], ["0.00", "0.00", "-1.00"])


@pytest.mark.slow
def test_the_overlay_of_paths_shows_the_standing_places_and_follows_edits():
    play = start(pitch=10)
    play.world.fill((-2, 0, 3), (2, 0, 3), "oak_fence[east=true,west=true]")
    composer, overlay = FrameComposer(play), PathOverlay(play)

    def eventually(condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < deadline
            wait(play, 1)
        return result

    def colors():
        return set(map(tuple, composer.compose((640, 360), 0.01, budget=0).lines["color"].tolist()))

    play.player.position, play.controls.pitch = (0.5, 0, -0.5), 0
    play.world.fill((0, 0, 9), (0, 1, 9), "stone")
    tap(play, "f3")
    assert not {PLACES, COMPLETE} & colors()
    tap(play, "f4")
    eventually(lambda: {PLACES, COMPLETE} <= colors())
    places, path = eventually(overlay.lines)
    centers = set(map(tuple, places.ends.mean(axis=1).round(1).tolist()))
    assert {(x + 0.5, 0, z + 0.5) for x in range(-7, 8) for z in range(-3, 3)} <= centers
    assert np.abs(path.ends[..., 0] - 0.5).max() > 2.5  # round the fence
    assert path.ends[..., 2].max() == pytest.approx(8.7, abs=0.31)
    play.world.fill((-8, 0, 3), (8, 0, 3), "oak_fence[east=true,west=true]")
    eventually(lambda: overlay.lines()[1].color == PARTIAL)
    eventually(lambda: overlay.lines()[0].ends[..., 2].max() < 4)  # the edit may land in the middle of a search
    tap(play, "f3")
    assert not {PLACES, PARTIAL} & colors()


@pytest.mark.parametrize("block", ["bamboo", "pointed_dripstone"])
def test_a_shifted_block_is_outlined_and_inspected_where_rays_hit_it(block):
    play = start(position=Vec3(0.5, 0, 0.5), pitch=39)
    play.world.set_block((0, 0, 2), block)
    (box,) = [box for box in block_shapes(play.world, AABB((0, 0, 2), (1, 1, 3)))[0] if box[0, 1] == 0]
    x, _, z = box.mean(axis=0)
    assert (x, z) != (0.5, 2.5)
    assert play.world.raycast((-1, 0.1, z), (1, 0, 0), 3).point.x == pytest.approx(box[0, 0])
    assert play.world.raycast((x, 0.1, 0), (0, 0, 1), 3).point.z == pytest.approx(box[0, 2])
    play.player.position = (x, 0, 0.5)
    play.update(0)
    frame = FrameComposer(play).compose((640, 360), 0.01, budget=0)
    outline = frame.lines["position"] + frame.camera.anchor
    assert np.array([outline.min(axis=0), outline.max(axis=0)]) == pytest.approx(box, abs=0.04)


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


def start_playground():
    ground = Playground()
    play = Play(ground.world, ground.entities, Options(player=ground.add_player()))
    play.on_tick = lambda: ground.tick(Game(play))
    return ground, play


@pytest.mark.slow
@pytest.mark.parametrize(
    ("way", "x"), [("stairs", 0.5), ("45 degrees", 8.2), ("32 degrees", 11.9), ("20 degrees", 15.6)]
)
def test_the_dog_follows_the_player_up_to_the_terrace(way, x):
    ground, play = start_playground()
    dog = ground.entities.character(ground.dog)
    dog.teleport((x, 0, -1))
    play.player.teleport((x, DECK, 14.5))
    trail = np.zeros((200, 3))
    for place in trail:
        wait(play, 1)
        ground.searcher.submit(int).result()  # these ticks take no time, so they wait for the search
        place[:] = dog.position
    assert math.dist(dog.position, play.player.position) < 2.5
    assert dog.position.y == pytest.approx(DECK)
    assert np.abs(trail[(trail[:, 1] > 2) & (trail[:, 1] < 3), 0] - x).max() < 1.8, way


@pytest.mark.slow
def test_the_playground_has_a_stream_a_bubble_column_and_wings():
    _, play = start_playground()
    play.player.teleport(Vec3(1.5, 0, 1) + SPRING)
    wait(play, 200)
    assert play.player.position.x > -11.3  # in the pool
    play.player.teleport(Vec3(1, 0, 1) + BUBBLES)
    assert max(wait(play, 1) or play.player.position.y for _ in range(40)) > 0.2  # thrown clear of the water
    play.player.teleport((0, 20, -15))
    tap(play, "space")
    wait(play, 20)
    assert (play.player.gliding, play.player.position.z > -14) == (True, True)


@pytest.mark.slow
def test_the_playground_can_be_played():
    ground, play = start_playground()
    homes = ground.entities.get_positions(ground.entities.ids)

    def walk(position, ticks):
        play.player.teleport(position)
        heights = [play.update(TICK_SECONDS) or play.player.position.y for _ in range(ticks)]
        return max(heights[-10:])

    play.controls.press("w")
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
