"""Who moves a walker: its keys, a way that it follows, or its view. Boats and carts take keys too."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from voxelcollide._support import checks
from voxelcollide.kernels.character.fields import Keys
from voxelcollide.kernels.core.vector import ZERO
from voxelcollide.kernels.entities.fields import ARRIVED, ASLEEP, DRIVEN, FOLLOWING, NONE, OF_FOLLOWER, SPRINTS, Crowd
from voxelcollide.kernels.navigation.guide import share_goal
from voxelcollide.kernels.runtime import Table, dtype_of, helper, inline, scratch
from voxelcollide.world._character.input import Input, keys_of
from voxelcollide.world._entities.choices import choices
from voxelcollide.world._entities.columns import words
from voxelcollide.world._entities.components import Numbers, Switches
from voxelcollide.world._navigation.guides import Way, check_travel, own_guide

_NO_KEYS, _NO_NUMBERS, _NO_FLAGS = Table(Keys), Table(float), Table(bool)


class NewKeys(NamedTuple):
    """Each table has a row for each entity, or is empty. A single key overrides that of `whole`."""

    whole: Table[Keys]
    forward: Table[float]
    left: Table[float]
    yaw: Table[float]
    jump: Table[bool]
    sprint: Table[bool]
    sneak: Table[bool]
    pitch: Table[float]
    use_item: Table[bool]


@inline
def inputs(given: Input | Iterable[Input] | None, count: int) -> Table[Keys]:
    if given is None:
        return _NO_KEYS
    if not isinstance(given, Input):
        return _listed_inputs(given, count)
    whole, keys = scratch(Keys, count), keys_of(given)
    for index in range(count):
        whole[index] = keys
    return whole


def _listed_inputs(given: Iterable[Input], count: int) -> Table[Keys]:
    chosen = choices(given, Input, "input", count)
    keys = np.zeros(len(chosen.values), dtype_of(Keys))
    keys[:] = [keys_of(each) for each in chosen.values]
    return Table(Keys, words(keys)[chosen.numbers].view(keys.dtype))


@inline
def numbers(given: Numbers | None, name: str, count: int, low: float, high: float) -> Table[float]:
    return _NO_NUMBERS if given is None else checks.number_table(given, name, count, low, high)


@inline
def flags(given: Switches | None, name: str, count: int) -> Table[bool]:
    return _NO_FLAGS if given is None else checks.flag_table(given, name, count)


@inline
def set_inputs(crowd: Crowd, rows: Table[int], new: NewKeys) -> None:
    for index in range(len(rows)):
        row = rows[index]
        set_followed(crowd, row, NONE, False)
        crowd.flags[row] &= ~ASLEEP
        old = new.whole[index] if len(new.whole) > 0 else crowd.keys[row]
        crowd.keys[row] = Keys(
            forward=new.forward[index] if len(new.forward) > 0 else old.forward,
            left=new.left[index] if len(new.left) > 0 else old.left,
            yaw=new.yaw[index] if len(new.yaw) > 0 else old.yaw,
            jump=new.jump[index] if len(new.jump) > 0 else old.jump,
            sprint=new.sprint[index] if len(new.sprint) > 0 else old.sprint,
            sneak=new.sneak[index] if len(new.sneak) > 0 else old.sneak,
            pitch=new.pitch[index] if len(new.pitch) > 0 else old.pitch,
            use_item=new.use_item[index] if len(new.use_item) > 0 else old.use_item,
        )


@inline
def check_followers(crowd: Crowd, rows: Table[int], way: object, storage: object, sprints: bool) -> None:
    if way is None:
        if sprints:
            raise _sprint_without_way()
        return
    if not isinstance(way, Way):
        raise _no_way(way)
    guide = own_guide(checks.instance(way, Way, "way"), storage)
    for row in rows:
        check_travel(guide, crowd.walkers[row])


def _no_way(way: object) -> TypeError:
    return TypeError(f"way must be a Path, a FlowField or None, not {way!r}")


def _sprint_without_way() -> ValueError:
    return ValueError("sprint has no effect without a way: use set_inputs(ids, sprint=True)")


@helper
def set_followed(crowd: Crowd, row: int, guide: int, sprints: bool) -> None:
    """Have `step` tick a walker, by a guide or by NONE. One that stops following lets go of all keys but its yaw."""
    if guide == NONE and crowd.flags[row] & FOLLOWING:
        crowd.keys[row] = Keys(0.0, 0.0, crowd.keys[row].yaw, False, False, False, 0.0, False)
    # One that gets a new way goes on waiting while its reason holds, so a crowd does not stir at each new field.
    lost = OF_FOLLOWER if guide == NONE else SPRINTS
    if guide != NONE and crowd.flags[row] & ARRIVED and crowd.followed[row] != guide:
        lost |= ARRIVED * (not share_goal(crowd.guides[crowd.followed[row]], crowd.guides[guide], crowd.positions[row]))
    flags = crowd.flags[row] & ~lost
    crowd.flags[row], crowd.followed[row] = flags | FOLLOWING * (guide != NONE) | SPRINTS * sprints, guide
    if flags & DRIVEN:
        crowd.flags[row] &= ~DRIVEN
        crowd.walkers[row].carried, crowd.walkers[row].carry_ticks = ZERO, 0
