"""A pushable crate takes on the velocity that it is pressed with. Its own move keeps it out of walls."""

from __future__ import annotations

from voxelcollide.kernels.core.limits import kept_to_speed
from voxelcollide.kernels.core.tolerances import LEG, OVERLAP, SUPPORT_PROBE
from voxelcollide.kernels.core.vector import (
    Box,
    Vec3,
    component,
    dot,
    grown,
    is_zero,
    middle,
    normalized,
    swept,
    union,
    with_component,
    with_y,
)
from voxelcollide.kernels.entities.cargo import (
    Cargo,
    CargoBody,
    bearer_of,
    box_at_start,
    depth_between,
    find_bodies,
    wake_body,
)
from voxelcollide.kernels.entities.crowd import is_ticking, row_of
from voxelcollide.kernels.entities.families import carry
from voxelcollide.kernels.entities.fields import ASLEEP, FROZEN, NONE, PUSHABLE, Crowd
from voxelcollide.kernels.runtime import helper, inline, quick_kernel
from voxelcollide.kernels.scene.land import must_wait
from voxelcollide.kernels.scene.records import NO_SOLID

LONGEST_ROW = 4  # the crates that one walker shoves, apart from those that they carry


@inline
def shove_row(crowd: Crowd, row: int, velocity: Vec3) -> None:
    """Speed it up to `velocity` on each axis. Uphill, add what gravity will take, so that all rates are alike."""
    own, normal = crowd.velocities[row], crowd.walkers[row].ground_normal
    for axis in (0, 2):
        wanted = component(velocity, axis)
        if wanted * component(normal, axis) < 0.0:
            wanted -= max(crowd.physics[row].gravity, 0.0) * component(normal, axis) / normal.y
            own = with_y(own, 0.0) if wanted * (wanted - component(own, axis)) > 0.0 else own
        if wanted * (wanted - component(own, axis)) > 0.0:
            own = with_component(own, axis, wanted)
    crowd.velocities[row] = kept_to_speed(own)


@helper
def shove_by_walkers(cargo: Cargo) -> None:
    """Opposite shoves cancel, and alike ones do not add up."""
    before = cargo.before
    for body in cargo.bodies:
        if body.is_walker and before.walkers[body.row].pressed_solid != NO_SOLID:
            is_active = is_ticking(before, body.row) and not before.flags[body.row] & FROZEN
            if is_active and not must_wait(cargo.scene, box_at_start(body)):
                _shove_from(cargo, body, before.walkers[body.row].pressed_solid, before.walkers[body.row].pressing)
    for body in cargo.bodies:
        if not is_zero(body.shoves.high - body.shoves.low):
            wake_body(cargo, body)
            shove_row(cargo.crowd, body.row, body.shoves.low + body.shoves.high)


@helper
def _shove_from(cargo: Cargo, walker: CargoBody, solid: int, velocity: Vec3) -> None:
    line = cargo.pending
    line.truncate(0)
    find_bodies(cargo, walker, grown(box_at_start(walker), LEG))
    for index in cargo.found:
        if cargo.scene.poses[cargo.bodies[index].slot].id == solid and _is_pushable(cargo, cargo.bodies[index]):
            line.append(index)
    for place in range(LONGEST_ROW):
        if place < len(line):
            body = cargo.bodies[line[place]]
            body.shoves = union(body.shoves, Box(velocity, velocity))
            _line_up(cargo, body, normalized(velocity))


@inline
def _is_pushable(cargo: Cargo, body: CargoBody) -> bool:
    return not body.is_walker and cargo.crowd.flags[body.row] & PUSHABLE != 0


@helper
def _line_up(cargo: Cargo, body: CargoBody, way: Vec3) -> None:
    """Add the crates that touch its front, unless they are in line already or stand on one that is."""
    line, box = cargo.pending, box_at_start(body)
    ahead, first = swept(box, way * SUPPORT_PROBE), len(line)
    find_bodies(cargo, body, ahead)
    for index in cargo.found:
        other = box_at_start(cargo.bodies[index])
        if depth_between(ahead, other) > OVERLAP and dot(middle(other) - middle(box), way) > 0.0:
            line.append(index)
    kept = first
    for place in range(first, len(line)):
        index = line[place]
        is_new, bearer = _is_pushable(cargo, cargo.bodies[index]), bearer_of(cargo, cargo.bodies[index])
        for known in line.part(0, kept):
            is_new &= known != index and known != bearer
        line[kept] = index
        kept += is_new
    line.truncate(kept)


@quick_kernel
def shove_entity(crowd: Crowd, entity: int, velocity: Vec3) -> bool:
    """From outside a step. `velocity` is per 1/20 s. Returns whether the entity can be shoved."""
    row = row_of(crowd, entity)
    if row == NONE or crowd.flags[row] & (PUSHABLE | FROZEN) != PUSHABLE:
        return False
    shove_row(crowd, row, velocity * crowd.tick_length)
    crowd.flags[row] &= ~ASLEEP
    carry(crowd, row)
    return True
