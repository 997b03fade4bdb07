"""Shapes that depend on neighbours. Before 1.13 the game worked them out as it ran, so files do not hold them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support.checks import Flags, Integers
from voxelcollide.world._blocks.joining import (
    CHORUS_STEMS,
    DOWN,
    SIDES,
    STAIR_SHAPES,
    STEPS,
    UP,
    Family,
    as_neighbor,
    family_of,
    has_post,
    joins,
    stair_shapes,
)
from voxelcollide.world._blocks.minecraft import minecraft_block
from voxelcollide.world._blocks.states import BlockState, state_or_name
from voxelcollide.world._formats.draft import Draft
from voxelcollide.world._formats.minecraft.states import States
from voxelcollide.world._formats.problems import check_limit
from voxelcollide.world._storage.cells import Cells, CellTuple
from voxelcollide.world._storage.palette import MAX_BLOCK_TYPES

_STEPS = np.array(STEPS)[:, [1, 2, 0]]  # as (y, z, x)
_BOOLEANS = ("false", "true")
_RENAMED_NON_CUBES = ("grass", "grass_path", "sign", "wall_sign")  # the table knows these by newer names
_CHESTS = ("chest", "trapped_chest")
_TALL_PLANTS = ("sunflower", "lilac", "tall_grass", "large_fern", "rose_bush", "peony")
_PIECE = 1 << 20


def depends_on_neighbors(state: BlockState) -> bool:
    return _rule_of(state.name) is not None


def _rule_of(name: str) -> tuple[_Rule, Family] | None:
    family = family_of(name)
    if name in _CHESTS or name in _TALL_PLANTS:
        return _pair_chests if name in _CHESTS else _complete_plants, family
    if family in (Family.NONE, Family.GATE):
        return None
    return {Family.STAIRS: _turn_stairs, Family.DOOR: _complete_doors}.get(family, _join_sides), family


def resolve_shapes_in(draft: Draft, states: States, origins: Iterable[CellTuple]) -> None:
    """`resolve_shapes` for cubes of 16 x 16 x 16 cells that are in the draft, each with the cells around it."""
    for origin in origins:
        low = np.subtract(origin, 1)
        found, names = draft.read(low, 18)
        palette = [state_or_name(name) for name in names]
        ids = np.ascontiguousarray(found.transpose(1, 2, 0))
        resolve_shapes(ids, palette)
        inner = ids.transpose(2, 0, 1)[1:-1, 1:-1, 1:-1]
        changed = np.where(inner >= len(names), inner, 0)  # new states come after the old; air replaces nothing
        if changed.any():
            draft.write(origin, changed, len(palette), states.lookup(palette))


def resolve_shapes(ids: Cells, palette: list[BlockState]) -> None:
    """Join fences, panes and walls, turn stair corners, pair chests, and complete doors and tall plants.

    Both arguments are changed. The array is indexed [y, z, x], and the palette starts with air.
    """
    rules = [_rule_of(state.name) for state in palette]
    dependent = np.array([rule is not None for rule in rules])
    if not dependent.any():
        return
    grid = _LegacyCells(ids, palette)
    entries = {rule: np.array([each == rule for each in rules]) for rule in dict.fromkeys(rules) if rule}
    for start in range(0, ids.size, _PIECE):
        cells = start + np.flatnonzero(dependent[grid.before.reshape(-1)[start : start + _PIECE]])
        own = grid.before.reshape(-1)[cells]
        for (rule, family), is_under_rule in entries.items():
            chosen = cells[is_under_rule[own]]
            if len(chosen):
                rule(grid, chosen, family)


class _LegacyCells:
    """Cells from before 1.13 as they were read, with what the rules need to know about each palette entry."""

    def __init__(self, ids: Cells, palette: list[BlockState]) -> None:
        self.before = ids.copy()
        self._after = ids.reshape(-1)
        self._palette = palette
        self._states = list(palette)
        self._variants = dict[tuple[Any, ...], int]()
        self.neighbors = [as_neighbor(state, is_full_cube=_is_full_cube(state)) for state in palette]
        self.family = np.array([neighbor.family for neighbor in self.neighbors])
        self.facing = np.array([neighbor.facing for neighbor in self.neighbors])
        self.is_upper = self.column(lambda _, p: p.get("half") in ("top", "upper"))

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

    def assign(
        self, cells: Integers, properties: dict[str, tuple[NDArray[Any], tuple[str, ...]]], like: Cells | None = None
    ) -> None:
        """Give the cells properties, each as an index into a tuple of values. The rest is their own, or `like`'s."""
        bases = self.own(cells) if like is None else like
        sizes = [len(self._states), *(len(values) for _, values in properties.values())]
        codes = np.ravel_multi_index([bases, *(chosen for chosen, _ in properties.values())], sizes)
        distinct, inverse = np.unique(codes, return_inverse=True)
        indices = []
        for key in map(tuple, np.transpose(np.unravel_index(distinct, sizes)).tolist()):
            if key not in self._variants:
                check_limit(len(self._palette) + 1, MAX_BLOCK_TYPES, "block types")
                name, old = self._states[key[0]]
                new = {each: values[i] for (each, (_, values)), i in zip(properties.items(), key[1:], strict=True)}
                self._variants[key] = len(self._palette)
                self._palette.append(BlockState(name, old | new))
            indices.append(self._variants[key])
        self._after[cells] = np.array(indices)[inverse]


_Rule: TypeAlias = Callable[[_LegacyCells, Integers, Family], None]


def _is_full_cube(state: BlockState) -> bool:
    """Unknown blocks count, since they become cubes."""
    if state.name.endswith("_slab"):
        return state.properties.get("type") == "double"
    if state.name in _RENAMED_NON_CUBES:
        return False
    block = None if "[" in state.name else minecraft_block(state.name)
    return block is None or block.is_full_cube


def _join_sides(grid: _LegacyCells, cells: Integers, family: Family) -> None:
    joined: dict[str, Flags] = {}
    for side, name in enumerate(SIDES):
        by_palette_entry = np.array([joins(family, side, neighbor) for neighbor in grid.neighbors])
        joined[name] = by_palette_entry[grid.beside(cells, side)]
    if family == Family.WALL:
        is_covered = grid.column(lambda name, _: name != "air")[grid.beside(cells, UP)]
        joined["up"] = has_post(list(joined.values()), is_covered)
    elif family == Family.CHORUS_PLANT:
        stems = grid.column(lambda name, _: name in CHORUS_STEMS)
        joined |= {"up": stems[grid.beside(cells, UP)], "down": stems[grid.beside(cells, DOWN)]}
    grid.assign(cells, {name: (flags, _BOOLEANS) for name, flags in joined.items()})


def _turn_stairs(grid: _LegacyCells, cells: Integers, family: Family) -> None:
    facing = grid.facing[grid.own(cells)]
    is_upper = grid.is_upper[grid.own(cells)]

    def stairs_beside(side: Integers) -> tuple[Flags, Integers]:
        other = grid.beside(cells, side)
        return (grid.family == family)[other] & (grid.is_upper[other] == is_upper), grid.facing[other]

    grid.assign(cells, {"shape": (stair_shapes(facing, stairs_beside), STAIR_SHAPES)})


def _complete_doors(grid: _LegacyCells, cells: Integers, family: Family) -> None:
    """The lower half holds the facing and whether it is open, and the upper half holds the hinge."""
    own = grid.own(cells)
    is_upper = grid.is_upper[own]
    other = grid.beside(cells, np.where(is_upper, DOWN, UP))
    other = np.where((grid.family == family)[other] & (grid.is_upper[other] != is_upper), other, own)
    lower, upper = np.where(is_upper, other, own), np.where(is_upper, own, other)
    is_open = grid.column(lambda _, p: p.get("open") == "true")[lower]
    on_right = grid.column(lambda _, p: p.get("hinge") == "right")[upper]
    sides = {
        "facing": (grid.facing[lower], SIDES),
        "open": (is_open, _BOOLEANS),
        "hinge": (on_right, ("left", "right")),
    }
    grid.assign(cells, sides)


def _pair_chests(grid: _LegacyCells, cells: Integers, family: Family) -> None:
    """The left half has the other clockwise from the way that both face."""
    own, kinds = grid.own(cells), grid.column(lambda name, _: _CHESTS.index(name) if name in _CHESTS else -1)
    facing = grid.facing[own]
    others = [grid.beside(cells, (facing + turn) % 4) for turn in (1, 3)]
    is_left, is_right = ((kinds[other] == kinds[own]) & (grid.facing[other] == facing) for other in others)
    grid.assign(cells, {"type": ((is_left + 2 * is_right) % 3, ("single", "left", "right"))})


def _complete_plants(grid: _LegacyCells, cells: Integers, family: Family) -> None:
    """Only the lower half holds the kind."""
    is_lower = grid.column(lambda name, _: name in _TALL_PLANTS) & ~grid.is_upper
    below = grid.beside(cells, DOWN)
    is_top = grid.is_upper[grid.own(cells)] & is_lower[below]
    if is_top.any():
        grid.assign(cells[is_top], {"half": (np.zeros(is_top.sum(), np.int64), ("upper",))}, like=below[is_top])
