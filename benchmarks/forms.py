"""Budgets for one form of a call beside another: a view and a character, batches and single calls, building and edits.

A batch gets arrays, and single calls get tuples and ints. `place_block` and `break_block` take turns in one cell, as
`set_block` does with the block and air.
"""

import numpy as np

from benchmarks.hills import block_hills
from benchmarks.measure import Budget, median_times
from benchmarks.movement import BODY, starts_on_hills
from voxelcollide.world import MINECRAFT, Character, Entities, Input, break_block, place_block

BATCH = 10


def view_row(world):
    start, entities = starts_on_hills(world, walkers=1)[0], Entities(world)
    players = entities.character(entities.create(start, profile=MINECRAFT)), Character(world, start)
    circle = [Input(forward=1, yaw=yaw, jump=yaw < 180) for yaw in range(0, 360, 2)]

    def walk(player):
        for keys in circle:
            player.tick(keys)
            player.position  # noqa: B018

    times = median_times(lambda: walk(players[0]), lambda: walk(players[1]), calls=5, rounds=15)
    if players[0].position != players[1].position:
        raise RuntimeError("the view and the character have gone different ways")
    name = "tick and position of an entity's view"
    return Budget(name, *(time / len(circle) for time in times), "a Character", 1.3)


def batch_rows(world):
    feet, entities = starts_on_hills(world, walkers=BATCH), Entities(world)
    ids, yaws = entities.create_many(feet, profile=MINECRAFT), np.linspace(0, 360, BATCH)
    motions = np.random.default_rng(0).uniform((-0.2, -0.1, -0.2), (0.2, -0.05, 0.2), (BATCH, 3))
    eyes = feet + (0, 1.6, 0)
    mobs, angles = ids.tolist(), yaws.tolist()
    starts, steps, origins = (list(map(tuple, array.tolist())) for array in (feet, motions, eyes))
    moves, rays = list(zip(starts, steps, strict=True)), list(zip(origins, steps, strict=True))
    pushes, turns = list(zip(mobs, steps, strict=True)), list(zip(mobs, angles, strict=True))
    forms = {
        "move_many": (
            lambda: world.move_many(BODY, feet, motions).position,
            lambda: [world.move(BODY, start, step).position for start, step in moves],
        ),
        "raycast_many": (
            lambda: world.raycast_many(eyes, motions, 20.0),
            lambda: [world.raycast(origin, direction, 20.0) for origin, direction in rays],
        ),
        "get_positions": (lambda: entities.get_positions(ids), lambda: [entities.get_positions(mob) for mob in mobs]),
        "get_status": (
            lambda: entities.get_status(ids).on_ground,
            lambda: [entities.get_status(mob).on_ground for mob in mobs],
        ),
        "set_velocities": (
            lambda: entities.set_velocities(ids, motions),
            lambda: [entities.set_velocities(mob, velocity) for mob, velocity in pushes],
        ),
        "set_inputs": (
            lambda: entities.set_inputs(ids, forward=1, yaw=yaws),
            lambda: [entities.set_inputs(mob, forward=1, yaw=yaw) for mob, yaw in turns],
        ),
    }
    return [
        Budget(f"{name} of {BATCH}", *median_times(*pair, calls=50, rounds=15), f"{BATCH} single calls", 1.5)
        for name, pair in forms.items()
    ]


def building_row(block, is_aimed):
    """On the ground, between two of its kind. An aimed block gets all that a player's click tells."""
    world = block_hills(32)
    hit = world.raycast((16.3, 9, 16.3), (0, -1, 0), 20)
    cell = x, y, z = hit.adjacent_cell
    for beside in x - 1, x + 1:
        place_block(world, (beside, y, z), block)
    aim = {"yaw": 10.0, "hit": hit, "avoid": [Character(world, (x + 0.5, y, z - 1.5)).aabb]} if is_aimed else {}

    def build():
        if not (place_block(world, cell, block, **aim) and break_block(world, cell)):
            raise RuntimeError(f"there is no room for the {block}")

    def edit():
        world.set_block(cell, block)
        world.set_block(cell, "air")

    times = (time / 2 for time in median_times(build, edit, calls=100, rounds=15))
    name = f"place_block and break_block, {block}" + " with yaw, hit and avoid" * is_aimed
    return Budget(name, *times, "set_block", None if is_aimed else 30, "per call")


def rows():
    world = block_hills()
    return [
        view_row(world),
        *batch_rows(world),
        building_row("cobblestone", is_aimed=False),
        *(building_row(block, is_aimed=True) for block in ("cobblestone", "oak_stairs", "oak_fence", "oak_door")),
    ]
