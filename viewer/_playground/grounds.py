"""What stands on the meadow. A player starts at its -Z end and faces +Z, so +X is to the left."""

from __future__ import annotations

import math
import random

import numpy as np

from voxelcollide import AABB, OBB, ConvexHull
from voxelcollide.viewer._playground.valley import plant_tree, plant_woods, raise_hills, sow_flowers
from voxelcollide.world import BlockType, World, place_block

DECK = 4  # the height of the terrace
RAMPS = ((20, "#58a6e0"), (32, "#62c073"), (45, "#f0bf45"), (60, "#e2604e"))  # the last is too steep to walk up
BERTH = (4, DECK, 19)  # of the airship
PEN = (12, -13, 20, -6)  # x0, z0, x1, z1
TURNTABLE = (-7.5, 0, -17.5)  # the foot of its axle
CONVEYOR = (8, 0, -16)  # the middle of its foot
BUBBLES = (-8, -3, -9)  # the lowest corner of the column
SPRING = (-18, 0, -11)  # the foot of the waterfall
RAILWAY = (3, -14, 22, -4)  # x0, z0, x1, z1
STATION = (3, 0, -10)  # a powered rail, so that a nudge sets the cart off


def build_world() -> World:
    world = World()
    rng = random.Random(7)
    heights = raise_hills(world)
    for build in _paths, _lookout, _terrace, _tower, _pool, _stream, _rink, _pen, _curved_hill, _boulders, _machines:
        build(world)
    _railway(world)
    plant_woods(world, heights, rng)
    for x, z, kind in (23, -1, "cherry"), (-22, -12, "oak"), (16, 23, "oak"), (-7, 23, "birch"), (21, 19, "birch"):
        plant_tree(world, (x, 0, z), kind, rng)
    sow_flowers(world, heights, rng)
    world.spawn = (0.5, 3, -19.5)
    return world


def _paths(world: World) -> None:
    world.fill((-1, -1, -16), (1, -1, 9), "cobblestone")
    world.fill((-11, -1, -3), (11, -1, -2), "cobblestone")
    for x, z in (-2, -4), (2, -4), (-2, 5), (2, 5):
        world.fill((x, 0, z), (x, 1, z), "spruce_fence")
        world.set_block((x, 2, z), "lantern")


def _lookout(world: World) -> None:
    """The start: a knoll with the whole meadow in view, and half steps down from it."""
    world.fill((-3, 0, -24), (3, 1, -19), "stone_bricks")
    world.fill((-3, 2, -24), (3, 2, -19), "spruce_planks")
    for step in range(5):
        height = (5 - step) / 2
        z = -18 + step
        if height >= 1:
            world.fill((-1, 0, z), (1, int(height) - 1, z), "stone_bricks")
        if height % 1:
            world.fill((-1, int(height), z), (1, int(height), z), "stone_brick_slab")
    _fence(world, 3, [(x, z) for x, z in _border(-3, -24, 3, -19) if z < -19 or abs(x) == 3], "spruce_fence")


def _terrace(world: World) -> None:
    """Stairs lead up to it, and beside them ramps of four slopes. A gap in its fence leads to the airship."""
    world.fill((-3, 0, 12), (17, DECK - 2, 16), "stone_bricks")
    world.fill((-3, DECK - 1, 12), (17, DECK - 1, 16), "oak_planks")
    back = [(x, 16) for x in range(-3, 18) if x != BERTH[0]]
    _fence(world, DECK, back + [(17, z) for z in range(12, 16)], "oak_fence")
    for step in range(DECK):
        z = 12 - DECK + step
        world.fill((-1, 0, z), (1, step, z), "stone_bricks")
        world.fill((-1, step, z), (1, step, z), "oak_stairs[facing=south]")
    for index, (degrees, color) in enumerate(reversed(RAMPS)):
        length = DECK / math.tan(math.radians(degrees))
        wedge = ConvexHull([(x, y, z) for x in (0, 3) for y, z in ((0, -length), (0, 0), (DECK, 0))])
        world.add_shape(wedge, (3 + 3.7 * index, 0, 12), color=color)


def _tower(world: World) -> None:
    """A ladder leads up, and a pad of slime waits below. The platform shuttles between it and the terrace."""
    world.fill((-19, 0, 11), (-14, 8, 16), "bricks")
    world.fill((-18, 0, 12), (-15, 7, 15), "air")
    world.fill((-18, DECK - 1, 12), (-14, DECK - 1, 15), "oak_planks")
    world.fill((-14, DECK, 13), (-14, DECK + 2, 14), "air")
    world.fill((-16, DECK + 1, 11), (-15, DECK + 2, 11), "glass")
    world.fill((-19, 8, 11), (-14, 8, 16), "stone_bricks")
    for x in -19, -14:
        for z in 11, 16:
            world.fill((x, 0, z), (x, 11, z), "spruce_log")
    for layer in range(4):
        low, high = (-20 + layer, 12 + layer, 10 + layer), (-13 - layer, 12 + layer, 17 - layer)
        world.fill(low, high, "dark_prismarine")
    world.fill((-18, 0, 10), (-18, 8, 10), "ladder[facing=north]")
    world.fill((-17, -1, 5), (-12, -1, 10), "smooth_stone")
    world.fill((-16, 0, 6), (-13, 0, 9), "slime_block")


def _pool(world: World) -> None:
    world.fill((-12, -4, -13), (-3, -1, -5), "smooth_sandstone")
    world.fill((-12, -4, -13), (-3, -2, -5), "prismarine_bricks")
    world.fill((-11, -3, -12), (-4, -1, -6), "water")
    world.fill((-5, -3, -12), (-4, -2, -6), "prismarine_bricks")
    for x, z in (-11, -6), (-10, -6), (-11, -12):
        world.set_block((x, 0, z), "lily_pad")
    for x, z in (-9, -11), (-10, -7), (-6, -7):
        world.set_block((x, -3, z), "seagrass")
    x, y, z = BUBBLES
    world.fill((x, y - 1, z), (x + 1, y - 1, z + 1), "soul_sand")
    world.fill(BUBBLES, (x + 1, -1, z + 1), "bubble_column[drag=false]")


def _stream(world: World) -> None:
    """It falls from a rock, and runs down a channel into the pool."""
    x, _, z = SPRING
    world.fill((x - 1, -1, z - 1), (x + 5, -1, z + 2), "gravel")
    world.fill((x - 1, 0, z - 1), (x, 2, z + 2), "mossy_cobblestone")
    for side in z - 1, z + 2:
        world.fill((x + 1, 0, side), (x + 2, 0, side), "mossy_cobblestone")
        world.fill((x + 3, 0, side), (x + 6, 0, side), "mossy_cobblestone_slab")
    world.fill(SPRING, (x, 1, z + 1), "water[level=8]")
    world.fill((x, 2, z), (x, 2, z + 1), "water")
    for level in range(1, 8):
        world.fill((x + level, 0, z), (x + level, 0, z + 1), f"water[level={level}]")


def _rink(world: World) -> None:
    world.fill((3, -1, -13), (10, -1, -5), "snow_block")
    world.fill((4, -2, -12), (9, -2, -6), "packed_ice")
    world.fill((4, -1, -12), (9, -1, -6), "ice")


def _pen(world: World) -> None:
    _fence(world, 0, _border(*PEN), "oak_fence")
    world.set_block((PEN[0] + 3, 0, PEN[3] + 1), "hay_block")  # a step over the fence


def _curved_hill(world: World) -> None:
    """A bell-shaped mound of triangles, whose rim dips just below the grass."""
    radius, angle = np.meshgrid(np.linspace(0, 1, 13), np.linspace(0, math.tau, 37), indexing="ij")
    points = np.stack(
        [6.5 * radius * np.cos(angle), 1.6 * np.cos(radius * math.pi) + 1.55, 6.5 * radius * np.sin(angle)], -1
    )
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    triangles = [np.stack(corners, axis=2).reshape(-1, 3, 3) for corners in ((a, c, d), (a[1:], b[1:], c[1:]))]
    world.add_mesh(np.concatenate(triangles), (-18.5, 0, -2.5), color="#e3a56b")


def _boulders(world: World) -> None:
    world.add_shape(OBB.from_euler((-7, 0.7, 3.5), (2, 1, 1.5), (12, 30, 22)), color="#a585e0")
    world.fill((4, 0, 1), (5, 0, 2), "honey_block")
    world.set_block((7, 0, 1), "cobweb")


def _machines(world: World) -> None:
    """Either side of the steps from the start: a pad for the turntable, and a conveyor that runs away from the path."""
    x, _, z = map(math.floor, TURNTABLE)
    world.fill((x - 3, -1, z - 3), (x + 3, -1, z + 3), "smooth_stone")
    x, _, z = CONVEYOR
    world.fill((x - 5, -1, z - 2), (x + 4, -1, z + 1), "smooth_stone")
    belt = BlockType("conveyor", color="#6f7888", surface_velocity=(0.1, 0, 0))
    world.add_box(AABB((-4, 0, -1), (4, 0.25, 1)), CONVEYOR, material=belt)
    for side in -1.1, 1.1:
        world.add_box(AABB((-4, 0, side - 0.1), (4, 0.35, side + 0.1)), CONVEYOR, color="#f0bf45")


def _railway(world: World) -> None:
    """A loop round the rink and the pen. Powered rails lift a cart over its hump, from either side."""
    hump = {(x, RAILWAY[3]): y for x, y in enumerate((0, 0, 0, 1, 2, 2, 1, 0, 0, 0), 5)}
    for x, z in _border(*RAILWAY):
        y = hump.get((x, z), 0)
        if y:
            world.fill((x, 0, z), (x, y - 1, z), "stone_bricks")
        is_powered = ((x, z) in hump and y < 2) or (x, y, z) == STATION
        place_block(world, (x, y, z), "powered_rail[powered=true]" if is_powered else "rail")


def _border(x0: int, z0: int, x1: int, z1: int) -> list[tuple[int, int]]:
    return [(x, z) for x in range(x0, x1 + 1) for z in range(z0, z1 + 1) if x in (x0, x1) or z in (z0, z1)]


def _fence(world: World, y: int, posts: list[tuple[int, int]], block: str) -> None:
    for x, z in posts:
        place_block(world, (x, y, z), block)
