"""What a world holds, and what it should hold once its blocks have joined their neighbours."""

import re

import numpy as np

from voxelcollide.world import World
from voxelcollide.world._blocks.states import parse_state
from voxelcollide.world._formats.minecraft.legacy_shapes import resolve_shapes


def blocks_of(world):
    return {cell: world.get_block(cell) for cell in map(tuple, world.occupied_cells().tolist())}


def joined_at_once(ids, names):
    """The name in each cell, as the reader of legacy files joins them: in one pass, and from bare states."""
    states = [parse_state(name) for name in names]
    bare = [s._replace(properties={k: v for k, v in s.properties.items() if k in ("facing", "half")}) for s in states]
    joined = np.ascontiguousarray(ids.transpose(1, 2, 0))
    resolve_shapes(joined, bare)
    world = World()
    return np.take([world.block_type(_modern(state)).name for state in bare], joined.transpose(2, 0, 1)).tolist()


def _modern(state):
    """The sides of a wall were true or false."""
    if not state.name.endswith("_wall"):
        return str(state)
    return re.sub("(?<=th=|st=)(true|false)", lambda side: "low" if side[0] == "true" else "none", str(state))
