"""What the surveys of floors, ladders and liquids share."""

from __future__ import annotations

from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.kernels.core.vector import ZERO, Box, Cell, Vec3, along, horizontal, within
from voxelcollide.kernels.navigation.agent import CLIMBING, STANDING, Agent, Place, go_to, layer_of, level_of
from voxelcollide.kernels.navigation.area_costs import priced
from voxelcollide.kernels.navigation.floors import SAME_FLOOR
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.records import corner_of, side_of

SAME_PLACE = 0.15  # in columns
FLOAT_HEIGHT = 0.4  # of a place at the surface of a liquid, above the bottom of its cell


@helper
def add_place(agent: Agent, column: Cell, place: Place) -> None:
    """List a place with its cost, unless it lies in another chunk or repeats one that is listed."""
    position, is_standing = place.position, place.kind == STANDING
    if not within(position, MAX_COORDINATE) or layer_of(position.y) != column.y:
        return
    for known in agent.places:
        apart = position - known.position
        is_same = within(horizontal(apart), agent.rules.spacing * (SAME_PLACE if is_standing else 0.5))
        is_same &= level_of(position.y) == level_of(known.position.y)  # a chunk may end between any two
        is_same &= not (place.kind == CLIMBING and known.kind == STANDING and agent.are_doors_open)  # a shut hatch
        if is_same and abs(apart.y) < (SAME_FLOOR if is_standing else 2.0 * FLOAT_HEIGHT):
            return
    agent.places.append(priced(agent, place))


@inline
def sideways(side: int) -> Vec3:
    """The unit vector of `side_of`."""
    return corner_of(side_of(side))


@helper
def off_walls(agent: Agent, point: Vec3, body: Box, room: float) -> Vec3:
    """The point, moved away from a wall that is nearer than `room`, or to the middle between two."""
    go_to(agent, point, body)
    at = ZERO
    for axis in (0, 2):
        ahead = cast(agent, at, along(axis, 2.0 * room), KEEP_SKIN).fraction
        behind = cast(agent, at, along(axis, -2.0 * room), KEEP_SKIN).fraction
        at += along(axis, (ahead - behind) * room)
    return point + at
