"""Shapes that depend on neighbours. Before 1.13 the game worked them out as it ran, so files do not hold them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support.checks import Flags, Integers
from voxelcollide.world._blocks.minecraft import minecraft_block
from voxelcollide.world._formats.minecraft.states import State
from voxelcollide.world._formats.problems import check_limit
from voxelcollide.world._storage.chunks import Cells
from voxelcollide.world._storage.palette import MAX_BLOCK_TYPES

_SIDES = ("north", "east", "south", "west")  # clockwise, so that side ^ 2 is the opposite one
_UP, _DOWN = 4, 5
_STEPS = np.array([(0, -1, 0), (0, 0, 1), (0, 1, 0), (0, 0, -1), (1, 0, 0), (-1, 0, 0)])  # as (y, z, x)
_STAIR_SHAPES = ("straight", "outer_left", "outer_right", "inner_left", "inner_right")
_BOOLEANS = ("false", "true")
_FAMILIES = ("nether_brick_fence", "_fence", "_fence_gate", "stone_wall", "_pane", "_stairs", "_door", "chorus_plant")
_SHUNNED = ("_leaves", "barrier", "pumpkin", "jack_o_lantern", "melon", "shulker_box")  # cubes that nothing joins
_PIECE = 1 << 20


def connect(ids: Cells, palette: list[State]) -> None:
    """Join fences, panes and walls, turn stair corners and complete doors, in an array indexed [y, z, x].

    Both arguments are changed. The palette starts with air.
    """
    grid = _Grid(ids, palette)
    dependent = (grid.family != "") & (grid.family != "_fence_gate")
    if not dependent.any():
        return
    for start in range(0, ids.size, _PIECE):
        cells = start + np.flatnonzero(dependent[grid.before.reshape(-1)[start : start + _PIECE]])
        own = grid.before.reshape(-1)[cells]
        for family in sorted(set(grid.family[dependent].tolist())):
            chosen = cells[(grid.family == family)[own]]
            if len(chosen):
                rule = {"_stairs": _turn_stairs, "_door": _complete_doors}.get(family, _join_sides)
                rule(grid, chosen, family)


class _Grid:
    """The cells as they were read, with what the rules need to know about each palette entry."""

    def __init__(self, ids: Cells, palette: list[State]) -> None:
        self.before, self._after, self._palette = ids.copy(), ids.reshape(-1), palette
        self._states, self._variants = list(palette), dict[tuple[Any, ...], int]()
        self.family = self.column(lambda name, _: _family(name))
        self.facing = self.column(lambda _, p: _SIDES.index(p["facing"]) if p.get("facing") in _SIDES else 0)
        self.is_upper = self.column(lambda _, p: p.get("half") in ("top", "upper"))
        self.is_sturdy = self.column(_is_sturdy)

    def column(self, fact: Callable[[str, dict[str, str]], Any]) -> NDArray[Any]:
        return np.array([fact(*state) for state in self._states])

    def own(self, cells: Integers) -> Cells:
        return self.before.reshape(-1)[cells]

    def beside(self, cells: Integers, side: int | Integers) -> Cells:
        """The palette index of each cell's neighbour; air beyond the edge."""
        places = np.stack(np.unravel_index(cells, self.before.shape), axis=1) + _STEPS[side]
        inside = ((places >= 0) & (places < self.before.shape)).all(axis=1)
        found: Cells = self.before[tuple((places * inside[:, None]).T)] * inside
        return found

    def assign(self, cells: Integers, properties: dict[str, tuple[NDArray[Any], tuple[str, ...]]]) -> None:
        """Give the cells properties, each as an index into a tuple of values."""
        sizes = [len(self._states), *(len(values) for _, values in properties.values())]
        codes = np.ravel_multi_index([self.own(cells), *(chosen for chosen, _ in properties.values())], sizes)
        distinct, inverse = np.unique(codes, return_inverse=True)
        indices = []
        for key in map(tuple, np.transpose(np.unravel_index(distinct, sizes)).tolist()):
            if key not in self._variants:
                check_limit(len(self._palette) + 1, MAX_BLOCK_TYPES, "block types")
                name, old = self._states[key[0]]
                new = {each: values[i] for (each, (_, values)), i in zip(properties.items(), key[1:], strict=True)}
                self._variants[key] = len(self._palette)
                self._palette.append((name, old | new))
            indices.append(self._variants[key])
        self._after[cells] = np.array(indices)[inverse]


def _family(name: str) -> str:
    name = "" if ":" in name else name.replace("iron_bars", "iron_pane")
    return next((family for family in _FAMILIES if name.endswith(family)), "")


def _is_sturdy(name: str, properties: dict[str, str]) -> bool:
    """Whether fences, panes and walls join it on every side. Unknown blocks become cubes, so they do."""
    if name.endswith("_slab"):
        return properties.get("type") == "double"
    if name in ("grass", "grass_path", "sign", "wall_sign") or name.endswith(_SHUNNED):
        return False
    block = None if "[" in name else minecraft_block(name)
    return block is None or block.is_full_cube or name == "soul_sand"


def _join_sides(grid: _Grid, cells: Integers, family: str) -> None:
    joined: dict[str, Flags] = {}
    for side, name in enumerate(_SIDES):
        joins = grid.family == family
        if family != "chorus_plant":
            joins |= grid.is_sturdy | ((grid.family == "_stairs") & (grid.facing == side ^ 2))
        if family not in ("_pane", "chorus_plant"):
            joins |= (grid.family == "_fence_gate") & (grid.facing % 2 != side % 2)
        joined[name] = joins[grid.beside(cells, side)]
    if family == "stone_wall":
        north, east, south, west = joined.values()
        is_straight = (north == south) & (east == west) & (north != east)
        joined["up"] = ~is_straight | grid.column(lambda name, _: name != "air")[grid.beside(cells, _UP)]
    elif family == "chorus_plant":
        stems = grid.column(lambda name, _: name in ("chorus_plant", "chorus_flower", "end_stone"))
        joined |= {"up": stems[grid.beside(cells, _UP)], "down": stems[grid.beside(cells, _DOWN)]}
    grid.assign(cells, {name: (flags, _BOOLEANS) for name, flags in joined.items()})


def _turn_stairs(grid: _Grid, cells: Integers, family: str) -> None:
    """Stairs that meet others at a right angle turn, unless that would break a straight run."""
    facing, is_upper = grid.facing[grid.own(cells)], grid.is_upper[grid.own(cells)]

    def stairs_beside(side: Integers) -> tuple[Flags, Integers]:
        other = grid.beside(cells, side)
        return (grid.family == family)[other] & (grid.is_upper[other] == is_upper), grid.facing[other]

    shape = np.zeros(len(cells), np.int64)
    for left_shape, towards, flip in (3, facing ^ 2, 0), (1, facing, 2):  # an outer corner wins, so it comes last
        meets, turn = stairs_beside(towards)
        has_mate, mate_facing = stairs_beside(turn ^ flip)
        turns = meets & (turn % 2 != facing % 2) & ~(has_mate & (mate_facing == facing))
        shape[turns] = (left_shape + (turn != (facing - 1) % 4))[turns]
    grid.assign(cells, {"shape": (shape, _STAIR_SHAPES)})


def _complete_doors(grid: _Grid, cells: Integers, family: str) -> None:
    """The lower half holds the facing and whether it is open, and the upper half holds the hinge."""
    own = grid.own(cells)
    is_upper = grid.is_upper[own]
    other = grid.beside(cells, np.where(is_upper, _DOWN, _UP))
    other = np.where((grid.family == family)[other] & (grid.is_upper[other] != is_upper), other, own)
    lower, upper = np.where(is_upper, other, own), np.where(is_upper, own, other)
    is_open = grid.column(lambda _, p: p.get("open") == "true")[lower]
    on_right = grid.column(lambda _, p: p.get("hinge") == "right")[upper]
    sides = {
        "facing": (grid.facing[lower], _SIDES),
        "open": (is_open, _BOOLEANS),
        "hinge": (on_right, ("left", "right")),
    }
    grid.assign(cells, sides)
