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


def replay(recording, as_walker):
    """The player after each tick."""
    world = World()
    for fill in recording["fills"]:
        world.fill(fill["from"], fill["to"], fill["block"])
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
        if as_walker:
            entities.set_inputs(walker, **keys)
            entities.step()
        else:
            player.tick(Input(**keys))
        yield player


@pytest.mark.parametrize("as_walker", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["character", "walker"])
@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda recording: recording["name"])
def test_every_checkpoint(recording, as_walker):
    states = [(player.position, player.velocity, player.on_ground) for player in replay(recording, as_walker)]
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
