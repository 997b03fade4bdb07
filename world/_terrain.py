"""Generated terrain, for trying things out."""

from __future__ import annotations

import random

import numpy as np

from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers
from voxelcollide.world._world import World

_PALETTE = ["air", "stone", "dirt", "grass_block", "sand", "water"]
_AIR, _STONE, _DIRT, _GRASS, _SAND, _WATER = range(6)
_BOTTOM, _TOP = -16, 24
_OCTAVES = ((48, 9.0), (20, 3.5), (8, 1.0))  # the width and the height of hills
_MEAN_HEIGHT = 4
_CELLS_PER_TREE = 220
_CLEARING = 6  # around the spawn


def generate_terrain(seed: int = 0, *, size: int = 128, trees: bool = True, water: bool = True) -> World:
    """Rolling hills of `size` x `size` blocks around the origin, with `spawn` set. A seed always gives the same world.

    Lakes fill the hollows below y = 0, and the stone goes down to y = -16.
    """
    size = checks.integer(size, "size", 8, 4096)
    rng = random.Random(checks.integer(seed, "seed"))  # unlike numpy's, its stream is promised never to change
    heights = np.rint(sum(_noise(rng, size, width) * height for width, height in _OCTAVES)).astype(np.int64)
    heights += _MEAN_HEIGHT
    world = World()
    start = -(size // 2)
    for x in range(0, size, 64):
        world.set_blocks((start + x, _BOTTOM, start), _columns(heights[x : x + 64], water), _PALETTE)
    x, z = _dry_spot_near_middle(heights)
    world.spawn = (start + x + 0.5, heights[x, z], start + z + 0.5)
    for _ in range(size * size // _CELLS_PER_TREE if trees else 0):
        i, k, trunk = (int(low + rng.random() * span) for low, span in ((2, size - 4), (2, size - 4), (4, 3)))
        if heights[i, k] > 1 and max(abs(i - x), abs(k - z)) > _CLEARING:
            _plant_tree(world, start + i, int(heights[i, k]), start + k, trunk)
    return world


def _noise(rng: random.Random, size: int, width: int) -> Floats:
    """Value noise from -1 to 1: random heights on a coarse lattice, blended smoothly."""
    count = size // width + 2
    lattice = np.array([2 * rng.random() - 1 for _ in range(count * count)]).reshape(count, count)
    index, rest = np.divmod(np.arange(size), width)
    share = rest / width
    weight = share * share * (3 - 2 * share)
    rows = lattice[index] * (1 - weight[:, None]) + lattice[index + 1] * weight[:, None]
    blended: Floats = rows[:, index] * (1 - weight) + rows[:, index + 1] * weight
    return blended


def _columns(heights: Integers, water: bool) -> Integers:
    y = np.arange(_BOTTOM, _TOP)[None, :, None]
    surface = heights[:, None, :]
    layers = [(y >= surface) & (y < 0) & water, y >= surface, y < surface - 4, surface <= 1, y == surface - 1]
    return np.select(layers, [_WATER, _AIR, _STONE, _SAND, _GRASS], _DIRT)


def _dry_spot_near_middle(heights: Integers) -> tuple[int, int]:
    offsets = np.abs(np.arange(len(heights)) - len(heights) // 2)
    cost = offsets[:, None] + offsets + (heights <= 1) * heights.size
    return divmod(int(cost.argmin()), len(heights))


def _plant_tree(world: World, x: int, y: int, z: int, trunk: int) -> None:
    tree = np.zeros((5, trunk + 2, 5), np.uint8)
    tree[:, trunk - 1 : trunk + 1, 1:4] = tree[1:4, trunk - 1 : trunk + 1, :] = 1
    tree[1:4, trunk + 1, 2] = tree[2, trunk + 1, 1:4] = 1
    tree[2, : trunk + 1, 2] = 2
    world.set_blocks((x - 2, y, z - 2), tree, ["air", "oak_leaves", "oak_log"], skip_air=True)
