"""Creating entities and changing their components.

All is first worked out and checked aside, in a `Plan`, so that an error changes nothing.
"""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxelcollide import ConvexShape
from voxelcollide._support import checks
from voxelcollide._support.checks import Flags, Floats, Integers
from voxelcollide._support.journal import Step
from voxelcollide.kernels.character.fields import FLYING, ON_FOOT
from voxelcollide.kernels.entities.fields import (
    ALIVE,
    ANY_SORT,
    ASLEEP,
    ATTACHED,
    BY_RULE,
    DRIVEN,
    DYNAMIC,
    FROZEN,
    GIVEN_FROZEN,
    IMPLIED,
    IN_PLACE,
    KINEMATIC,
    NEW,
    NONE,
    OF_FOLLOWER,
    OF_RULES,
    POSED,
    PROJECTILE,
    SOLID,
    WALKER,
    WATCHING,
)
from voxelcollide.world._character.effects import NO_EFFECTS, Effects, words_of
from voxelcollide.world._character.profile import Profile
from voxelcollide.world._character.roster import moved_child
from voxelcollide.world._entities.baseline import baseline_of, stored, with_bit
from voxelcollide.world._entities.choices import choices
from voxelcollide.world._entities.columns import PLACES, Columns, words
from voxelcollide.world._entities.components import COMPONENTS, Components
from voxelcollide.world._entities.defaults import VARYING, VARYING_BY_SORT, default_of
from voxelcollide.world._entities.events import ending_trails, judging_paths
from voxelcollide.world._entities.ids import Ids, id_array
from voxelcollide.world._entities.kinds import BY_NUMBER, NO_KIND, kind_numbers, used_in
from voxelcollide.world._entities.placing import carrying, forget_ground, look_around
from voxelcollide.world._entities.rate import retimed, seconds_with
from voxelcollide.world._entities.solids import syncing
from voxelcollide.world._entities.table import EntityTable, tidy
from voxelcollide.world._entities.validation import check_effect, check_solids_allowed, check_together

_OBJECTS: dict[str, type] = {"collider": ConvexShape, "profile": Profile, "effects": Effects}
_ALL_IMPLIED = sum(mask for mask, _ in IMPLIED.fields.values())
_JUDGED = {"kind", "collider", "profile", "layer", "mask", "trigger"}  # what a crossing depends on


class Plan(NamedTuple):
    flags: Integers
    values: list[tuple[NDArray[Any], Any]]  # each with the part of a column that it goes into
    is_changed_in_sort: Flags

    def write(self, columns: Columns, rows: Integers | slice) -> None:
        columns.flags[rows] = self.flags
        for part, values in self.values:
            part[rows] = values


def create(table: EntityTable, positions: Floats, components: Components) -> Integers:
    count = len(positions)
    given = _checked(components, count)
    timed, has_rate = _timed(table, given)
    columns = timed.with_room(count)
    rows = slice(columns.count, columns.count + count)  # which mean nothing until the count includes them
    ids = columns.ids[rows] = np.arange(table.next_id, table.next_id + count, dtype=np.int64)
    columns.flags[rows] = ALIVE | NEW * table.polling.has_paths
    columns.physics["implied"][rows] = _ALL_IMPLIED
    plan = _planned(columns, rows, given, table.storage is not None)
    check_solids_allowed(table.storage, plan.flags)
    plan.write(columns, rows)
    tracks = columns.tracks[rows]
    columns.positions[rows] = tracks["earlier"] = tracks["latest"] = tracks["center"] = positions
    if (plan.flags & WATCHING).any():
        tracks["look"] = table.look()
    change = table.change if timed is table.columns else table.change_components  # another rate adapts the others
    change(
        partial(setattr, columns, "count", rows.stop),
        *syncing(table, rows.start + np.flatnonzero(plan.flags & SOLID)),
        columns=columns,
        has_rate=has_rate,
        next_id=table.next_id + count,
        alive=table.alive + count,
    )
    return ids


def configure(table: EntityTable, ids: Ids, components: Components) -> None:
    wanted = id_array(ids, "ids")
    given = _checked(components, len(wanted))
    columns, has_rate = _timed(table, given)
    rows = columns.rows_of(wanted)
    old, plan = columns.flags[rows], _planned(columns, rows, given, table.storage is not None)
    check_solids_allowed(table.storage, plan.flags)
    if "velocity" in given and len(children := rows[old & ATTACHED != 0]):
        raise moved_child(columns.ids[children[0]], columns.links["parent"][children[0]], "velocity")
    steps: list[Step] = []
    if len(changed := rows[plan.is_changed_in_sort]):
        steps += [partial(_forget_old_sort, table, changed), partial(setattr, table, "spare", None)]
    steps.append(partial(plan.write, columns, rows))
    if given.keys() & _JUDGED:
        steps += judging_paths(table, wanted)
    if len(changed):
        steps += ending_trails(table, table.columns.rows_of(wanted[plan.is_changed_in_sort]))
    if given.keys() & {"profile", "kind"}:
        steps.append(partial(forget_ground, columns, rows))
    if len(unaware := rows[plan.is_changed_in_sort | (old & ~plan.flags & FROZEN != 0)]):  # they were not riding
        steps.append(partial(look_around, table, unaware))
    if ((old ^ plan.flags) & FROZEN)[old & SOLID != 0].any():  # crates that are stuck in it may now push it, or not
        steps.append(partial(columns.wake, slice(0, columns.count)))
    steps += carrying(columns, rows)
    steps += syncing(table, rows[(old | plan.flags) & SOLID != 0])
    table.change_components(*steps, columns=columns, has_rate=has_rate)
    tidy(table)


def with_profile(table: EntityTable, row: int, profile: Profile) -> Step:
    """The step that gives a walker another profile."""
    given = _checked({"profile": profile}, 1)
    columns, rows = _timed(table, given)[0], slice(row, row + 1)
    return partial(_planned(columns, rows, given, has_world=True).write, columns, rows)


def _zero_if_none(value: object) -> object:
    return 0 if value is None else value


def _checked(components: Components, count: int) -> dict[str, Any]:
    """Each component as an array with a value for each entity, or as `Choices`."""
    given: dict[str, Any] = {}
    value: Any
    for name, value in components.items():
        if name == "owner":
            value = list(map(_zero_if_none, value)) if isinstance(value, (list, tuple)) else _zero_if_none(value)
        if name in COMPONENTS:
            given[name] = COMPONENTS[name].checked(value, count)
        elif name in _OBJECTS:
            given[name] = choices(value, _OBJECTS[name], name, count)
        elif name == "kind":
            given[name] = kind_numbers(value, count)
        elif name == "flying":
            given[name] = checks.flags(value, name, count)
        elif name == "velocity":
            given[name] = checks.motions(value, name, count)
        else:
            raise TypeError(f"an entity has no component {name!r}; choose from {', '.join(Components.__annotations__)}")
    return given


def _timed(table: EntityTable, given: dict[str, Any]) -> tuple[Columns, bool]:
    """The columns at the rate that they are to have, and whether it is then decided."""
    has_profiles = "profile" in given and len(given["profile"].numbers) > 0
    profiles = given["profile"].values if has_profiles else []
    kinds = [BY_NUMBER[number] for number in used_in(given["kind"]) if number != NO_KIND] if "kind" in given else []
    if not any(profiles) and not kinds:
        return table.columns, table.has_rate
    if table.storage is None and (any(profiles) or any("profile" in kind for kind in kinds)):
        cause = "a profile" if any(profiles) else "this kind"
        raise ValueError(f"{cause} makes a walker, which needs a world: use Entities(world)")
    return retimed(table.columns, seconds_with(table, profiles)), True


def _planned(columns: Columns, rows: Integers | slice, given: dict[str, Any], has_world: bool) -> Plan:
    old = columns.flags[rows]
    flags, implied, values = baseline_of(columns, rows, given.get("kind"))
    flags = flags & ~(ASLEEP | IN_PLACE * ("velocity" in given or "projectile" in given))
    for name in given.keys() - {*_OBJECTS, "flying", "kind"}:
        if PLACES[name].mask:
            flags = with_bit(flags, PLACES[name].mask, given[name])
        else:
            values[name] = given[name] + 0 if name in COMPONENTS else given[name]  # a template's key has no -0.0
        if name in IMPLIED.fields:
            implied = implied & ~IMPLIED.fields[name][0]
    is_implied = {name: implied & mask != 0 for name, (mask, _) in IMPLIED.fields.items()}
    profiles, colliders = (
        given[name].mapped(partial(stored, columns), NONE) if name in given else values[name]
        for name in ("profile", "collider")
    )
    gravity = values.get("gravity", columns.physics["gravity"][rows])
    wants_to_fall = (flags & (DYNAMIC | BY_RULE) != 0) | (~is_implied["gravity"] & (gravity != 0))
    can_fall = (
        ((colliders != NONE) | (flags & (DYNAMIC | BY_RULE) != 0))
        & (profiles == NONE)
        & (flags & PROJECTILE == 0)
        & has_world
    )
    flags = with_bit(flags, DYNAMIC, np.where(is_implied["dynamic"], wants_to_fall & can_fall, flags & DYNAMIC != 0))
    flags = with_bit(flags, FROZEN, flags & (GIVEN_FROZEN | ATTACHED) != 0)
    flags = with_bit(flags, WALKER, profiles != NONE)
    flags = with_bit(flags, KINEMATIC, flags & (ANY_SORT & ~KINEMATIC) == 0)
    _check(columns, flags, colliders, values["kind"], given, has_world)
    for name in VARYING if "kind" in given or ((old | flags) & BY_RULE).any() else VARYING_BY_SORT:
        place, default = VARYING[name], default_of(name, flags, values["kind"], columns.tick_length)
        values[name] = np.where(is_implied[name], default, values.get(name, place.read(columns.arrays, rows)))
    is_changed = (old ^ flags) & (ANY_SORT | BY_RULE) != 0
    is_posed = (colliders == NONE) & (profiles != NONE)
    flags = with_bit(flags & ~(is_changed * (IN_PLACE | DRIVEN | OF_FOLLOWER | OF_RULES)), POSED, is_posed)
    if is_posed.any():  # a walker with no collider of its own collides as its body
        used = columns.tunings.used_by(profiles[is_posed])
        colliders[is_posed] = columns.shapes.renumbered(profiles[is_posed], dict(used))
    values |= {"collider": colliders, "profile": profiles}
    planned = [(PLACES[name].part_of(columns.arrays), each) for name, each in values.items()]
    planned.append((columns.physics["implied"], implied))
    if "yaw" in given or (is_changed & (old & ANY_SORT != 0)).any():
        planned += _yaws(columns, rows, given, flags, is_changed)
    if "effects" in given:
        for word in words_of(NO_EFFECTS):
            planned.append(
                (columns.walkers[word], given["effects"].mapped(lambda each, word=word: words_of(each)[word], 0))
            )
    if "flying" in given:
        modes = np.where(is_changed, ON_FOOT, columns.walkers["mode"][rows])
        planned.append((columns.walkers["mode"], np.where(given["flying"], FLYING, modes & ~FLYING)))
    return Plan(flags, planned, is_changed)


def _yaws(
    columns: Columns, rows: Integers | slice, given: dict[str, Any], flags: Integers, is_changed: Flags
) -> list[tuple[NDArray[Any], Any]]:
    """A walker has its yaw in its keys too. One that changes its sort goes on facing the same way."""
    yaws, of_keys = columns.yaws[rows], columns.keys["yaw"][rows]
    if "yaw" in given:
        yaws = given["yaw"] + 0.0
        of_keys = np.where(flags & WALKER, yaws, np.where(is_changed, 0.0, of_keys))
        return [(columns.keys["yaw"], of_keys), (columns.links["has_yaw"], True)]
    yaws = np.where(is_changed & (columns.flags[rows] & (WALKER | DRIVEN) == WALKER), of_keys, yaws)
    return [
        (columns.yaws, yaws),
        (columns.keys["yaw"], np.where(is_changed, np.where(flags & WALKER, yaws, 0.0), of_keys)),
    ]


def _check(
    columns: Columns, flags: Integers, colliders: Integers, kinds: Integers, given: dict[str, Any], has_world: bool
) -> None:
    check_together(columns, flags, colliders)
    for name in filter(COMPONENTS.__contains__, given):
        check_effect(name, given[name], flags, kinds, has_world, columns.tick_length)
    if "effects" in given and given["effects"].mapped(lambda _: 1, 0)[flags & WALKER == 0].any():
        raise ValueError("only a walker can have effects: give it a profile")
    if "flying" in given and given["flying"][flags & WALKER == 0].any():
        raise ValueError("only a walker can be flying: give it a profile")
    if "trigger" in given and (given["trigger"] & (colliders == NONE) & (flags & (WALKER | PROJECTILE) == 0)).any():
        raise ValueError("a trigger needs a collider, for things to enter")


def _forget_old_sort(table: EntityTable, rows: Integers) -> None:
    """What an entity remembered as one sort, or under one rule, means nothing to another."""
    columns = table.columns
    columns.followed[rows] = NONE
    for column in columns.walkers, columns.keys, columns.anchors, columns.spins:
        words(column)[rows] = 0
