"""The game without its window: what its ticks and frames do."""

from unittest import mock

import pytest

from tests.support.viewer.playing import start, tap, wait
from voxelcollide import AABB, Sphere, Vec3
from voxelcollide.viewer import Game
from voxelcollide.viewer._play.composer import FrameComposer, liquid_at
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.world import TICK_SECONDS, Character, Entities, Input, World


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
    assert (play.player.position, FrameComposer(play).compose((640, 360), 0.01).land.chunks) == ((0, 0, 0), [])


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


def test_a_ball_that_hits_nothing_is_cleared_away():
    play = start(yaw=90, pitch=-30)
    tap(play, "q")
    wait(play, 199)
    assert len(play.entities) == 1
    wait(play, 1)
    assert len(play.entities) == 0


def test_the_help_lists_only_the_slots_of_the_hotbar():
    play = start(hotbar=("stone",) * 6)
    assert dict(play.help_lines())["1-6, wheel"] == "choose block"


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


def test_among_many_a_new_collider_or_parent_shows_in_the_next_tick_and_only_that_one_is_rebuilt():
    play = start()
    entities, interpolator = play.entities, play.interpolator
    crowd = entities.create_many([(0, 1, 5)] * 500, collider=Sphere((0, 0, 0), 0.5))
    walker = entities.create((0, 1, 7), kind="pig", frozen=True)
    wait(play, 1)
    with mock.patch.object(interpolator, "_update_looks", wraps=interpolator._update_looks) as rebuilt:
        entities.configure(crowd, layer=2)
        entities.configure(crowd[250], collider=Sphere((0, 0, 0), 3))
        entities.attach(walker, crowd[0])
        entities.set_velocities(crowd[0], (0.2, 0, 0))
        wait(play, 1)
    *_, pig, ball = interpolator.entity_batches(play.camera(1), 0.5)
    assert (ball.model.radius, pig.instances["pose"][0, 1], rebuilt.call_count) == (pytest.approx(3), 0, 2)


def test_the_camera_is_under_water_only_below_the_surface():
    world = World()
    world.fill((0, 0, 0), (0, 1, 0), "water")
    assert [liquid_at(world, Vec3(0.5, y, 0.5)) is not None for y in (0.95, 1.8, 1.95)] == [True, True, False]
