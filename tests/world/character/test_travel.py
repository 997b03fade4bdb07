"""Swimming, gliding, flight and effects against Minecraft's rules, for what the recordings do not pin."""

import dataclasses
import math
import pickle

import numpy as np
import pytest

from tests.support.scenes import floor_world, height_field, mesh_world, strip, wall
from voxelcollide import AABB, OBB
from voxelcollide.world import MINECRAFT, Character, CharacterState, Effects, Entities, Input, World

REST, WALK, JUMP = Input(), Input(forward=1), Input(jump=True)
SPRINT = WALK.replace(sprint=True)


def player_in(world, position=(0.5, 0, 0.5), profile=MINECRAFT, **effects):
    player = Character(world, position, profile=profile)
    player.effects = Effects(**effects)
    return player


def play(player, *script):
    """Returns its motion in the last tick."""
    for keys in script:
        start = player.position
        player.tick(keys)
    return player.position - start


def sea(block="water", depth=60):
    world = floor_world()
    world.fill((-3, 0, -3), (3, depth - 1, 120), block)
    return world


def swimmer(world, height=30, **effects):
    player = player_in(world, (0.5, height, 0.5), **effects)
    play(player, *[SPRINT] * 3)
    assert player.swimming
    return player


def glider(world, position=(0.5, 30, 0.5), **effects):
    player = player_in(world, position, elytra=True, **effects)
    player.tick(JUMP)
    assert player.gliding
    return player


# Swimming


def test_under_water_a_sprint_starts_in_the_second_tick_and_the_swim_in_the_third():
    player = player_in(sea(), (0.5, 30, 0.5))
    seen = [player.tick(SPRINT) or (player.sprinting, player.swimming, player.pose) for _ in range(3)]
    assert seen == [(False, False, "standing"), (True, False, "standing"), (True, True, "crawling")]
    assert (player.eye_height, player.aabb.max.y - player.position.y) == pytest.approx((0.4, 0.6))


@pytest.mark.parametrize(("pitch", "share"), [(-45, 0.06), (10, 0.06), (45, 0.085)])
def test_the_pitch_steers_a_swim(pitch, share):
    slope = -math.sin(math.radians(pitch))
    rise = play(swimmer(sea()), *[SPRINT.replace(pitch=pitch)] * 60).y
    assert rise == pytest.approx(slope * share / (1 - 0.8 * (1 - share)), abs=1e-4)


def test_a_swimmer_that_looks_up_stays_in_the_water():
    player = swimmer(sea(depth=4), height=1)
    play(player, *[SPRINT.replace(pitch=-30)] * 80)
    assert player.swimming
    assert 3.1 < player.position.y < 3.8


@pytest.mark.parametrize(("keys", "goes_on"), [(REST, False), (Input(sneak=True), True), (WALK, True)])
def test_what_ends_a_swim(keys, goes_on):
    player = swimmer(sea())
    play(player, keys, keys)
    assert player.swimming == goes_on


def test_a_swimmer_slides_along_a_mesh_and_fits_through_a_gap_in_it():
    world = sea()
    world.add_mesh(wall((-9, 3), (9, 3), bottom=0.7, top=60))
    high, low = swimmer(world), swimmer(world, height=0)
    for player in high, low:
        play(player, *[SPRINT] * 50)
    assert (high.swimming, high.hit_wall, high.position.z) == (True, True, pytest.approx(2.7, abs=1e-5))
    assert low.position.z > 6


# Gliding and flight


@pytest.mark.parametrize(
    ("block", "effects"),
    [("air", {}), ("water", {"elytra": True}), ("vine", {"elytra": True}), ("air", {"elytra": True, "levitation": 1})],
)
def test_what_prevents_a_glide(block, effects):
    player = player_in(sea(block), (0.5, 30, 0.5), **effects)
    player.tick(JUMP)
    assert not player.gliding


def test_a_ladder_or_the_loss_of_its_elytra_ends_a_glide():
    world = World()
    bare, caught = glider(world), glider(world)
    bare.effects = Effects()
    bare.tick()
    world.fill((0, 25, 0), (0, 35, 0), "vine")
    caught.tick()
    assert [(each.gliding, each.pose) for each in (bare, caught)] == [(False, "standing")] * 2


@pytest.mark.parametrize("on_mesh", [False, True])
def test_a_gentle_glide_lands_without_a_long_fall(on_mesh):
    player = glider(mesh_world(strip((-9, 0), (9, 0), half_width=99)) if on_mesh else floor_world(reach=99), (0, 8, 0))
    while player.gliding:
        drop = -play(player, REST).y
    assert (player.on_ground, player.pose, player.position.y) == (True, "standing", pytest.approx(0, abs=1e-5))
    assert player.landed_fall == pytest.approx(1 + drop)


def test_a_rocket_drives_only_a_glide_and_not_through_a_mesh():
    assert play(player_in(World(), rocket=True), REST, REST).z == 0
    player = glider(mesh_world(wall((-99, 60), (99, 70), top=99)), rocket=True)
    assert play(player, *[REST] * 25).z == pytest.approx(1.67, abs=0.02)
    play(player, *[REST] * 40)
    assert 0 < 65 + player.position.x * 10 / 198 - player.position.z < 0.4


@pytest.mark.parametrize(("gap", "toggles"), [(1, True), (5, True), (6, False)])
@pytest.mark.parametrize(
    ("keys", "ability", "result"), [(JUMP, "may_fly", "flying"), (WALK, "double_tap_sprint", "sprinting")]
)
def test_a_double_tap_needs_its_ability_and_must_be_quick(keys, ability, result, gap, toggles):
    for is_able in False, True:
        player = player_in(World(), **{ability: is_able})
        play(player, keys, *[REST] * gap, keys)
        assert getattr(player, result) == (toggles and is_able)


@pytest.mark.parametrize("between", [Input(sneak=True), Input(forward=-1), Input(use_item=True)])
def test_what_cancels_a_double_tap_of_forward(between):
    player = player_in(floor_world(), double_tap_sprint=True)
    play(player, WALK, between, REST, WALK)
    assert not player.sprinting


def test_a_swimmer_cannot_start_to_fly():
    player = swimmer(sea(), may_fly=True)
    play(player, SPRINT.replace(jump=True), SPRINT, SPRINT.replace(jump=True))
    assert (player.swimming, player.flying) == (True, False)


@pytest.mark.parametrize("may_fly", [False, True])
def test_landing_ends_flight_only_with_may_fly(may_fly):
    player = player_in(mesh_world(strip((-9, -1), (9, 1))), (0, 2, 0), may_fly=may_fly)
    player.flying = True
    play(player, *[Input(sneak=True)] * 20)
    assert (player.on_ground, player.flying) == (True, not may_fly)


@pytest.mark.parametrize("block", ["water[level=8]", "bubble_column", "cobweb", "vine", "lava", "powder_snow"])
def test_no_block_acts_on_flight(block):
    players = [player_in(world, (2.6, 5, 0.5)) for world in (World(), sea(block))]
    players[1].world.fill((3, 0, -3), (3, 30, 30), "stone")
    for player in players:
        player.flying = True
        play(player, *[SPRINT.replace(jump=True)] * 10)
    assert players[0].position == players[1].position


@pytest.mark.parametrize("fly_speed", [1e-4, 0.55, 3])
def test_fly_speed_is_the_top_speed_of_flight(fly_speed):
    player = player_in(World(), profile=MINECRAFT.replace(fly_speed=fly_speed, horizontal_drag=1))
    player.flying = True
    motion = play(player, *[WALK.replace(jump=True)] * 100)
    assert motion == pytest.approx((0, fly_speed * 0.375 / 0.55, fly_speed * 0.99), rel=1e-3)


def test_one_mode_replaces_another():
    player = glider(World())
    player.flying = False
    assert player.gliding
    player.flying = True
    assert (player.flying, player.gliding) == (True, False)
    player.teleport((0, 0, 0))
    assert (player.flying, player.effects) == (False, Effects(elytra=True))


# Effects


@pytest.mark.parametrize(
    ("material", "effects", "speed"),
    [
        ("stone", {"speed": 3, "slowness": 1}, 0.1 * 1.6 * 0.85),
        ("stone", {"slowness": 7}, 0),
        ("stone", {"frozen_ticks": 70}, 0.075),
        ("stone", {"frozen_ticks": 5000}, 0.05),
        ("stone", {"soul_speed": 3}, 0.1),
        ("soul_sand", {"soul_speed": 3}, 0.1 + 0.0405 + 2 * 0.0105),
        ("ash", {"soul_speed": 1}, 0.1405),
    ],
)
@pytest.mark.parametrize("on_mesh", [False, True])
def test_effects_set_the_walking_speed(material, effects, speed, on_mesh):
    world = World()
    world.define_block("ash", soul=True, speed_factor=0.2)
    if on_mesh:
        world.add_mesh(strip((-9, 0), (9, 0)), material=material)
    else:
        world.fill((0, -1, 0), (0, -1, 40), material)
    assert play(player_in(world, **effects), *[WALK] * 40).z == pytest.approx(speed * 0.98 / (1 - 0.546), abs=1e-6)


def test_depth_strider_walks_the_sea_floor_as_land_and_dolphins_grace_sets_the_drag():
    for effects, drag in ({}, 0.546), ({"dolphins_grace": 1}, 0.96):
        player = player_in(sea(), depth_strider=5, **effects)
        play(player, REST, REST)
        assert play(player, WALK, WALK).z == pytest.approx(0.098 * (1 + drag))


def test_blindness_ends_a_sprint_and_an_item_only_prevents_one():
    player = player_in(floor_world())
    using = SPRINT.replace(use_item=True)
    assert [player.tick(keys) or player.sprinting for keys in (using, SPRINT, using)] == [False, True, True]
    player.effects = Effects(blindness=1)
    player.tick(SPRINT)
    assert not player.sprinting


@pytest.mark.parametrize("effect", ["slow_falling", "levitation"])
def test_slow_falling_and_levitation_forget_the_fall(effect):
    player = player_in(World())
    play(player, *[REST] * 20)
    player.effects = Effects(**{effect: 1})
    assert play(player, REST).y == pytest.approx(-player.fall_distance)


@pytest.mark.parametrize(("forward", "left"), [(0.5, 0), (0.5, -0.25), (-0.3, 0.3), (1e-20, 1e-14), (2e-15, 2e-15)])
def test_a_stick_that_is_pushed_part_of_the_way_keeps_its_share(forward, left):
    motion = play(player_in(World(), (0, 0, 0)), Input(forward=forward, left=left))
    assert motion == pytest.approx((left * 0.0196, 0, forward * 0.0196), abs=1e-8)


# Other rates, and state


def pace(profile, world, keys, mode=None, **effects):
    """How far it moves in the third, fourth and fifth second."""
    player = player_in(world, (0.5, 0 if mode == "on_ground" else 30, 0.5), profile, **effects)
    if mode:
        setattr(player, mode, True)
    play(player, *[keys] * round(2 / profile.tick_seconds))
    start = player.position
    play(player, *[keys] * round(3 / profile.tick_seconds))
    return player.position - start


@pytest.mark.slow
@pytest.mark.parametrize("rate", [30, 60, 240])
def test_every_mode_feels_the_same_at_any_rate(rate):
    cases = {
        "dive": (sea(), SPRINT.replace(pitch=30), None, {}),
        "dolphin": (sea(), SPRINT, None, {"dolphins_grace": 1}),
        "strider": (sea(), WALK, "on_ground", {"depth_strider": 2}),
        "bubbles": (sea("bubble_column[drag=false]", depth=200), REST, None, {}),
        "whirlpool": (sea("bubble_column"), JUMP, None, {}),
        "glide": (World(), Input(pitch=20), "gliding", {"elytra": True}),
        "rocket": (World(), Input(pitch=-20), "gliding", {"elytra": True, "rocket": True}),
        "flight": (World(), SPRINT.replace(jump=True), "flying", {}),
        "levitation": (World(), WALK, None, {"levitation": 3}),
        "slow falling": (World(), REST, None, {"slow_falling": 1}),
        "speed": (floor_world(), WALK.replace(use_item=True), "on_ground", {"speed": 2}),
    }
    for name, (world, keys, mode, effects) in cases.items():
        usual, other = (pace(each, world, keys, mode, **effects) for each in (MINECRAFT, MINECRAFT.at_rate(rate)))
        assert (other - usual).length() < (0.03 if name == "whirlpool" else 0.02) * usual.length(), name


def test_a_short_tick_lets_levitation_lift_a_weightless_player():
    motion = pace(MINECRAFT.replace(gravity=0).at_rate(100), World(), REST, levitation=1)
    assert motion.y == pytest.approx(60 * 0.01 * 0.98 / (1 - 0.8 * 0.98), rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("rate", [20, 60])
def test_no_mode_or_effect_takes_a_walker_into_a_block_or_a_mesh(rate):
    random, world = np.random.default_rng(rate), floor_world(reach=20)
    blocks = ["water[level=3]", "water[level=8]", "bubble_column", "bubble_column[drag=false]", "powder_snow", "bamboo"]
    world.fill((0, 0, 0), (7, 7, 15), "water")
    for cell in random.integers(0, 16, (500, 3)):
        world.set_block(cell, str(random.choice([*blocks, "stone", "vine"])))
    world.add_mesh(height_field(random.uniform(-0.5, 1.5, (17, 17))))
    world.add_shape(OBB((8, 8, 8), (10, 12, 10)))
    entities = Entities(world)
    starts = [world.free_position(MINECRAFT.body, place) for place in random.uniform(3, 14, (40, 3))]
    ids = entities.create_many(starts, profile=MINECRAFT.at_rate(rate))
    modes = np.zeros(3)
    for tick in range(600):
        levels = {field.name: int(random.random() < 0.2) for field in dataclasses.fields(Effects)}
        entities.configure(random.choice(ids), effects=Effects(**levels | {"elytra": True}))
        entities.set_inputs(ids, forward=1, sprint=True, jump=random.random(40) < 0.2)
        if tick % 20 == 0:
            entities.set_inputs(ids, yaw=random.uniform(0, 360, 40), pitch=random.uniform(-90, 90, 40))
        entities.step()
        status = entities.get_status(ids)
        modes += [status.swimming.sum(), status.gliding.sum(), status.flying.sum()]
        lows, highs = entities.get_bounds(ids)
        assert not any(world.overlaps(AABB(*box)) for box in zip(lows, highs, strict=True)), tick
    assert modes.min() > 100


def test_a_state_holds_the_effects_the_mode_and_the_taps():
    player = player_in(sea(depth=9), (0.5, 14, 0.5), elytra=True, may_fly=True, double_tap_sprint=True, speed=255)
    script = [Input(forward=tick not in (1, 50, 52), jump=tick in (0, 10, 12, 15, 17), pitch=50) for tick in range(90)]
    states, modes = [], set()
    for keys in script:
        player.advance(0.051, keys)
        states.append(player.state)
        modes.add((player.flying, player.gliding, player.swimming))
    assert len(modes) == 4
    for start in 0, 1, 11, 13, 51, 60:
        twin = Character(player.world, (0, 0, 0))
        twin.state = CharacterState.from_bytes(states[start].to_bytes())
        twin = pickle.loads(pickle.dumps(twin))
        for keys in script[start + 1 :]:
            twin.advance(0.051, keys)
        assert twin.state == states[-1]


def test_each_effect_is_kept_apart_from_the_others():
    entities = Entities(World())
    walker = entities.create((0, 0, 0), profile=MINECRAFT)
    for field in dataclasses.fields(Effects):
        effects = Effects(**{field.name: 255 if field.type == "int" else True})
        entities.configure(walker, effects=effects)
        saved = entities.snapshot()
        entities.configure(walker, effects=Effects())
        entities.restore(saved)
        assert entities.get(walker).effects == entities.character(walker).effects == effects


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda e: e.configure(1, effects=Effects(speed=-1)), ValueError, "speed must be from 0 to 255"),
        (lambda e: e.configure(1, effects=Effects(speed=256)), ValueError, "speed must be from 0 to 255"),
        (lambda e: e.configure(1, effects=Effects().replace(levitation=1.5)), TypeError, "levitation"),
        (lambda e: e.configure(1, effects=Effects(frozen_ticks=math.nan)), TypeError, "frozen_ticks"),
        (lambda e: e.configure(1, effects=Effects(elytra=2)), TypeError, "elytra"),
        (lambda e: e.configure(1, effects={"speed": 1}), TypeError, "effects"),
        (lambda e: e.configure([1, 2], effects=Effects(speed=1)), ValueError, "only a walker"),
        (lambda e: e.create((0, 0, 0), effects=Effects()), ValueError, "only a walker"),
        (lambda e: e.set_inputs(1, forward=1, pitch=90.5), ValueError, "pitch"),
        (lambda e: e.set_inputs(1, forward=1, use_item=2), ValueError, "use_item"),
        (lambda e: e.knock_back([1, 2], (1, 0, 0)), ValueError, "no walker"),
        (lambda e: e.knock_back(1, (math.inf, 0, 0)), ValueError, "directions"),
        (lambda e: e.knock_back(1, (1, 0, 0), strength=-1), ValueError, "strength"),
        (lambda e: e.character(1).knock_back((0, 1, 0)), ValueError, "horizontal part"),
        (lambda e: e.character(1).tick(Input(pitch=-91.0)), ValueError, "pitch"),
        (lambda e: e.character(1).tick(Input(pitch=math.nan)), ValueError, "pitch"),
        (lambda e: setattr(e.character(1), "effects", None), TypeError, "effects"),
        (lambda e: setattr(e.character(1), "gliding", True), ValueError, "needs elytra"),
    ],
)
def test_bad_input_changes_nothing(call, error, message):
    entities = Entities(World())
    entities.create((0, 0, 0), profile=MINECRAFT, effects=Effects(slowness=1))
    entities.create((0, 0, 0), collider=AABB((0, 0, 0), (1, 1, 1)))
    before = [entities.get(id) for id in entities], entities.character(1).state
    with pytest.raises(error, match=message):
        call(entities)
    assert ([entities.get(id) for id in entities], entities.character(1).state) == before
