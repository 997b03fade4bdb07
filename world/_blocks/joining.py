"""How fences, panes, walls and stairs join their neighbours, by the rules of Minecraft 1.12.

The rules are functions of block states alone. The legacy reader applies them to whole arrays, and `fill` and
`place_block` to one cell and its neighbours at a time.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple, TypeVar

import numpy as np

from voxelcollide._support.checks import Flags, Integers
from voxelcollide.world._blocks.states import BlockState, base_name

# Clockwise from above, so `side ^ 2` is the opposite of a side, and `side % 2` tells its axis.
SIDES = ("north", "east", "south", "west")
UP, DOWN = 4, 5
STEPS = ((0, 0, -1), (1, 0, 0), (0, 0, 1), (-1, 0, 0), (0, 1, 0), (0, -1, 0))  # to a neighbouring cell
STAIR_SHAPES = ("straight", "outer_left", "outer_right", "inner_left", "inner_right")
CHORUS_STEMS = ("chorus_plant", "chorus_flower", "end_stone")  # what a chorus plant joins above and below

Flag = TypeVar("Flag", bool, Flags)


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


_WITH_ARMS = (Family.FENCE, Family.NETHER_FENCE, Family.PANE, Family.WALL)
_SUFFIXES = {  # the first that fits applies
    "nether_brick_fence": Family.NETHER_FENCE,
    "_fence": Family.FENCE,
    "_fence_gate": Family.GATE,
    "_wall": Family.WALL,
    "_pane": Family.PANE,
    "_bars": Family.PANE,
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


def has_arms(name: str) -> bool:
    """Whether a block type of this name, with any namespace and properties, is a fence, a pane or a wall."""
    return family_of(base_name(name).strip().rpartition(":")[2]) in _WITH_ARMS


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


def has_post(arms: Sequence[Flag], is_covered: Flag) -> Flag:
    """Whether a wall with these arms, in the order of SIDES, has its post: all do but a straight one under air."""
    north, east, south, west = arms
    is_needed: Flag = (north != south) | (east != west) | (north == east) | is_covered
    return is_needed


def stair_shapes(facing: Integers, stairs_beside: Callable[[Integers], tuple[Flags, Integers]]) -> Integers:
    """Indices into STAIR_SHAPES. Stairs that meet others at a right angle turn, unless that would break a straight run.

    Given a side for each of the stairs, `stairs_beside` tells whether stairs of the same half are there, and how they
    face.
    """
    shape = np.zeros(len(facing), np.int64)
    for left_shape, towards, flip in (3, facing ^ 2, 0), (1, facing, 2):  # an outer corner wins, so it comes last
        meets, turn = stairs_beside(towards)
        has_mate, mate_facing = stairs_beside(turn ^ flip)
        turns = meets & (turn % 2 != facing % 2) & ~(has_mate & (mate_facing == facing))
        shape[turns] = (left_shape + (turn != (facing - 1) % 4))[turns]
    return shape
