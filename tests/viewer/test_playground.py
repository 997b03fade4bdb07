"""The playground, played without its window."""

import math

import numpy as np
import pytest

from tests.support.viewer.playing import tap, wait
from voxelcollide import Vec3
from voxelcollide.viewer import Game
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._playground import Playground
from voxelcollide.viewer._playground.airship import TOUR_TICKS
from voxelcollide.viewer._playground.grounds import BERTH, BUBBLES, CONVEYOR, DECK, RAILWAY, SPRING, TURNTABLE
from voxelcollide.world import TICK_SECONDS, look_angles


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
def test_a_visitor_boards_the_airship_flies_round_the_meadow_and_gets_off():
    ground, play = start_playground()
    ship, dog = ground.airship.solid, ground.entities.character(ground.dog)
    play.player.teleport((BERTH[0] + 0.5, DECK, 13))
    dog.teleport((BERTH[0] + 0.5, DECK, 12.3))
    wait(play, 100)
    assert ship.position == BERTH  # it waits for a visitor
    play.controls.press("w")
    wait(play, 60)
    play.controls.release("w")
    trail = []
    while ground.airship.is_under_way or len(trail) < 40:
        wait(play, 1)
        assert (play.player.ground_solid, ground.world.overlaps(ship)) == (ship, False)
        assert dog.on_ground
        trail.append(ship.position)
    assert TOUR_TICKS - 60 < len(trail) < TOUR_TICKS + 40
    assert np.ptp(trail, axis=0) == pytest.approx((24, 10, 24), abs=0.1)
    play.controls.press("s")
    wait(play, 35)
    assert (play.player.position.y, play.player.ground_solid, play.player.position.z < 16) == (DECK, None, True)


def mount(play, vehicle, feet):
    play.player.teleport(feet)
    wait(play, 40)
    play.controls.captured = True
    play.controls.yaw, play.controls.pitch = look_angles(
        play.entities.get(vehicle).position + (0, 0.4, 0) - play.player.eye
    )
    tap(play, "mouse_right")
    assert play.entities.get(play.options.player).parent == vehicle


@pytest.mark.slow
@pytest.mark.parametrize("yaw", [0, 180])
def test_a_nudge_takes_the_cart_round_the_railway_either_way(yaw):
    ground, play = start_playground()
    mount(play, ground.cart, (1, 0, -12))
    play.controls.yaw = yaw
    play.controls.press("w")
    wait(play, 30)
    play.controls.release("w")
    x0, z0, x1, z1 = RAILWAY
    trail = np.array([wait(play, 1) or ground.entities.get(ground.cart).position for _ in range(600)])
    bearings = np.unwrap(np.arctan2(trail[:, 0] - (x0 + x1) / 2, trail[:, 2] - (z0 + z1) / 2))
    assert (bearings[-1] - bearings[0]) * (1 if yaw == 0 else -1) > 2 * math.tau
    cells = np.floor(trail)
    assert (cells.min(axis=0).tolist(), cells.max(axis=0).tolist()) == ([x0, 0, z0], [x1, 2, z1])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "height"), [("boat", -0.48), ("horse", 0)])
def test_the_boat_floats_and_the_horse_waits_until_they_are_ridden(name, height):
    ground, play = start_playground()
    vehicle = getattr(ground, name)
    wait(play, 400)
    mount(play, vehicle, (-2.5, 0, -12))
    before = ground.entities.get(vehicle).position
    assert before.y == pytest.approx(height, abs=0.03)
    play.controls.yaw = 90
    play.controls.press("w")
    wait(play, 20)
    assert math.dist(ground.entities.get(vehicle).position, before) > 2


@pytest.mark.slow
def test_the_playground_can_be_played():
    ground, play = start_playground()
    walkers = np.setdiff1d(ground.entities.ids, [ground.cart, ground.boat, ground.horse])
    homes = ground.entities.get_positions(walkers)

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
    assert np.linalg.norm(ground.entities.get_positions(walkers) - homes, axis=1).min() > 0
    assert not ground.world.overlaps_many(*ground.entities.get_bounds(ground.entities.ids)).any()
