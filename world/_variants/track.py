"""How a new rail joins the track around it. The rules read `BlockType.rail`, so they hold for a user's rails too."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from voxelcollide.world._blocks.joining import SIDES, STEPS
from voxelcollide.world._storage.cells import CellTuple
from voxelcollide.world._variants.variant import Variant, remembered

BlockAt: TypeAlias = Callable[[CellTuple], Variant]


class _RailEnd(NamedTuple):
    side: int
    height: int  # above the floor of its cell: 1 at the top of a slope


# Of shapes that serve equally well, the first is taken. As in the game, a junction turns south and east.
_CURVES = ("south_east", "south_west", "north_east", "north_west")
_SHAPES = ("north_south", "east_west", *(f"ascending_{side}" for side in ("south", "west", "north", "east")), *_CURVES)


def along(rail: Variant, side: int) -> Variant:
    """The rail, level and leading to this side, if it has such a state."""
    return _states_of(rail).get(_SHAPES[side % 2], rail)


def laid(cell: CellTuple, rail: Variant, block_at: BlockAt) -> dict[CellTuple, Variant]:
    """The rail in the shape that joins most neighbours, and then those neighbours, turned to meet it."""
    offers = dict(filter(None, (_offer(cell, side, block_at) for side in range(len(SIDES)))))

    def merit(shape: str) -> tuple[int, bool]:
        count = len(_ends_of(shape) & offers.keys())
        return count, count == 2 and shape in _CURVES

    states = _states_of(rail)
    best = max(states, key=merit)
    return {cell: states[best]} | dict(offer for end, offer in offers.items() if end in _ends_of(best))


def _offer(cell: CellTuple, side: int, block_at: BlockAt) -> tuple[_RailEnd, tuple[CellTuple, Variant]] | None:
    """The end by which a rail in `cell` would meet a neighbour on this side, and that neighbour, turned to meet it.

    None if there is no rail there, or if it would have to let go of another to turn.
    """
    for rise in 0, 1, -1:
        there = _across(cell, side, rise)
        if shape := (other := block_at(there)).type.rail:
            needed = {end for end in _ends_of(shape) if _is_met(there, end, block_at, ignored=cell)}
            needed.add(_RailEnd(side ^ 2, max(-rise, 0)))
            for each, state in _states_of(other).items():
                if needed <= _ends_of(each):
                    return _RailEnd(side, max(rise, 0)), (there, state)
    return None


def _is_met(cell: CellTuple, end: _RailEnd, block_at: BlockAt, ignored: CellTuple) -> bool:
    for height in 0, 1:
        there = _across(cell, end.side, end.height - height)
        shape = None if there == ignored else block_at(there).type.rail
        if shape and _RailEnd(end.side ^ 2, height) in _ends_of(shape):
            return True
    return False


def _across(cell: CellTuple, side: int, rise: int) -> CellTuple:
    x, _, z = STEPS[side]
    return cell[0] + x, cell[1] + rise, cell[2] + z


@remembered
def _ends_of(shape: str) -> frozenset[_RailEnd]:
    first, second = shape.split("_")
    side = SIDES.index(second)
    if first == "ascending":
        return frozenset([_RailEnd(side, 1), _RailEnd(side ^ 2, 0)])
    return frozenset([_RailEnd(SIDES.index(first), 0), _RailEnd(side, 0)])


@remembered
def _states_of(rail: Variant) -> dict[str, Variant]:
    """The states of a rail, by their shapes. Its own comes first, so that it turns only for a reason."""
    states: dict[str, Variant] = {}
    for state in rail, *(rail.replace(shape=shape) for shape in _SHAPES):
        if state.type.rail:
            states.setdefault(state.type.rail, state)
    return {shape: states[shape] for shape in (rail.type.rail, *_SHAPES) if shape in states}
