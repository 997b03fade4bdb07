"""A dynamic entity during its tick: what it meets, and how it gets out of what it overlaps."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.decks import leave_deck
from voxelcollide.kernels.character.fields import Status
from voxelcollide.kernels.character.footing import ORDINARY_GRIP
from voxelcollide.kernels.core.tolerances import LEG, PROGRESS, TOUCH
from voxelcollide.kernels.core.vector import UP, ZERO, Box, Vec3, grown, is_zero, middle, shifted, swept, with_y, within
from voxelcollide.kernels.entities.crossings import Bend
from voxelcollide.kernels.entities.crowd import collider_of, entity_layers, solid_of_owner
from voxelcollide.kernels.entities.fields import GRIPS_ICE, Crowd, Physics
from voxelcollide.kernels.entities.past import Past
from voxelcollide.kernels.entities.sleep import push_out_reach
from voxelcollide.kernels.entities.status import LEAST_GROUND_Y
from voxelcollide.kernels.movement.depenetration import FOUND, nearest_free_offset
from voxelcollide.kernels.movement.mover import StepSettings
from voxelcollide.kernels.movement.riding import Rider, comes_first, is_crate
from voxelcollide.kernels.runtime import List, helper, inline
from voxelcollide.kernels.scene.cast import FLUSH, cast
from voxelcollide.kernels.scene.filters import Layers, meeting, with_poses
from voxelcollide.kernels.scene.gathering import ensure_gathered, gather_unless_crowded
from voxelcollide.kernels.scene.nearby import Obstacle, begin_query
from voxelcollide.kernels.scene.nearby_solids import find_solids
from voxelcollide.kernels.scene.records import NO_SOLID, Scene, SolidPose, Source
from voxelcollide.kernels.scene.separating_axes import overlap_at

# It takes no steps, and rides on what a default body could stand on.
SETTINGS = StepSettings(0.0, LEAST_GROUND_Y, math.tan(math.radians(50.0)), 0.0)
PUSH_OUT_BUDGET = 200_000
SPECK = Box(Vec3(-PROGRESS, -PROGRESS, -PROGRESS), Vec3(PROGRESS, PROGRESS, PROGRESS))


class ClearStart(NamedTuple):
    has_room: bool
    offset: Vec3  # to that room; zero if there is none


ALREADY_CLEAR = ClearStart(True, ZERO)


class Faller(Rider):
    """The context in which dynamic entities move. `take_up` turns it to the next one."""

    crowd: Crowd
    past: Past
    row: int
    physics: Physics
    status: Status
    bounds: Box  # from its position
    feet: Vec3  # the centre of their base
    layers: Layers
    ignored: List[int]  # the ids of solids
    others: List[SolidPose]  # solids that it meets although the scene's tree lacks them
    crate_places: List[int]  # among the obstacles
    is_carried: bool  # in this tick, by what it stands on
    pushed: Vec3  # how far solids have moved it in this tick, beyond that or its drift
    records_bends: bool
    bends: List[Bend]


@inline
def set_up_faller(faller: Faller, scene: Scene, crowd: Crowd, past: Past, records_bends: bool) -> None:
    faller.scene, faller.crowd, faller.past = scene, crowd, past
    faller.settings, faller.records_bends = SETTINGS, records_bends


@inline
def take_up(faller: Faller, row: int) -> None:
    """Turn to a dynamic entity."""
    take_up_box(faller, row, collider_of(faller.crowd, row).bounds, entity_layers(faller.crowd, row))


@inline
def take_up_box(faller: Faller, row: int, bounds: Box, layers: Layers) -> None:
    """It ignores its own solid and its owner's."""
    crowd = faller.crowd
    faller.row, faller.physics, faller.status = row, crowd.physics[row], crowd.walkers[row]
    faller.bounds, faller.feet, faller.layers = bounds, with_y(middle(bounds), bounds.low.y), layers
    faller.ignored.truncate(0)
    faller.others.truncate(0)
    if faller.scene.has_driven_solids:
        faller.ignored.append(faller.physics.solid)
        faller.ignored.append(solid_of_owner(crowd, row))


@inline
def begin_at(faller: Faller, position: Vec3) -> None:
    """Begin a query for its box."""
    faller.own_filter = meeting(faller.layers, faller.ignored.part(0, len(faller.ignored)))
    with_others = with_poses(faller.own_filter, faller.others.part(0, len(faller.others)), NO_SOLID)
    begin_query(faller, position + faller.feet, shifted(faller.bounds, -faller.feet), with_others)


@inline
def friction_on(faller: Faller, slipperiness: float, friction: float) -> float:
    """The share of its speed that this ground takes. `friction` is the share that ordinary ground takes."""
    slip = 1.0 if faller.crowd.flags[faller.row] & GRIPS_ICE else (1.0 - slipperiness) / (1.0 - ORDINARY_GRIP)
    return min(max(friction * slip, 0.0), 1.0)


@inline
def begin_alone(faller: Faller) -> ClearStart:
    """Begin the query of its tick, outside the crates' stage, and find the way out of anything that it overlaps."""
    velocity = faller.crowd.velocities[faller.row]
    begin_at(faller, faller.crowd.positions[faller.row])
    ensure_gathered(
        faller, swept(faller.body, velocity - UP * faller.physics.gravity if within(velocity, 2.0) else ZERO)
    )
    found = ALREADY_CLEAR
    if overlap_at(faller, ZERO) > TOUCH / 2:
        found = way_out(faller, push_out_reach(faller.body))
        ensure_gathered(faller, shifted(faller.body, found.offset))
    return found


@inline
def stay_crushed(status: Status) -> None:
    """The tick of one that has no room. It keeps its deck, which may be what holds it."""
    status.fall_distance, status.landed_fall, status.deck_velocity, status.crushed = 0.0, 0.0, ZERO, True


@inline
def let_go_of_still_deck(faller: Faller) -> None:
    if is_zero(faller.status.deck_velocity) and not faller.is_carried:
        leave_deck(faller.status)


@helper
def way_out(faller: Faller, reach: float) -> ClearStart:
    """To the nearest clear place within reach. It never leads through a wall."""
    if faller.scene.has_driven_solids and len(faller.others) == 0:
        order_crates(faller, grown(faller.body, min(reach, LEG)))
    status, offset = nearest_free_offset(faller, reach, math.inf, PUSH_OUT_BUDGET, True)
    has_room = status == FOUND and not _leads_through_wall(faller, offset)
    return ClearStart(has_room, offset if has_room else ZERO)


@helper
def _leads_through_wall(faller: Faller, offset: Vec3) -> bool:
    """Whether its centre would meet anything but a crate. One that is buried may leave through what it is in."""
    origin, body, own_count = faller.origin, faller.body, len(faller.ignored)
    center = origin + middle(body)
    find_solids(faller, faller.scene, swept(shifted(SPECK, center), offset))
    for slot in faller.solid_slots:
        if faller.scene.solids[slot].is_dynamic:
            faller.ignored.append(faller.scene.poses[slot].id)
    begin_at(faller, origin)
    begin_query(faller, center, SPECK, faller.own_filter)
    is_wall = cast(faller, ZERO, offset, FLUSH).obstacle >= 0 and overlap_at(faller, ZERO) <= 0.0
    faller.ignored.truncate(own_count)
    begin_at(faller, origin)
    begin_query(faller, origin, body, faller.filter)
    return is_wall


@helper
def order_crates(faller: Faller, region: Box) -> None:
    """Of two obstacles that a cast meets at once, the first counts. So list the crates by place, and not by age."""
    gather_unless_crowded(faller, region)
    places, obstacles = faller.crate_places, faller.obstacles
    places.truncate(0)
    for index in range(len(obstacles) if len(faller.solid_slots) > 1 else 0):
        bounds, source = obstacles[index].bounds, obstacles[index].source
        if not obstacles[index].is_triangle and source.solid != NO_SOLID and is_crate(faller.scene, source.solid):
            places.append(index)
            rank = len(places) - 1
            while rank > 0 and comes_first(bounds.low, obstacles[places[rank - 1]].bounds.low):
                earlier = obstacles[places[rank - 1]]
                _set_box(obstacles[places[rank]], earlier.bounds, earlier.source)
                rank -= 1
            _set_box(obstacles[places[rank]], bounds, source)


@inline
def _set_box(obstacle: Obstacle, bounds: Box, source: Source) -> None:
    obstacle.bounds, obstacle.source, obstacle.slab_count = bounds, source, 0
