"""A character's state: restored, copied, carried between frames, and kept from bad input."""

import copy
import dataclasses
import itertools
import math
import pickle

import pytest

from tests.support.players import JUMP, SNEAK, SPRINT, WALK, hold, pool, standing
from tests.support.scenes import floor_world
from voxelcollide.world import MINECRAFT, Character, Input, World


def test_state_and_copy_restore_exactly():
    world = pool(depth=1)
    world.set_block((0, 0, 3), "cobweb")
    player = standing(world)
    script = [Input(forward=1, jump=tick % 9 < 4, sneak=tick % 13 < 3, sprint=True) for tick in range(40)]
    states = [player.advance(0.07, keys) and player.state for keys in script]
    assert len(set(states)) == len(states)
    for start in range(0, 39, 7):
        player.state = states[start]
        for twin in player.copy(), pickle.loads(pickle.dumps(player)):
            for keys in script[start + 1 :]:
                twin.advance(0.07, keys)
            assert twin.state == states[-1]
        assert player.state == states[start]


@pytest.mark.parametrize("rate", [1, 7, 30, 60, 144])
def test_advance_takes_the_same_path_at_any_frame_rate(rate):
    ticked, framed = standing(floor_world()), standing(floor_world())
    for keys in SPRINT.replace(jump=True), SNEAK.replace(yaw=70):
        hold(ticked, keys, 20)
        assert sum(framed.advance(1 / rate, keys) for _ in range(rate)) == 20
        assert framed.position == ticked.position


def test_advance_keeps_a_tap_and_caps_a_pause():
    player = standing(floor_world())
    assert [player.advance(0.02, keys) for keys in (JUMP, Input(), Input())] == [0, 0, 1]
    assert player.position.y == pytest.approx(0.42)
    assert [player.advance(3600), player.advance(0.01)] == [20, 0]
    assert player.position.y == 0


def test_advance_keeps_a_second_tap_of_a_key_that_the_last_tick_saw():
    player = standing(floor_world())
    player.advance(0.05, WALK)
    twin = player.copy()
    assert [player.advance(0.015, keys) for keys in (Input(), WALK, Input(), Input())] == [0, 0, 0, 1]
    twin.tick(WALK)
    assert player.position == twin.position


class Hero(Character):
    pass


@pytest.mark.parametrize("duplicate", [Hero.copy, copy.copy, copy.deepcopy])
def test_a_copy_of_a_subclass_keeps_its_class_and_attributes(duplicate):
    hero = Hero(floor_world(), (0, 3, 0))
    hero.health = 3
    twin = duplicate(hero)
    hero.tick()
    hero.tick()
    hero.health = 2
    assert (type(twin), twin.health, twin.position) == (Hero, 3, (0, 3, 0))


def test_the_eye_glides_over_a_step():
    world = floor_world()
    world.fill((-2, 0, 2), (2, 0, 20), "oak_slab")
    player = standing(world)
    eyes = []
    for _ in range(150):
        player.advance(1 / 100, WALK)
        eyes.append(player.eye)
    assert max(math.dist(a, b) for a, b in itertools.pairwise(eyes)) < 0.07
    assert eyes[-1].y == pytest.approx(0.5 + 1.62, abs=1e-3)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda p: p.tick(Input(yaw=math.nan)), ValueError, "yaw"),
        (lambda p: p.tick(Input(forward=1.5)), ValueError, "forward"),
        (lambda p: p.tick(Input(jump="yes")), TypeError, "jump"),
        (lambda p: p.tick({"forward": 1}), TypeError, "input"),
        (lambda p: p.advance(-0.1, JUMP), ValueError, "seconds"),
        (lambda p: setattr(p, "profile", MINECRAFT.replace(width=-1)), ValueError, "width"),
        (lambda p: setattr(p, "position", (0, math.inf, 0)), ValueError, "position"),
        (lambda p: p.teleport((1, 1, 1), velocity=(1e9, 0, 0)), ValueError, "velocity"),
        (lambda p: setattr(p, "state", None), TypeError, "state"),
        (lambda p: setattr(p, "hit_wall", True), AttributeError, "hit_wall"),
    ],
)
def test_bad_input_leaves_the_player_unchanged(call, error, message):
    player = standing(floor_world(reach=2))
    before = player.state
    with pytest.raises(error, match=message):
        call(player)
    assert player.state == before


def test_a_state_with_an_impossible_velocity_is_refused():
    player = Character(World(), (0, 0, 0))
    with pytest.raises(ValueError, match=r"state\.velocity must lie within"):
        player.state = dataclasses.replace(player.state, velocity=(1e15, 0, 0))
    assert player.velocity == (0, 0, 0)
