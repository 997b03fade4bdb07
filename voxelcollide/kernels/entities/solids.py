"""Entities that drive a solid of the world. Those that are dynamic are crates.

The kinematic ones go first. Then each crate rides the solids that are no crates, as if it were alone, so the walls that
hold it always come first. Then the crates pass pushes on to each other (`parting.py`), and make their own moves
(`crate_moves.py`). Walkers take part as boxes, so that no crate moves into one.

A crate that begins deep in another is hidden from the rest until it has left. So each meets only a few, however they
are heaped, and a step costs in proportion to their number.
"""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.character.decks import has_deck_moved, has_landed_elsewhere
from voxelcollide.kernels.core.limits import kept_to_speed
from voxelcollide.kernels.core.rotation import IDENTITY
from voxelcollide.kernels.core.tolerances import SUPPORT_PROBE, TOUCH
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    ZERO,
    Vec3,
    grown,
    is_zero,
    least,
    length,
    shifted,
)
from voxelcollide.kernels.entities.aboard import follow_solids, list_motions
from voxelcollide.kernels.entities.cargo import (
    UNKNOWN_BEARER,
    Cargo,
    CargoBody,
    bearer_of,
    box_at_start,
    build_cargo_tree,
    depth_between,
    find_bodies,
    is_asleep,
    note_sleeper,
    put_body,
    show_body,
    wake_bodies_near,
    wake_body,
)
from voxelcollide.kernels.entities.crate_moves import move_in_turn
from voxelcollide.kernels.entities.crowd import body_of_walker, bounds_of, collider_of, entity_layers
from voxelcollide.kernels.entities.faller import begin_at, set_up_faller, take_up_box
from voxelcollide.kernels.entities.fields import (
    ASLEEP,
    ATTACHED,
    DRIVEN,
    DYNAMIC,
    FROZEN,
    KINEMATIC,
    NONE,
    OWN_LOOK,
    SOLID,
    WALKER,
    Crowd,
)
from voxelcollide.kernels.entities.lag import has_crate_in, has_seen_ahead
from voxelcollide.kernels.entities.parting import CargoOrders, part_bodies
from voxelcollide.kernels.entities.past import Past, recall, seen_by
from voxelcollide.kernels.entities.shoves import shove_by_walkers
from voxelcollide.kernels.entities.sleep import sleeps_until_loaded
from voxelcollide.kernels.geometry.bvh import Item
from voxelcollide.kernels.movement.riding import WATCH_DISTANCE, Footing, is_crate, ride
from voxelcollide.kernels.movement.solid_motion import is_same_pose, region_passed
from voxelcollide.kernels.runtime import List, Record, Table, helper, inline, kernel, local, scratch
from voxelcollide.kernels.scene.filters import Layers
from voxelcollide.kernels.scene.land import must_wait
from voxelcollide.kernels.scene.placing import refit_all, refit_nodes
from voxelcollide.kernels.scene.records import AIR, NO_SOLID, Scene, SolidPose, find_pose

DEEP_SHARE = 1 / 4  # two crates are deep in each other beyond this share of their shortest side


class CargoEntry(NamedTuple):
    """A crate, or a walker near one."""

    row: int
    low: Vec3  # the corner of its box
    is_walker: bool


class _Listing(Record):
    listed: List[CargoEntry]


@helper
def has_work(crowd: Crowd) -> bool:
    """Whether a solid entity is awake, or a walker presses on one."""
    for row in range(crowd.count):
        flags = crowd.flags[row]
        if flags & (SOLID | FROZEN | ASLEEP) == SOLID or (flags & WALKER and crowd.walkers[row].pressed_solid):
            return True
    return False


@kernel
def list_cargo(scene: Scene, before: Crowd, crowd: Crowd) -> bytes:
    listed, fastest = local(_Listing).listed, 0.0
    for row in range(crowd.count):
        is_crate_row = before.flags[row] & (SOLID | DYNAMIC | FROZEN) == SOLID | DYNAMIC
        if is_crate_row and not sleeps_until_loaded(scene, crowd, row):
            listed.append(CargoEntry(row, bounds_of(crowd, row).low, False))
            fastest = max(fastest, length(crowd.velocities[row]) + abs(crowd.physics[row].gravity))
    for row in range(crowd.count if len(listed) > 0 else 0):
        if before.flags[row] & (WALKER | ATTACHED) == WALKER:
            box = shifted(body_of_walker(before, row), before.positions[row])
            if has_crate_in(scene, grown(box, WATCH_DISTANCE + fastest)):
                listed.append(CargoEntry(row, box.low, True))
    return bytes(listed)


@kernel
def step_solids(
    scene: Scene,
    stage: Scene,
    before: Crowd,
    crowd: Crowd,
    past: Past,
    listed: Table[CargoEntry],
    orders: CargoOrders,
    bodies: Table[CargoBody],
    records_bends: bool,
) -> bytes:
    """Move the entities, and their solids in `scene`. Returns the bends of their paths.

    `listed` is from the lowest up, and `bodies` has a zeroed row for each. `stage` is a copy of the scene with a zeroed
    solid more for each walker. Its tree and that of `past` are overwritten.
    """
    cargo = local(Cargo)
    set_up_faller(cargo, stage, crowd, past, records_bends)
    cargo.before, cargo.bodies, cargo.wake_margin = before, bodies, 2 * SUPPORT_PROBE
    _take_in(cargo, scene, listed)
    for row in range(crowd.count):
        if before.flags[row] & (SOLID | KINEMATIC | FROZEN | ASLEEP) == SOLID | KINEMATIC:  # it has drifted already
            slot = find_pose(scene.poses, crowd.physics[row].solid)
            _place_solid(scene, slot, crowd.positions[row])
            if not is_same_pose(stage.poses[slot], scene.poses[slot]):
                wake_bodies_near(cargo, region_passed(stage.poses[slot], scene.poses[slot]))
                stage.poses[slot] = scene.poses[slot]
    if len(bodies) > 0:
        _hide_crates(cargo)
        _step_cargo(cargo, orders)
    for body in bodies:
        if not body.is_walker:
            _place_solid(scene, body.slot, body.position)
    refit_all(scene)
    return bytes(cargo.bends)


@helper
def _step_cargo(cargo: Cargo, orders: CargoOrders) -> None:
    for index in range(len(cargo.bodies)):
        if not cargo.bodies[index].is_shown:
            _show_unless_deep(cargo, index)
    shove_by_walkers(cargo)
    for body in cargo.bodies:
        if body.is_walker:
            _foresee_ride(cargo, body)
        elif not is_asleep(cargo, body):
            _ride_alone(cargo, body)
        body.ridden = body.position - body.start
    part_bodies(cargo, orders)
    for body in cargo.bodies:
        body.parted = body.position - body.start
    move_in_turn(cargo)


@helper
def _take_in(cargo: Cargo, scene: Scene, listed: Table[CargoEntry]) -> None:
    """Fill in the bodies and their tree, which at first shows the sleepers and the walkers."""
    before, stage, spare = cargo.before, cargo.scene, len(scene.poses)
    cargo.first_walker_id = scene.poses[spare - 1].id + 1 if spare > 0 else 1
    for index in range(len(listed)):
        body, row = cargo.bodies[index], listed[index].row
        body.row, body.is_walker, body.layers = row, listed[index].is_walker, entity_layers(before, row)
        body.start = body.position = before.positions[row]
        body.host, body.bearer, body.was_crushed = NONE, UNKNOWN_BEARER, before.walkers[row].crushed
        if body.is_walker:
            if _has_ridden(cargo, row):  # it takes part from where it would be had it not
                body.start = body.position = body.start - before.walkers[row].deck_velocity
            layer, mask, world_mask = body.layers
            body.layers = Layers(layer, mask, world_mask & before.tunings[before.profiles[row]].mask)
            body.bounds, body.slot, solid = body_of_walker(before, row), spare, stage.solids[spare]
            solid.bounds, solid.layer, solid.mask, solid.is_driven = body.bounds, layer, mask, True
            solid_id = cargo.first_walker_id + spare - len(scene.poses)
            stage.poses[spare] = SolidPose(solid_id, body.start, IDENTITY, False, 0, box_at_start(body))
            spare += 1
        else:
            body.bounds, body.slot = collider_of(before, row).bounds, find_pose(scene.poses, before.physics[row].solid)
    build_cargo_tree(cargo)
    for body in cargo.bodies:
        if is_asleep(cargo, body):
            note_sleeper(cargo, body)
        if is_asleep(cargo, body) or body.is_walker:
            show_body(cargo, body)


@inline
def _has_ridden(cargo: Cargo, row: int) -> bool:
    if cargo.before.tracks[row].look != OWN_LOOK:
        return False
    recall(cargo, cargo.past, cargo.before, row, 0.0)
    return has_seen_ahead(cargo.scene, cargo.past, seen_by(cargo))


@helper
def _hide_crates(cargo: Cargo) -> None:
    """Take them out of the trees of the scene and of the past."""
    stage, past = cargo.scene, cargo.past
    is_hidden = scratch(int, len(stage.poses))
    for slot in range(len(is_hidden)):
        is_hidden[slot] = 0
    for body in cargo.bodies:
        is_hidden[body.slot] = 1
    for place in range(len(stage.solid_items)):
        slot = stage.solid_items[place].number
        stage.solid_items[place] = Item(NOWHERE if is_hidden[slot] else stage.poses[slot].bounds, slot)
    for place in range(len(past.solid_items)):
        number = past.solid_items[place].number
        solid = past.poses[number].id
        slot = (
            number if number < len(stage.poses) and stage.poses[number].id == solid else find_pose(stage.poses, solid)
        )
        if slot >= 0 and is_hidden[slot]:
            past.solid_items[place] = Item(NOWHERE, number)
    refit_nodes(stage)
    refit_nodes(past)


@inline
def _place_solid(scene: Scene, slot: int, position: Vec3) -> None:
    """It leaves the tree to `_follow_poses` and `_refit_all`."""
    old = scene.poses[slot]
    if not is_zero(position - old.position):
        bounds = shifted(scene.solids[slot].bounds, position)
        scene.poses[slot] = SolidPose(old.id, position, old.basis, True, old.teleports, bounds)


@helper
def _show_unless_deep(cargo: Cargo, index: int) -> None:
    """Of two crates deep in each other, the first is the host of the second, whichever sleeps."""
    body = cargo.bodies[index]
    box = box_at_start(body)
    find_bodies(cargo, body, grown(box, -TOUCH))
    for number in cargo.found:
        other = cargo.bodies[number]
        side = min(least(box.high - box.low), least(other.bounds.high - other.bounds.low))
        if body.host == NONE and not other.is_walker and depth_between(box, box_at_start(other)) > side * DEEP_SHARE:
            if number < index:
                body.host = body.bearer = number
            else:
                wake_body(cargo, other)
                other.is_shown = False
    if body.host == NONE:
        show_body(cargo, body)


@helper
def _ride_alone(cargo: Cargo, body: CargoBody) -> None:
    """A crate on another goes as far as that has, which is lower and so has ridden already."""
    status = cargo.crowd.walkers[body.row]
    is_borne = bearer_of(cargo, body) != NONE
    carry = cargo.bodies[body.bearer].ridden if is_borne else ZERO
    if is_borne:
        bearer = cargo.bodies[body.bearer]
        status.deck_velocity = kept_to_speed(carry) + ZERO
        if not (body.was_crushed and status.deck != NO_SOLID):  # a wall may be holding it
            own_solid = cargo.crowd.physics[bearer.row].solid
            status.deck = NO_SOLID if is_zero(carry) else own_solid
    # It may just have bounced off a body that is aboard, or slid off one.
    has_left_body = status.on_ground and (
        is_crate(cargo.scene, status.support.solid)
        or (status.support.solid == NO_SOLID and status.support.block == AIR)
    )
    take_up_box(cargo, body.row, body.bounds, body.layers)
    body.is_disturbed = follow_solids(cargo, is_borne or has_left_body)
    body.has_motions, body.pushed = len(cargo.motions) > 0, cargo.pushed
    body.is_carried = cargo.is_carried or not is_zero(carry)
    if cargo.is_carried:
        body.bearer = NONE
    elif is_borne:
        status.ground_velocity = carry + ZERO
    put_body(cargo, body, cargo.crowd.positions[body.row])


@helper
def _foresee_ride(cargo: Cargo, body: CargoBody) -> None:
    """Put a walker where the solids will take it."""
    before, walker = cargo.before, cargo.before.walkers[body.row]
    if before.flags[body.row] & FROZEN or must_wait(cargo.scene, box_at_start(body)):
        return
    is_borne = bearer_of(cargo, body) != NONE
    if _has_ridden(cargo, body.row):
        put_body(cargo, body, before.positions[body.row])
        return
    take_up_box(cargo, body.row, body.bounds, body.layers)
    is_near = list_motions(cargo, before)
    has_moved = has_deck_moved(cargo, walker)
    is_adrift = not has_landed_elsewhere(cargo.scene, walker, has_moved) and (
        has_moved or not before.flags[body.row] & DRIVEN
    )
    drift = cargo.bodies[body.bearer].ridden if is_borne else walker.deck_velocity if is_adrift else ZERO
    if is_near or not is_zero(drift):
        begin_at(cargo, body.position)
        held_by = walker.deck if walker.climbing and not walker.on_ground else NO_SOLID
        footing = Footing(walker.support.solid, walker.on_ground, held_by, drift)
        put_body(cargo, body, ride(cargo, body.position, footing).position)
