"""The places of a column where the body can climb: on a ladder, that of a ship included, or on a climbable solid."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.surroundings import is_on_ladder
from voxelcollide.kernels.core.rotation import inverse, to_world, turned_bounds
from voxelcollide.kernels.core.tolerances import WALL_REACH
from voxelcollide.kernels.core.vector import UP, ZERO, Box, Cell, Vec3, grown, shifted, swept
from voxelcollide.kernels.navigation.agent import (
    CLIMBING,
    Agent,
    bare_place,
    column_of,
    exit_distance,
    go_to,
    stands_firmly,
)
from voxelcollide.kernels.navigation.places import add_place, off_walls, sideways
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.nearby import felt_kind
from voxelcollide.kernels.scene.nearby_solids import find_solids
from voxelcollide.kernels.scene.records import CHUNK_SIZE, cell_of, center_of, corner_of, kind_in_mask, material_of
from voxelcollide.kernels.scene.ships import NO_SHIP, first_ship, kind_aboard, mask_aboard, next_ship

LADDER_ROOM = 0.04  # a place keeps this far from walls, and is still near enough to touch a climbable one
HANGING = 0.3  # how far the lowest place on a ladder that hangs free is above its end


@helper
def has_climbable_solid(agent: Agent, bottom: Vec3) -> bool:
    """Whether a solid with a climbable material is near enough to be touched from the column."""
    scene, body = agent.scene, agent.rules.body
    region = grown(swept(shifted(body, bottom), UP * CHUNK_SIZE), agent.rules.spacing / 2 + LADDER_ROOM + WALL_REACH)
    find_solids(agent.probe, scene, region)
    for slot in agent.probe.solid_slots:
        if material_of(scene, scene.poses[slot].id).climbable and scene.solids[slot].layer & agent.rules.mask != 0:
            return True
    return False


@helper
def survey_ladder(agent: Agent, column: Cell, point: Vec3, is_ladder_cell: bool) -> None:
    rules = agent.rules
    if is_ladder_cell and rules.phase != 0.0:  # the middle of the column is a corner of the cell
        point = corner_of(cell_of(point)) + Vec3(0.5, 0.0, 0.5)
    if is_ladder_cell and not felt_kind(agent, cell_of(point - UP)).climbable and not stands_firmly(agent, point):
        if felt_kind(agent, cell_of(point)).one_way:  # nothing holds on in scaffolding
            return
        point += UP * HANGING
    _add_hold(agent, column, point, is_ladder_cell)


@helper
def _add_hold(agent: Agent, column: Cell, point: Vec3, is_ladder_cell: bool) -> None:
    """Add the first place around a point at which the body can climb."""
    rules = agent.rules
    for side in range(4):
        go_to(agent, point, rules.body)
        direction = sideways(side)
        distance = exit_distance(agent, ZERO, direction, rules.spacing / 2)
        if distance == 0.0 and not is_ladder_cell:  # go up to a wall, which may be climbable
            distance = cast(agent, ZERO, direction * (rules.spacing / 2), KEEP_SKIN).fraction * rules.spacing / 2
        if distance < math.inf:
            hold = off_walls(agent, point + direction * distance, rules.body, LADDER_ROOM)
            go_to(agent, hold, rules.body)
            if is_on_ladder(agent):
                add_place(agent, column, bare_place(hold, CLIMBING, 0))
                return


@helper
def survey_ship_ladders(agent: Agent, column: Cell, bottom: Vec3) -> None:
    """The ladders of ships lie off the grid. Each belongs to the column that holds the middle of its cell."""
    half = Vec3(agent.rules.spacing / 2, 0.0, agent.rules.spacing / 2)
    shaft, mask = Box(bottom - half - UP, bottom + half + UP * CHUNK_SIZE), agent.rules.mask
    slot = first_ship(agent.scene, mask, shaft)
    while slot != NO_SHIP:
        pose, blocks = agent.scene.poses[slot], agent.scene.solids[slot].blocks[0]
        own = turned_bounds(inverse(pose.basis), shifted(shaft, -pose.position))
        low, high = cell_of(own.low), cell_of(own.high)
        for x in range(low.x, high.x + 1):
            for z in range(low.z, high.z + 1):
                for y in range(low.y, high.y + 1):
                    kind = kind_in_mask(blocks, Cell(x, y, z), mask_aboard(mask))
                    if kind.climbable or kind.hatch_facing != 0:
                        point = pose.position + to_world(pose.basis, center_of(Cell(x, y, z))) - UP * 0.5
                        holder = column_of(agent.rules, point)
                        if holder.x == column.x and holder.z == column.z:
                            _survey_ship_ladder(agent, column, point)
        slot = next_ship(agent.scene, mask, shaft, slot)


@inline
def _survey_ship_ladder(agent: Agent, column: Cell, point: Vec3) -> None:
    scene, mask = agent.scene, agent.rules.mask
    if not (kind_aboard(scene, point - UP, mask).climbable or stands_firmly(agent, point)):
        if kind_aboard(scene, point, mask).one_way:
            return
        point += UP * HANGING
    _add_hold(agent, column, point, is_ladder_cell=True)
