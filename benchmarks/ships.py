"""Budgets for ships of blocks, beside the same work on the grid, on a box and on a mesh.

The large ship is 100 x 20 x 50 planks. The deck of the others is the hills, 64 wide, and the mesh is its collision
surface. A character walks and jumps in circles. Each tick follows a `move_solid`, on the grid that of a distant box,
and the time includes it.
"""

import itertools

import numpy as np

import voxelcollide as vc
from benchmarks.hills import block_hills, wild_hills
from benchmarks.measure import Budget, median_times
from voxelcollide._cli.collision_surface import collision_surface
from voxelcollide.world import MINECRAFT, Character, Entities, Input, World

SIZE = 64  # of the hills that serve as a deck
TICKS, CROWD = 600, 500
SAILING = (0.3, 0.01, 0.1)


def hull():
    blocks = World()
    blocks.fill((0, 0, 0), (99, 19, 49), "oak_planks")
    return blocks


def placing_row():
    poses = [((step, 0, 0), vc.rotation_matrix((0, 1, 0), step)) for step in range(100)]

    def placer(add):
        world = World()
        solid = add(world)
        return lambda: [world.place_solid(solid, position=place, rotation=turn) for place, turn in poses]

    box = vc.AABB((0, 0, 0), (1, 1, 1))
    times = median_times(placer(lambda w: w.add_blocks(hull())), placer(lambda w: w.add_box(box)), calls=50, rounds=15)
    return Budget("`place_solid`, a ship of 100,000 blocks", *(time / len(poses) for time in times), "one box", 2)


def editing_row():
    cells = [tuple(cell) for cell in np.random.default_rng(0).integers(0, 20, (200, 3)).tolist()]

    def editor(blocks):
        return lambda: [blocks.set_block(cell, block) for block in ("stone", "glass") for cell in cells]

    times = median_times(editor(World().add_blocks(hull()).blocks), editor(hull()), calls=20, rounds=15)
    return Budget("`set_block` on that ship", *(time / (2 * len(cells)) for time in times), "in a world", 2)


def shore_row():
    world = block_hills()
    ship = world.add_blocks(hull(), (128, 4.01, 128), rotation=vc.rotation_matrix((0, 1, 0), 30))
    if world.overlaps(ship):
        raise RuntimeError("the ship was meant to skim the hills")
    box = vc.OBB(ship.to_world((50, 10, 25)), (50, 10, 25), ship.rotation)
    times = median_times(lambda: world.overlaps(ship), lambda: world.overlaps(box), rounds=15)
    return Budget("`overlaps`, that ship turned and skimming the hills", *times, "an `OBB` of its size")


def stroll():
    """Round the middle of the deck, with a jump now and then."""
    return [Input(forward=1, yaw=2.0 * tick, jump=tick % 20 < 3) for tick in range(TICKS)]


def voyage(world, solid, velocity):
    """The ticks of a character. Each round also moves a solid, so that only the ticks differ."""
    keys, home = stroll(), solid.position
    start = (solid.to_world if velocity else tuple)((SIZE / 2, 5, SIZE / 2))
    player = Character(world, start)
    for _ in range(30):
        player.tick()
    state, step = player.state, velocity or SAILING

    def run():
        world.place_solid(solid, position=home)
        player.state = state
        for each in keys:
            world.move_solid(solid, step)
            player.tick(each)

    run()
    if not -5 < (solid.to_local if velocity else tuple)(player.position)[1] < 7:
        raise RuntimeError("the character has gone overboard")
    return run


def crowd_voyage(world, solid, velocity):
    rng, entities = np.random.default_rng(0), Entities(world)
    starts = rng.uniform((8, 5, 8), (SIZE - 8, 5, SIZE - 8), (CROWD, 3))
    ids = entities.create_many(starts @ solid.rotation.T + solid.position if velocity else starts, profile=MINECRAFT)
    yaws, turns = rng.uniform(0, 360, CROWD), itertools.count(step=10)
    for _ in range(30):
        entities.step()
    entities.set_inputs(ids, forward=1, jump=rng.random(CROWD) < 0.5)

    def run():
        entities.set_inputs(ids, yaw=yaws + next(turns))
        world.move_solid(solid, velocity or SAILING)
        entities.step()

    return run


def on_the_grid(land):
    return land, land.add_box(vc.AABB((0, 0, 0), (1, 1, 1)), (0, 5000, 0)), None


def on_a_ship(land, rotation=None):
    world = World()
    return world, world.add_blocks(land, rotation=rotation), SAILING


def on_a_mesh(land, rotation):
    world = World()
    return world, world.add_mesh(np.concatenate(list(collision_surface(land))), rotation=rotation), SAILING


def tick_rows():
    turn = vc.rotation_matrix((0, 1, 0), 30)
    for who, runner, count in (
        ("a tick", voyage, TICKS),
        (f"a walker's share of a step of {CROWD}", crowd_voyage, CROWD),
    ):
        for deck, make in ("cubes", block_hills), ("slabs, fences and plants", dry_hills):
            times = median_times(runner(*on_a_ship(make(SIZE))), runner(*on_the_grid(make(SIZE))), calls=3, rounds=15)
            yield Budget(f"{who}, on a sailing ship of {deck}", *(time / count for time in times), "on the grid", 3)
        land = block_hills(SIZE)
        times = median_times(runner(*on_a_ship(land, turn)), runner(*on_a_mesh(land, turn)), calls=3, rounds=15)
        yield Budget(f"{who}, on a turned ship that sails", *(time / count for time in times), "on its mesh", 2)


def dry_hills(size):
    land = wild_hills(size)
    cells = land.occupied_cells()
    ids, names = land.get_block_many(cells)
    land.set_block_many(cells[ids == names.index("water")], 0, ["air"])
    return land


def rows():
    return [placing_row(), editing_row(), shore_row(), *tick_rows()]
