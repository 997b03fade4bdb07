"""The player against recordings of Minecraft Java 1.21.11. The data file credits its source.

Only the checkpoints come from the game, and a model transcribed them. The positions on other ticks were computed by
another simulation of the same rules, and name the tick at which a replay parts.
"""

import gzip
import json
import math

import pytest

from tests.support.scenes import DATA
from voxelcollide.world import MINECRAFT, Character, Effects, Entities, Input, World

RECORDINGS = json.loads(gzip.decompress((DATA / "minecraft-recordings.json.gz").read_bytes()))["scenarios"]


def keys_of(recording):
    for held in recording["inputs"]:
        keys = {name: value for name, value in held.items() if name not in ("ticks", "use")}
        yield from [keys | {"pitch": held.get("pitch", 0), "use_item": held.get("use", False)}] * held["ticks"]


def apply(event, player):
    if "set_velocity" in event:
        player.velocity = event["set_velocity"]
    if "effects" in event:
        player.effects = Effects(double_tap_sprint=True, **event["effects"])
    player.effects = player.effects.replace(**{key: event[key] for key in ("frozen_ticks", "rocket") if key in event})


def world_of(recording):
    world = World()
    for fill in recording["fills"]:
        world.fill(fill["from"], fill["to"], fill["block"])
    return world


def replay(recording, as_walker, world=None, before_tick=lambda player: None):
    """The player after each tick."""
    world = world or world_of(recording)
    entities = Entities(world)
    walker = entities.create(recording["start"], profile=MINECRAFT)
    player = entities.character(walker) if as_walker else Character(world, recording["start"])
    player.velocity, player.on_ground = recording["velocity"], recording["on_ground"]
    player.flying = recording.get("flying", False)
    abilities = {name: recording.get(name, False) for name in ("elytra", "may_fly", "leather_boots")}
    levels = recording.get("effects", {}) | recording.get("enchantments", {})
    player.effects = Effects(double_tap_sprint=True, **abilities, **levels)
    for tick, keys in enumerate(keys_of(recording), 1):
        for event in recording.get("events", ()):
            if event["tick"] == tick:
                apply(event, player)
        before_tick(player)
        if as_walker:
            entities.set_inputs(walker, **keys)
            entities.step()
        else:
            player.tick(Input(**keys))
        yield player


def is_dry(recording):
    return not any(World().block_type(fill["block"]).liquid for fill in recording["fills"])


def named(recordings):
    return pytest.mark.parametrize("recording", recordings, ids=lambda recording: recording["name"])


DRY = list(filter(is_dry, RECORDINGS))
both_ways = pytest.mark.parametrize(
    "as_walker", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["character", "walker"]
)


@both_ways
@named(RECORDINGS)
def test_every_checkpoint(recording, as_walker):
    check(recording, [(player.position, player.velocity, player.on_ground) for player in replay(recording, as_walker)])


@both_ways
@named(DRY)
def test_every_checkpoint_on_a_ship_that_lies_still(recording, as_walker):
    world = World()
    ship = world.add_blocks(world_of(recording), (3.25, -70.5, 0.125))
    players = replay(recording | {"start": ship.to_world(recording["start"])}, as_walker, world)
    check(recording, [(ship.to_local(player.position), player.velocity, player.on_ground) for player in players])


@pytest.mark.slow
@both_ways
@pytest.mark.parametrize("velocity", [(0.5, 0, 0.2), (-0.13, 0.07, 0.9), (0.02, -0.3, -0.4)])
@named([each for each in DRY if not each["name"].startswith("f_")])  # flight leaves the deck's velocity behind
def test_on_a_ship_that_sails_steadily_the_player_keeps_to_the_recording(recording, velocity, as_walker):
    world = World()
    ship = world.add_blocks(world_of(recording), (0.3, 0.7, 0.1))
    moored = ship.position

    def sail_once_it_is_aboard(player):
        if player.ground_solid or player.climbing or ship.position != moored:
            world.move_solid(ship, velocity)

    players = replay(recording | {"start": ship.to_world(recording["start"])}, as_walker, world, sail_once_it_is_aboard)
    for player, expected in zip(players, recording["positions"], strict=True):
        assert ship.to_local(player.position) == pytest.approx(expected, abs=1e-5)


def check(recording, states):
    gaps = [math.dist(state[0], computed) for state, computed in zip(states, recording["positions"], strict=True)]
    hint = next((f"it leaves the computed path in tick {tick}" for tick, gap in enumerate(gaps, 1) if gap > 1e-6), "")
    assert recording["checkpoints"]
    for checkpoint in recording["checkpoints"]:
        position, velocity, on_ground = states[checkpoint["tick"] - 1]
        assert position == pytest.approx(checkpoint["position"], rel=0, abs=1e-9), hint
        if "velocity" in checkpoint:
            assert velocity == pytest.approx(checkpoint["velocity"], rel=0, abs=1e-9), hint
        if "grounded" in checkpoint:
            assert on_ground == checkpoint["grounded"], hint
    assert not hint
