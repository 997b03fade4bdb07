"""The shut doors that are in the way of a follower."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.fields import NO_KEYS, Walker
from voxelcollide.kernels.character.state import Tuning
from voxelcollide.kernels.character.tick import begin_tick
from voxelcollide.kernels.core.vector import (
    ZERO,
    Box,
    Cell,
    Vec3,
    grown,
    horizontal,
    length,
    middle,
    swept,
    touches,
    with_y,
)
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.navigation.agent import HOVERING, LEVEL, Agent, Place, Rules, begin_agent, go_to, is_shut_door
from voxelcollide.kernels.navigation.following import segment_to_follow
from voxelcollide.kernels.navigation.guide import NO_SEGMENT, ON_LAND, Guide, segment_of
from voxelcollide.kernels.navigation.segments import WALK, share_of
from voxelcollide.kernels.runtime import List, Record, Table, helper, inline, kernel, local
from voxelcollide.kernels.scene.filters import NO_ENTITY
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import Nearby, begin_query
from voxelcollide.kernels.scene.records import Scene, block_at, cell_of, same_cell

DOOR_REACH = 1.5  # along the way
MOST_SEGMENTS = 8
GRAZE = 0.01
HATCH_WIDTH = 0.5  # a narrower top is the edge of an upright leaf


class DoorList(Record):
    cells: List[Cell]


@helper
def has_door_in(scene: Scene, doors: Table[bool], region: Box) -> bool:
    low, high = cell_of(region.low), cell_of(region.high)
    for x in range(low.x, high.x + 1):
        for y in range(low.y, high.y + 1):
            for z in range(low.z, high.z + 1):
                if doors[block_at(scene, Cell(x, y, z))]:
                    return True
    return False


@helper
def list_hatches_under(agent: Agent, position: Vec3, found: DoorList) -> None:
    """The shut doors that lie flat, and that a body there stands on."""
    body = agent.rules.body
    sole = Box(with_y(body.low, -GRAZE), with_y(body.high, 0.0))
    go_to(agent, position, body)
    ensure_gathered(agent, sole)
    for obstacle in agent.obstacles:
        size = obstacle.bounds.high - obstacle.bounds.low
        is_floor = min(size.x, size.z) > HATCH_WIDTH and obstacle.bounds.high.y < GRAZE
        if is_shut_door(agent.rules, obstacle.source) and is_floor and touches(sole, obstacle.bounds):
            found.cells.append(obstacle.source.cell)


@helper
def list_doors_of_link(agent: Agent, start: Place, end: Place, found: DoorList) -> None:
    """The doors that `list_doors_ahead` would tell a follower of this link to open."""
    is_straight = start.kind == HOVERING or abs(end.position.y - start.position.y) < LEVEL
    list_doors_between(agent, start.position, end.position, is_straight, found)


@inline
def has_cell(doors: DoorList, cell: Cell) -> bool:
    is_found = False
    for known in doors.cells:
        is_found |= same_cell(known, cell)
    return is_found


@kernel
def find_doors(
    scene: Scene, opened: Scene, tuning: Tuning, rules: Rules, guide: Guide, positions: Table[Vec3]
) -> bytes:
    """The cells of the doors that followers at these positions are about to meet. A cell may be listed many times."""
    agent, walker, found = local(Agent), local(Walker), local(DoorList)
    begin_agent(agent, local(Nearby), walker, scene, opened, tuning, rules)
    for position in positions:
        begin_tick(agent, tuning, NO_ENTITY, NO_KEYS, walker, position, ZERO)
        list_doors_ahead(agent, guide, position, found)
    return bytes(found.cells)


@helper
def list_doors_ahead(agent: Agent, guide: Guide, position: Vec3, found: DoorList) -> None:
    """The agent must have begun a tick there."""
    index, reach = segment_to_follow(guide, agent), DOOR_REACH
    for turn in range(MOST_SEGMENTS if index != NO_SEGMENT else 0):
        segment = segment_of(guide, index)
        start, line = segment.start, segment.end - segment.start
        if segment.maneuver == WALK:
            start += line * share_of(line if segment.is_spatial else horizontal(line), position - start) * (turn == 0)
            line = (segment.end - start) * min(reach / max(length(segment.end - start), GRAZE), 1.0)
        list_doors_between(agent, start, start + line, segment.maneuver == WALK, found)
        reach -= length(segment.end - (position if turn == 0 else start))
        if reach <= 0.0 or guide.waypoints[index].following == index:
            return
        index = guide.waypoints[index].following


@helper
def list_doors_between(agent: Agent, start: Vec3, end: Vec3, is_straight: bool, found: DoorList) -> None:
    """A way that is not straight is taken to go up, across and down."""
    top = max(start.y, end.y)
    if is_straight:
        _list_in_the_way(agent, start, end - start, agent.rules.travel == ON_LAND, found)
    else:
        _list_in_the_way(agent, start, with_y(ZERO, top - start.y), False, found)
        _list_in_the_way(agent, with_y(start, top), horizontal(end - start), True, found)
        _list_in_the_way(agent, end, with_y(ZERO, top - end.y), False, found)


@helper
def _list_in_the_way(agent: Agent, start: Vec3, motion: Vec3, may_step: bool, found: DoorList) -> None:
    near, body = agent.probe, grown(agent.rules.body, -min(GRAZE, agent.rules.body.high.x / 2))
    if may_step:
        body = Box(with_y(body.low, max(min(agent.settings.step_height, body.high.y / 2), GRAZE)), body.high)
    scene, near.scene = near.scene, agent.real_scene
    begin_query(near, start, body, agent.own_filter)
    ensure_gathered(near, swept(body, motion))
    path = bvh.swept_box(middle(body), motion, (body.high - body.low) * 0.5)
    for obstacle in near.obstacles:
        if is_shut_door(agent.rules, obstacle.source) and bvh.entry_time(path, obstacle.bounds, 1.0) < math.inf:
            found.cells.append(obstacle.source.cell)
    near.scene = scene
