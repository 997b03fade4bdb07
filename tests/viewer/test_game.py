"""What a prototype can do through `Game`: the player as an entity, its own controller, the camera, and drawing."""

import itertools
import math
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support.viewer.playing import start, tap, wait
from voxelcollide import AABB, Sphere, Vec3, rotation_matrix
from voxelcollide.viewer import Game
from voxelcollide.viewer._play.composer import FrameComposer
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.world import MINECRAFT, TICK_SECONDS, Character, Entities, Input, World

CUBE = AABB((-0.5, 0, -0.5), (0.5, 1, 0.5)).to_triangles()
ME = 1


def frame_of(play):
    return FrameComposer(play).compose((640, 360), 0.01, budget=0)


def figures(play):
    """Each as its model, place, yaw in degrees, and tint."""
    frame = frame_of(play)
    return [
        (batch.model, row["offset"] + frame.camera.anchor, math.degrees(row["pose"][0]) % 360, row["tint"].tolist())
        for batch in frame.figures
        for row in batch.instances
    ]


@pytest.mark.parametrize("rate", [20, 60])
def test_an_entity_as_the_player_moves_once_a_tick_at_its_own_rate(rate):
    profile = MINECRAFT.at_rate(rate)
    play, reference = start(as_entity=True, profile=profile), Character(start().world, (0.5, 0, 0.5), profile=profile)
    play.controls.press("w")
    for _ in range(101):
        play.update(0.01)
    for _ in range(rate):
        reference.tick(Input(forward=1))
    assert (play.ticks, play.entities.get(ME).position) == (rate, reference.position)


def test_the_rate_follows_a_change_of_profile():
    play = start()
    play.on_tick = lambda: setattr(play.player, "profile", MINECRAFT.at_rate(100))
    play.update(TICK_SECONDS + 0.105)
    assert play.ticks == 1 + 10


def test_mobs_push_the_player_and_arrows_hit_it_but_its_own_balls_do_not():
    play, hits = start(as_entity=True, pitch=-80), []
    play.on_tick = lambda: hits.extend((impact.projectile, impact.hit.entity) for impact in Game(play).impacts)
    play.entities.create((0.95, 0, 0.5), profile=MINECRAFT)
    arrow = play.entities.create((0.4, 1, -3), projectile=True, velocity=(0, 0, 2))
    tap(play, "q")
    wait(play, 10)
    assert hits == [(arrow, ME)]
    assert play.player.position.x < 0.425  # each has given way by half of their overlap


def test_an_entity_starts_as_it_is_unless_it_is_given_a_position():
    entities = start(as_entity=True).entities
    entities.character(ME).teleport((3, 5, 3), velocity=(0, 1, 0))
    player = Play(entities.world, entities, Options(player=ME)).player
    assert (player.position, player.velocity) == ((3, 5, 3), (0, 1, 0))
    play = Play(entities.world, entities, Options(player=ME, position=Vec3(2, 0, 2)))
    assert entities.get(ME).position == play.eye - (0, player.eye_height, 0) == (2, 0, 2)


@pytest.mark.parametrize("callback", ["on_tick", "controller", "on_draw"])
def test_destroying_the_player_is_an_error_unless_the_game_closes(callback):
    def play_on(closes):
        play = start(as_entity=True)
        setattr(play, callback, lambda *_: (play.entities.destroy(ME), closes and Game(play).close()))
        play.update(2 * TICK_SECONDS)
        play.draw()
        return play.is_over

    assert play_on(closes=True)
    with pytest.raises(ValueError, match="player's entity was destroyed"):
        play_on(closes=False)


@pytest.mark.parametrize("as_entity", [False, True])
def test_a_controller_gives_a_double_jump_that_is_no_flight(as_entity):
    def highest(second_tap):
        play, heights = start(as_entity=as_entity, bindings={"fly": None}), []
        game = Game(play)

        def controller(keys):
            if "space" in game.pressed and not game.player.on_ground:
                game.player.velocity = (0, 0.42, 0)
            game.player.tick(keys)
            heights.append(game.player.position.y)

        wait(play, 2)
        play.controller = controller
        tap(play, "space")
        wait(play, 5)
        tap(play, *second_tap)
        wait(play, 20)
        assert (game.player.flying, heights[-1]) == (False, 0)
        return max(heights)

    assert (highest([]), highest(["space"])) == pytest.approx((1.2522, 1.2492 + 1.2522), abs=1e-3)


def test_a_player_that_its_controller_leaves_alone_neither_moves_nor_turns():
    play = start(position=Vec3(1, 3, 1))
    table = play.world.add_box(AABB((-3, 2, -3), (3, 3, 3)))
    play.on_tick = lambda: play.world.place_solid(table, rotation=rotation_matrix((0, 1, 0), 5 * play.ticks))
    play.controller = play.player.tick
    wait(play, 6)
    before = play.player.position, play.controls.yaw
    play.controller = lambda keys: None
    wait(play, 3)
    assert before[1] < -10
    assert (play.player.position, play.controls.yaw) == before
    falling = start(as_entity=True, position=Vec3(0, 9, 0))
    falling.controller = lambda keys: None
    wait(falling, 3)
    assert falling.player.position.y == 9


@pytest.mark.parametrize("rate", [20, 60])
def test_the_camera_is_that_of_character_advance_over_steps_jumps_and_crouches(rate):
    play = start(profile=MINECRAFT.at_rate(rate))
    play.world.fill((0, 0, 2), (0, 0, 3), "stone_slab")
    reference = play.player.copy()
    play.controller = play.player.tick
    play.controls.press("w")
    for frame in range(150):
        if key := {80: "space", 120: "shift"}.get(frame):
            play.controls.press(key)
        play.update(0.0131)
        reference.advance(0.0131, Input(forward=1, jump=frame >= 80, sneak=frame >= 120))
        assert play.camera(1).eye == pytest.approx(reference.eye, abs=1e-9)


def test_the_camera_glides_under_a_controller_that_sets_the_position_and_jumps_with_a_teleport():
    play = start()
    play.controller = lambda keys: setattr(play.player, "position", play.player.position + (0, 0, 1))
    play.update(2.25 * TICK_SECONDS)
    assert play.camera(1).eye.z == pytest.approx(0.5 + 1.25)
    play.controller = lambda keys: play.player.teleport((0, 0, 20))
    wait(play, 1)
    assert play.camera(1).eye.z == 20


def test_the_camera_jumps_with_a_short_teleport_in_on_tick():
    play = start()
    play.controls.press("w")
    play.on_tick = lambda: play.ticks == 5 and play.player.teleport((3, 0, 3))
    wait(play, 5)
    assert play.camera(1).eye == pytest.approx((3, 1.62, 3))


@pytest.mark.parametrize("profile", [MINECRAFT, MINECRAFT.replace(width=0.9, height=0.9), MINECRAFT.replace(width=3)])
@pytest.mark.parametrize("beside", ["nothing", "a wall", "a ceiling"])
def test_in_third_person_the_crosshair_is_clear_of_the_player_and_on_the_target(profile, beside):
    play = start(profile=profile, as_entity=True)
    game, box = Game(play), play.player.aabb
    if beside == "a wall":
        play.world.add_box(AABB((box.min.x - 1, 0, -9), (box.min.x, 9, 9)))
    elif beside == "a ceiling":
        play.world.add_box(AABB((-9, box.max.y + 0.1, -9), (9, 9, 9)))
    game.third_person = True
    drawn = targets = 0
    for game.yaw, game.pitch in itertools.product((0, 45, 90, 200), (-90, -30, 0, 30, 60, 90)):
        play.update(0)
        camera = play.camera(1)
        for model, place, yaw, _ in figures(play):
            figure = World()
            triangles = model.vertices["position"].reshape(-1, 3, 3)
            figure.add_mesh(triangles, place, rotation=rotation_matrix((0, 1, 0), -yaw))
            assert figure.raycast(camera.eye, camera.axes[2], 99) is None
            drawn += 1
        if game.target:
            assert (game.target.point - camera.eye).normalized() == pytest.approx(camera.axes[2])
            assert (game.target.point - game.player.eye).normalized() == pytest.approx(game.aim)
            targets += 1
    assert min(drawn, targets) >= 4


def test_the_aim_meets_the_entity_under_the_crosshair():
    play = start(as_entity=True, yaw=90)
    game = Game(play)
    assert game.aim == (-1, 0, 0)
    game.third_person = True
    camera = play.camera(1)
    bird = play.entities.create(camera.eye + camera.axes[2] * 9, collider=Sphere((0, 0, 0), 0.1))
    assert play.entities.raycast(game.player.eye, game.aim, 9, exclude=ME).entity == bird


def test_the_player_is_drawn_only_in_third_person_and_in_its_own_style():
    play = start(as_entity=True, yaw=30)
    game = Game(play)
    game.set_model(ME, CUBE)
    game.set_color(ME, "#010203")
    wait(play, 1)
    assert figures(play) == []
    tap(play, "f5")
    ((model, _, yaw, tint),) = figures(play)
    assert (game.third_person, len(model.vertices), yaw, tint) == (True, 36, pytest.approx(30), [1, 2, 3, 255])


def test_the_selected_block_is_the_one_that_is_placed():
    play = start(pitch=39, hotbar=("stone", "glass"))
    game = Game(play)
    game.selected_block = "minecraft:glass"
    assert (play.slot, game.selected_block) == (1, "glass")
    game.selected_block = "sand"
    tap(play, "mouse_right", "1")
    assert (play.hotbar, game.selected_block, play.world.get_block((0, 0, 2))) == (["stone", "sand"], "stone", "sand")


def test_a_drawing_lasts_until_the_next_tick_and_one_from_on_draw_for_a_frame():
    play = start()
    game = Game(play)

    def drawn():
        frame = frame_of(play)
        return len(frame.lines) // 6, int((frame.hud["color"] == (1, 2, 3, 255)).all(axis=1).sum()) // 6

    def on_tick():
        if game.ticks == 1:
            game.draw_path(SimpleNamespace(points=np.eye(3)))
            game.draw_path(SimpleNamespace(points=np.zeros((0, 3))))
            game.draw_path(None)
            game.hud.text("abc", 0, 0, color=(1, 2, 3))
            game.hud.text("", 0, 0)

    play.on_tick = on_tick
    play.on_draw = lambda: (game.draw_line((0, 0, 1), (1, 0, 1)), game.hud.bar(7, 0, 0, color=(1, 2, 3)))
    wait(play, 1)
    assert drawn() == (2 + 3, 3)
    for _ in range(3):
        play.update(0.001)
        play.draw()
    assert drawn() == (2 + 3 + 1, 3 + 1)
    wait(play, 1)
    assert drawn() == (1, 1)


def test_models_are_shared_colored_tinted_and_taken_back():
    play = start()
    game = Game(play)
    first, second = play.entities.create_many([(0, 0, 5), (2, 0, 5)], profile=MINECRAFT)
    colors = np.arange(36).reshape(12, 3)
    game.set_model(first, CUBE, colors=colors)
    game.set_model(second, CUBE.tolist(), colors=[f"#{bytes(color.tolist()).hex()}" for color in colors])
    game.set_color(second, "#ff0000")
    wait(play, 1)
    (model, *_, untinted), (twin, *_, tinted) = figures(play)
    assert (model is twin, untinted, tinted) == (True, [255] * 4, [255, 0, 0, 255])
    assert np.array_equal(model.vertices["position"].reshape(-1, 3, 3), CUBE)
    assert np.array_equal(model.vertices["paint"][::3, :3], colors)
    game.set_model(first, CUBE[:3], colors=(7, 8, 9))
    game.set_model(second, None)
    wait(play, 20)
    small, creature = sorted((figure[0].vertices for figure in figures(play)), key=len)
    assert small["paint"][:, :3].tolist() == [[7, 8, 9]] * 9
    assert len(creature) > 36


def test_a_yaw_is_taken_at_once_when_new_and_then_turns_the_shorter_way_between_ticks():
    play = start()
    game = Game(play)
    walker = play.entities.create((0, 0, 5), profile=MINECRAFT)
    play.entities.set_inputs(walker, forward=1, yaw=45)
    play.on_tick = lambda: game.set_yaw(walker, {1: 350, 2: 30}.get(game.ticks))
    play.update(1.25 * TICK_SECONDS)
    assert figures(play)[0][2] == pytest.approx(350)
    play.update(1.25 * TICK_SECONDS)
    assert figures(play)[0][2] == pytest.approx(10)
    for _ in range(20):
        wait(play, 1)
        yaw = figures(play)[0][2]
    assert yaw == pytest.approx(45, abs=0.1)


@pytest.mark.parametrize("speed", [1, 12])
def test_an_arrow_is_drawn_along_its_first_step_however_fast(speed):
    play = start()
    play.on_tick = lambda: play.ticks == 1 and play.entities.create((0, 1, 5), projectile=True, velocity=(0, 0, speed))
    play.update(2.25 * TICK_SECONDS)
    assert figures(play)[0][1] == pytest.approx((0, 1, 5 + speed / 4))
    play.entities.set_positions(play.entities.ids, (0, 1, 70))
    wait(play, 1)
    assert figures(play)[0][1] == pytest.approx((0, 1, 70 + speed))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda game: game.hud.text(20, 0, 0), "text"),
        (lambda game: game.hud.text("a", 640, 0), "x must"),
        (lambda game: game.hud.bar(math.nan, 0, 0), "fraction"),
        (lambda game: game.hud.bar(1, 0, 0, color="red"), "color"),
        (lambda game: game.draw_line((0, 0, 0), (0, 0)), "b must"),
        (lambda game: game.draw_path([(0, 0, 0)]), "points"),
        (lambda game: game.draw_path(SimpleNamespace(points=[(0, 0, math.inf)])), "path.points"),
        (lambda game: game.set_model(9, CUBE), "entity"),
        (lambda game: game.set_model(ME, CUBE[:, :2]), "triangles"),
        (lambda game: game.set_model(ME, CUBE, colors=["#ffffff"] * 2), "each of the 12"),
        (lambda game: game.set_model(ME, CUBE, colors=np.full((12, 3), 0.5)), "color"),
        (lambda game: game.set_yaw(9, 0), "entity"),
        (lambda game: game.set_yaw(ME, math.nan), "degrees"),
        (lambda game: setattr(game, "third_person", "yes"), "third_person"),
        (lambda game: setattr(game, "selected_block", 3), "selected_block"),
    ],
)
def test_a_bad_argument_is_named_and_changes_nothing(call, cause):
    play = start(as_entity=True)
    with pytest.raises((TypeError, ValueError), match=cause):
        call(Game(play))
    assert (play.draw_list.lines, play.draw_list.widgets, play.interpolator.style_of(ME)) == ([], [], (None,) * 3)


@pytest.mark.parametrize(("own", "players", "expected"), [(None, 60, 60), (60, 20, 60), (30, 30, 30), (30, 60, None)])
def test_the_player_and_the_entities_agree_on_one_rate(own, players, expected):
    entities = Entities(start().world, rate=own)
    mob, options = entities.create((3, 0, 3), profile=MINECRAFT), Options(profile=MINECRAFT.at_rate(players))
    if expected is None:
        with pytest.raises(ValueError, match="another rate"):
            Play(entities.world, entities, options)
        return
    play = Play(entities.world, entities, options)
    assert (play.player.profile, entities.get(mob).profile) == (MINECRAFT.at_rate(expected),) * 2
    assert play.tick_seconds == 1 / expected
