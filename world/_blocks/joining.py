"""Which neighbours a fence, a pane or a wall joins, by the rules of Minecraft 1.12.

The rules are functions of block states alone. The legacy reader tabulates them over a palette, and the viewer applies
them to one cell at a time.
"""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from voxelcollide.world._blocks.states import BlockState

# Clockwise from above, so `side ^ 2` is the opposite of a side, and `side % 2` tells its axis.
SIDES = ("north", "east", "south", "west")
SIDE_STEPS = ((0, 0, -1), (1, 0, 0), (0, 0, 1), (-1, 0, 0))  # to the neighbouring cell, as (x, y, z)


class Family(Enum):
    """Blocks whose shapes respond to their neighbours by one rule."""

    NONE = auto()
    DOOR = auto()
    FENCE = auto()
    GATE = auto()
    PANE = auto()
    STAIRS = auto()
    CHORUS_PLANT = auto()
    NETHER_FENCE = auto()
    WALL = auto()


class Neighbor(NamedTuple):
    """What the rules need to know about the block on one side."""

    family: Family
    facing: int  # an index into SIDES
    is_sturdy: bool  # fences, panes and walls join it on every side


_SUFFIXES = {  # the first that fits applies
    "nether_brick_fence": Family.NETHER_FENCE,
    "_fence": Family.FENCE,
    "_fence_gate": Family.GATE,
    "stone_wall": Family.WALL,
    "_pane": Family.PANE,
    "iron_bars": Family.PANE,
    "_stairs": Family.STAIRS,
    "_door": Family.DOOR,
    "chorus_plant": Family.CHORUS_PLANT,
}
_CUBES_NEVER_JOINED = ("_leaves", "barrier", "pumpkin", "jack_o_lantern", "melon", "shulker_box")


def family_of(name: str) -> Family:
    """From a name without properties. A block with a namespace is a mod's, and has no family."""
    if ":" in name:
        return Family.NONE
    return next((family for suffix, family in _SUFFIXES.items() if name.endswith(suffix)), Family.NONE)


def as_neighbor(state: BlockState, *, is_full_cube: bool) -> Neighbor:
    facing = state.properties.get("facing", "")
    is_sturdy = (is_full_cube or state.name == "soul_sand") and not state.name.endswith(_CUBES_NEVER_JOINED)
    return Neighbor(family_of(state.name), SIDES.index(facing) if facing in SIDES else 0, is_sturdy)


def joins(family: Family, side: int, neighbor: Neighbor) -> bool:
    """Whether a fence, pane, wall or chorus plant has an arm toward the neighbour on `side`."""
    if neighbor.family == family:
        return True
    if family == Family.CHORUS_PLANT:
        return False
    if neighbor.is_sturdy:
        return True
    if neighbor.family == Family.STAIRS:
        return neighbor.facing == side ^ 2  # their back is a full face
    return neighbor.family == Family.GATE and family != Family.PANE and neighbor.facing % 2 != side % 2


def with_arms(state: BlockState, neighbors: Mapping[int, Neighbor]) -> BlockState:
    """A fence or a pane with its arms fitted to the neighbours on some sides. Its other properties are kept."""
    family = family_of(state.name)
    arms = {SIDES[side]: str(joins(family, side, neighbor)).lower() for side, neighbor in neighbors.items()}
    return BlockState(state.name, state.properties | arms)


def has_arms(name: str) -> bool:
    """Whether `with_arms` applies to a block. A wall's arms have heights, so it does not apply to walls."""
    return family_of(name) in (Family.FENCE, Family.NETHER_FENCE, Family.PANE)
