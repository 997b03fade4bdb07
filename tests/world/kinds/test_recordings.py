"""The kinds against recordings of the game. NOTICE.md credits them."""

import json

import numpy as np
import pytest

from tests.support.scenes import DATA, SAMPLES
from voxelcollide import rotation_matrix
from voxelcollide.world import Entities, Input, World

EVERY_TICK = SAMPLES.parent / "entity-recordings.json"
RECORDED = json.loads(EVERY_TICK.read_text())["scenarios"] if EVERY_TICK.exists() else []
CHECKPOINTS = json.loads((DATA / "vehicle-recordings.json").read_text())["scenarios"]


def by_name(scenarios):
    return pytest.mark.parametrize("scenario", scenarios, ids=[each["name"] for each in scenarios])


def blocks_of(scenario):
    world = World()
    for *cell, number in scenario["blocks"]:
        world.set_block(cell, scenario["palette"][number])
    return world


def replay(scenario, entities, blocks, ship=None, between=lambda: None):
    """For each entity, the errors of its position and velocity in each recorded tick."""
    turn = np.eye(3) if ship is None else ship.rotation
    heading = np.degrees(np.arctan2(-turn[0, 2], turn[2, 2]))
    ids = [
        entities.create(
            each["start"] if ship is None else ship.to_world(each["start"]),
            kind=each["type"],
            velocity=turn @ each["velocity"],
            yaw=each.get("yaw", 0) + heading - 90,  # in the game, a cart runs along its own X
        )
        for each in scenario["entities"]
    ]
    rows = [{row[0]: row[1:] for row in each["ticks"]} for each in scenario["entities"]]
    places, errors = [each["start"] for each in scenario["entities"]], [[] for _ in ids]
    for tick in range(1, max(max(each, default=0) for each in rows) + 1):
        for cell, block in [edit[1:] for edit in scenario["edits"] if edit[0] == tick]:
            blocks.set_block(cell, block)
        between()
        entities.step()
        for index, state in enumerate(map(entities.get, ids)):
            position = state.position if ship is None else ship.to_local(state.position)
            velocity = (turn if ship is None else ship.rotation).T @ state.velocity
            row = rows[index].get(tick)
            places[index] = places[index] if row is None else row[:3]
            off = 0 if row is None else np.abs(velocity - row[3:]).max()
            errors[index].append((np.abs(np.subtract(position, places[index])).max(), off))
    return np.array(errors)


@by_name(RECORDED)
def test_every_tick_of_items_and_carts(scenario):
    world = blocks_of(scenario)
    for recorded, errors in zip(scenario["entities"], replay(scenario, Entities(world), world), strict=True):
        # The game skips most ticks of an item that is nearly still on the ground.
        slow = [tick for tick, _, y, _, vx, _, vz in recorded["ticks"] if y == 1 and 0 < vx * vx + vz * vz <= 1e-5]
        exact = min(slow) if slow and recorded["type"] == "item" else len(errors)
        assert errors[:exact].max() < 1e-6
        assert errors[-1, 0] < 0.005


@by_name([each for each in RECORDED if each["name"] in ("cart_slope", "cart_curve", "cart_collide", "cart_yaw")])
@pytest.mark.parametrize("axis", [(0, 1, 0), (0.2, 1, 0.1)])
def test_carts_on_a_ship_that_sails_and_turns(scenario, axis):
    world = World()
    ship = world.add_blocks(blocks_of(scenario), (40, 7, -3), rotation=rotation_matrix(axis, 33))

    def sail():
        world.place_solid(ship, position=ship.position + (0.7, 0.1, -0.3), rotation=turn @ ship.rotation)

    turn = rotation_matrix((0, 1, 0), 2)
    assert replay(scenario, Entities(world), ship.blocks, ship, sail).max() < 1e-6


@by_name(CHECKPOINTS)
def test_checkpoints_of_boats_and_horses(scenario):
    world = World()
    for low, high, block in scenario["fills"]:
        world.fill(low, high, block)
    entities = Entities(world)
    vehicle = entities.create(scenario["start"], kind=scenario["kind"], yaw=scenario["yaw"])
    if scenario["kind"] == "horse":
        entities.step()  # it starts on the ground
    places = [None]
    for ticks, held in scenario["keys"]:
        forward, left = ("f" in held) - ("b" in held), ("l" in held) - ("r" in held)
        entities.set_inputs(vehicle, Input(forward=forward, left=left, jump="j" in held, yaw=scenario["yaw"]))
        for _ in range(ticks):
            entities.step()
            places.append(entities.get(vehicle).position)
    for tick, x, z in scenario["checkpoints"]:
        assert (places[tick].x, places[tick].z) == pytest.approx((x, z), abs=1e-6)
