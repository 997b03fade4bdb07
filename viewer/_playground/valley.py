"""The landscape: a flat meadow at y = 0, ringed by wooded hills."""

from __future__ import annotations

import random

import numpy as np

from voxelcollide.viewer._render.arrays import Array
from voxelcollide.world import World

RADIUS, MEADOW = 72, 27
_BOTTOM, _TOP = -6, 34
_GROUND = ["air", "stone", "dirt", "grass_block", "snow_block"]
_FLOWERS = ("poppy", "dandelion", "cornflower", "oxeye_daisy", "allium")


def raise_hills(world: World) -> Array:
    """Lay the ground, and return its height at [x + RADIUS, z + RADIUS]."""
    x, z = np.indices((2 * RADIUS, 2 * RADIUS)) - RADIUS
    distance, bearing = (x**4.0 + z**4.0) ** 0.25, np.arctan2(x, z)
    rise = np.clip((distance - MEADOW) / 40, 0, 1)
    ridge = 11 + 4 * np.cos(bearing + 0.3) + 6 * np.sin(5 * bearing + 2.6) + 2.5 * np.sin(11 * bearing)
    lumps = 2.2 * np.sin(x / 5.3 + np.cos(z / 7.1) * 1.7) * np.cos(z / 6.1 + 0.5) + 0.7 * np.sin(x / 2.3 + z / 3.1)
    heights: Array = np.rint(rise * rise * (3 - 2 * rise) * ridge + np.minimum(rise * 3, 1) * (lumps + 1))
    heights = heights.astype(np.int64).clip(0, _TOP)
    y, surface, rockiness = np.arange(_BOTTOM, _TOP)[None, :, None], heights[:, None], (heights + lumps)[:, None]
    is_top = y == surface - 1
    layers = [y >= surface, is_top & (rockiness > 21.5), (y < surface - 3) | (rockiness > 18), is_top]
    world.set_blocks((-RADIUS, _BOTTOM, -RADIUS), np.select(layers, [0, 4, 1, 3], 2), _GROUND)
    return heights


def plant_woods(world: World, heights: Array, chance: random.Random) -> None:
    """One tree at most in each square of a grid, so that crowns seldom merge."""
    for i in range(4, 2 * RADIUS - 8, 7):
        for k in range(4, 2 * RADIUS - 8, 7):
            x, z = i + chance.randrange(4) - RADIUS, k + chance.randrange(4) - RADIUS
            y = int(heights[x + RADIUS, z + RADIUS])
            if (
                max(abs(x), abs(z)) > MEADOW
                and chance.random() < 0.62
                and world.get_block((x, y - 1, z)) == "grass_block"
            ):
                kind = "spruce" if y > 7 else chance.choice(["oak", "oak", "oak", "birch", "birch", "cherry"])
                plant_tree(world, (x, y, z), kind, chance)


def plant_tree(world: World, foot: tuple[int, int, int], kind: str, chance: random.Random) -> None:
    radii = (2.3, 1.2, 2.1, 1.1, 1.1, 0.1) if kind == "spruce" else (2.3, 2.9, 2.3, 1.2)
    bare = chance.randrange(2, 4) + (kind != "spruce")
    spread = np.hypot(*(np.indices((5, 5)) - 2))
    tree = np.zeros((5, bare + len(radii), 5), np.uint8)
    for layer, radius in enumerate(radii, bare):
        tree[:, layer] = spread <= radius - 0.2 * chance.random() * (radius > 2.5)
    tree[2, :-2, 2] = 2
    x, y, z = foot
    wood = "spruce" if kind == "cherry" else kind
    world.set_blocks((x - 2, y, z - 2), tree, ["air", f"{kind}_leaves", f"{wood}_log"], skip_air=True)


def sow_flowers(world: World, heights: Array, chance: random.Random) -> None:
    """On whatever grass is still under open sky."""
    for _ in range(2600):
        x, z = (int(chance.triangular(-RADIUS, RADIUS - 1)) for _ in range(2))
        y = int(heights[x + RADIUS, z + RADIUS])
        is_free = world.get_block((x, y - 1, z)) == "grass_block" and world.get_block((x, y, z)) == "air"
        if is_free and world.raycast((x + 0.5, y + 0.01, z + 0.5), (0, 1, 0), 12) is None:
            world.set_block((x, y, z), chance.choice(_FLOWERS) if chance.random() < 0.15 else "short_grass")
