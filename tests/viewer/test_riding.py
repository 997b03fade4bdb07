"""Mounting, steering and dismounting in the viewer, and how vehicles are drawn."""

import math

import numpy as np
import pytest

from tests.support.viewer.playing import start, tap, wait
from voxelcollide import AABB, Vec3, rotation_matrix
from voxelcollide.viewer import Game
from voxelcollide.viewer._play.composer import FrameComposer
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.world import TICK_SECONDS, Entities, Input, load_game, look_angles, place_block

either_player = pytest.mark.parametrize("as_entity", [False, True], ids=["own player", "entity"])
AHEAD = Vec3(0.5, 0, 3.5)


def facing(kind, *, components=None, **options):
    """A game whose player looks at a new vehicle."""
    play = start(pitch=25, **options)
    if kind == "minecart":
        play.world.fill((0, 0, 2), (0, 0, 24), "rail")
    elif kind == "boat":
        play.world.fill((-30, -2, 2), (30, -2, 40), "stone")
        play.world.fill((-30, -1, 2), (30, -1, 40), "water")
    vehicle = play.entities.create(AHEAD, kind=kind, **components or {})
    wait(play, 20)
    look_at(play, vehicle)
    return play, vehicle


def look_at(play, entity):
    way = play.entities.get(entity).position + (0, 0.5, 0) - play.player.eye
    play.controls.yaw, play.controls.pitch = look_angles(way)


def riding(kind, **options):
    play, vehicle = facing(kind, **options)
    tap(play, "mouse_right")
    assert is_seated(play, vehicle)
    return play, vehicle


def is_seated(play, vehicle):
    entity = play.entities.get(vehicle)
    return play.player.position == pytest.approx(entity.position + (0, entity.seat_height - 0.6, 0), abs=1e-4)


def hold(play, key, ticks):
    play.controls.press(key)
    wait(play, ticks)
    play.controls.release(key)


def figures(play):
    """Each as its corners, and its yaw in degrees."""
    frame = FrameComposer(play).compose((640, 360), 0.01, budget=0)
    return [
        (batch.model.vertices["position"], math.degrees(row["pose"][0]))
        for batch in frame.figures
        for row in batch.instances
    ]


@either_player
@pytest.mark.parametrize("kind", ["minecart", "boat", "horse"])
def test_a_click_mounts_the_keys_steer_and_sneaking_dismounts(kind, as_entity):
    play, vehicle = riding(kind, as_entity=as_entity)
    play.controls.press("w")
    wait(play, 60 if kind == "minecart" else 20)
    assert (is_seated(play, vehicle), play.player.position.z > 4.5, play.saver.has_edits) == (True, True, False)
    assert len(figures(play)) == 1  # the vehicle, and no rider around the camera
    tap(play, "shift")
    wait(play, 1)
    play.controls.release("w")
    assert not is_seated(play, vehicle)
    assert (len(play.entities), play.world.overlaps(play.player.aabb)) == (1 + as_entity, False)
    wait(play, 200)
    assert math.hypot(*play.entities.get(vehicle).velocity[::2]) < 1e-3


def test_a_pig_a_vehicle_behind_a_wall_and_a_sneaking_player_are_not_for_riding():
    for kind, wall, key in ("pig", "air", "h"), ("horse", "glass", "h"), ("horse", "air", "shift"):
        play, _ = facing(kind)
        play.world.fill((0, 0, 1), (0, 1, 1), wall)
        play.controls.press(key)
        wait(play, 2)
        tap(play, "mouse_right")
        assert play.player.position == (0.5, 0, 0.5)


def test_a_hit_zone_on_the_player_is_not_in_the_way():
    play, horse = facing("horse", as_entity=True)
    head = play.entities.create((0, 0, 0), collider=AABB((-0.3, -0.3, -0.3), (0.3, 0.3, 0.3)))
    play.entities.attach(head, play.options.player, (0, 1.6, 0))
    tap(play, "mouse_right")
    assert is_seated(play, horse)


def test_a_click_still_builds_if_the_entities_have_no_world():
    play = Play(start().world, Entities(), Options(pitch=39))
    play.controls.captured = True
    tap(play, "mouse_right")
    assert play.world.get_block((0, 0, 2)) == "stone_bricks"


def test_no_block_is_built_into_a_boat():
    play = start(pitch=39)
    play.entities.create((1.4, 0, 2.5), kind="boat")
    tap(play, "mouse_right")
    assert (play.target.adjacent_cell, play.saver.has_edits) == ((0, 0, 2), False)


@either_player
def test_a_cart_is_ridden_round_a_loop_that_was_placed_rail_by_rail(as_entity):
    play, cart = riding("minecart", as_entity=as_entity)
    play.world.fill((0, 0, 2), (0, 0, 24), "air")
    loop = [(x, int(x == 5 and 5 < z < 8), z) for x in range(6) for z in range(2, 12) if x in (0, 5) or z in (2, 11)]
    for x, y, z in loop:
        play.world.set_block((x, y - 1, z), "stone")
        place_block(play.world, (x, y, z), "powered_rail[powered=true]" if 3 < z < 10 else "rail", yaw=90)
    hold(play, "w", 60)
    visited = set()
    for _ in range(200):
        wait(play, 1)
        x, _, z = play.player.position
        visited.add((math.floor(x), math.floor(z)))
        assert play.entities.get_status(cart).on_rail
    assert visited == {(x, z) for x, _, z in loop}


@either_player
def test_the_view_turns_with_a_boat_in_every_frame(as_entity):
    play, boat = riding("boat", as_entity=as_entity)
    play.controls.yaw = 30
    play.controls.press("a")
    for _ in range(150):
        play.update(0.013)
        ((_, yaw),) = figures(play)
        assert (play.camera(1).yaw - yaw) % 360 == pytest.approx(30, abs=1e-3)
        assert play.camera(1).eye.y == pytest.approx(play.entities.get(boat).position.y + 1.2075, abs=0.02)
    assert play.entities.get_status(boat).in_water
    assert yaw < -180


@either_player
def test_a_horse_goes_where_the_player_looks_and_jumps_on_release(as_entity):
    play, horse = riding("horse", as_entity=as_entity)
    play.controls.yaw = 90
    hold(play, "s", 15)
    ((_, yaw),) = figures(play)
    assert (yaw, play.player.position.x > 1.5) == (pytest.approx(90), True)
    hold(play, "space", 10)
    assert play.entities.get(horse).position.y == 0
    wait(play, 6)
    assert (play.entities.get(horse).position.y > 1.5, is_seated(play, horse)) == (True, True)


def test_on_a_turntable_the_view_turns_with_the_ground_under_the_horse():
    play, horse = riding("horse", as_entity=True)
    table = play.world.add_box(AABB((-3, 0, -3), (3, 0.5, 3)), AHEAD)
    play.entities.teleport(horse, AHEAD + (0, 0.5, 0))
    wait(play, 3)
    for tick in range(1, 21):
        play.world.place_solid(table, rotation=rotation_matrix((0, 1, 0), -2 * tick))
        wait(play, 1)
    assert play.controls.yaw == pytest.approx(40, abs=0.1)


@either_player
@pytest.mark.parametrize("solid", [False, True])
def test_aim_balls_and_the_camera_pass_through_ones_own_vehicle(solid, as_entity):
    play, boat = riding("boat", as_entity=as_entity, components={"solid": solid})
    play.controls.pitch = 80
    tap(play, "q")
    assert play.target.cell == (0, -2, 3)
    impacts = [impact for _ in range(6) for impact in wait(play, 1) or play.impacts]
    assert [impact.hit.block for impact in impacts] == ["stone"]
    play.is_third_person, play.controls.pitch = True, 0
    assert Game(play).aim.z > 0.99
    assert (play.camera(1).eye.z, is_seated(play, boat)) == (pytest.approx(-0.5, abs=0.1), True)


@either_player
@pytest.mark.parametrize("ending", ["destroyed", "respawn", "fly", "void", "another"])
def test_however_a_ride_ends_the_player_goes_on_and_the_horse_stops(ending, as_entity):
    play, horse = riding("horse", as_entity=as_entity)
    play.controls.press("w")
    wait(play, 5)
    play.controls.release("w")
    if ending == "destroyed":
        play.entities.destroy(horse)
    elif ending == "void":
        play.entities.teleport(horse, (0, -60, 0))
    elif ending == "another":
        look_at(play, other := play.entities.create(play.player.position + (3, 0, 0), kind="horse"))
    tap(play, {"respawn": "r", "fly": "f", "another": "mouse_right"}.get(ending, "h"))
    wait(play, 30)
    assert ending == "destroyed" or (play.entities.get(horse).input.forward, is_seated(play, horse)) == (0, False)
    assert play.player.flying == (ending == "fly")
    assert ((play.player.position - (0.5, 0, 0.5)).length() < 0.01) == (ending in ("respawn", "void"))
    assert is_seated(play, other) if ending == "another" else len(play.entities) == as_entity + (ending != "destroyed")
    before, play.controls.yaw = play.player.position, 90
    hold(play, "w", 10)
    assert play.player.position.x < before.x - 1


def test_a_game_takes_the_viewers_own_player_off_by_moving_it():
    play, horse = riding("horse")
    play.on_tick = lambda: play.player.teleport((5, 0, 5))
    wait(play, 2)
    assert (play.player.position, play.entities.ids.tolist()) == ((5, 0, 5), [horse])


def test_a_player_that_a_game_has_seated_steers_and_its_controller_rests():
    play, horse = facing("horse", as_entity=True)
    calls = []
    play.controller = calls.append
    play.entities.attach(play.options.player, horse)
    hold(play, "w", 10)
    assert (play.entities.get(horse).position.z > 6, calls) == (True, [])
    play.entities.detach(play.options.player)
    wait(play, 1)
    assert (play.entities.get(horse).input.forward, calls) == (0, [Input(pitch=play.controls.pitch)])


@either_player
def test_a_ride_goes_on_through_a_save_and_the_file_has_no_runaway(as_entity, tmp_path):
    path = tmp_path / "ride.vcw"
    play, horse = riding("horse", as_entity=as_entity, save_path=path)
    play.controls.press("w")
    wait(play, 3)
    tap(play, "enter")
    wait(play, 10)
    assert (is_seated(play, horse), play.player.position.z > 7) == (True, True)

    game = load_game(path)
    assert (len(game.entities), game.entities.get(horse).input.forward) == (1 + as_entity, 0)
    again = Play(game.world, game.entities, Options(player=play.options.player))
    hold(again, "w", 2)
    assert is_seated(again, horse) == as_entity

    game = load_game(path)
    visitor = Play(game.world, game.entities, Options())  # as `voxelcollide view` opens it
    visitor.controls.captured = True
    look_at(visitor, horse)
    tap(visitor, "mouse_right")
    assert is_seated(visitor, horse)
    assert [game.entities.get(each).parent for each in game.entities].count(horse) == 1


def test_a_seated_player_starts_at_the_position_that_is_given():
    play, _ = riding("horse", as_entity=True)
    again = Play(play.world, play.entities, Options(player=play.options.player, position=Vec3(5, 3, 5), flying=True))
    assert again.player.position == (5, 3, 5)


@pytest.mark.parametrize(("end", "velocity"), [((6, 0, 5), (0.3, 0, 0)), ((0, 0, 12), (0, 0, 0.3))])
def test_a_cart_is_drawn_along_its_track(end, velocity):
    play = start()
    play.world.fill((0, 0, 5), end, "rail")
    play.entities.create((0.5, 0.1, 5.5), kind="minecart", velocity=velocity)
    wait(play, 20)
    ((corners, yaw),) = figures(play)
    size = np.ptp(corners @ rotation_matrix((0, 1, 0), -yaw).T, axis=0)
    assert (np.argmax(size), size[0] * size[2]) == (np.argmax(velocity), pytest.approx(0.96, abs=0.02))


def test_a_model_turns_the_shorter_way_with_its_yaw_and_a_collider_does_not():
    play = start()
    box = AABB((-1, 0, -0.1), (1, 1, 0.1))
    both = play.entities.create_many([(0, 0, 5), (3, 0, 5)], collider=box, yaw=170)
    Game(play).set_model(both[1], box.to_triangles()[:4])
    wait(play, 1)
    play.entities.configure(both, yaw=-150)
    play.update(1.5 * TICK_SECONDS)
    assert {len(corners): round(yaw % 360) for corners, yaw in figures(play)} == {36: 0, 12: 190}


def test_a_standing_walker_turns_with_its_yaw_and_an_arrow_points_where_it_flies():
    play = start()
    play.entities.set_inputs(play.entities.create((0, 0, 5), kind="zombie"), yaw=20)
    play.entities.create((0, 30, 9), kind="arrow", velocity=(-1, 0, 0))
    wait(play, 1)
    play.entities.set_inputs(play.entities.ids[0], yaw=60)
    wait(play, 20)
    assert [yaw for _, yaw in figures(play)] == pytest.approx([60, 90], abs=0.1)
