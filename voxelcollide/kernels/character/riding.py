"""What moving ground does to a player before it moves itself: solids carry and push it, and conveyors carry it."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.collision import turned
from voxelcollide.kernels.character.controls import was_held
from voxelcollide.kernels.character.decks import has_deck_moved, has_landed_elsewhere, leave_deck, note_ride
from voxelcollide.kernels.character.fields import CRAWLING, FLYING, GLIDING, SNEAK_KEY, Walker
from voxelcollide.kernels.character.sailing import NO_RIDE, sail
from voxelcollide.kernels.character.state import Player, as_support, take_size
from voxelcollide.kernels.core.limits import kept_in_world, kept_to_speed
from voxelcollide.kernels.core.rotation import of_degrees
from voxelcollide.kernels.core.tolerances import OVERLAP, PROGRESS, SKIN
from voxelcollide.kernels.core.vector import ZERO, Vec3, grown, horizontal, is_zero, length, normalized, shifted
from voxelcollide.kernels.movement.box_path import GROUNDED
from voxelcollide.kernels.movement.move import UNGUARDED, MoveRules, move
from voxelcollide.kernels.movement.riding import (
    Footing,
    Ride,
    find_motions,
    leave_unwatched_solids,
    ride,
)
from voxelcollide.kernels.movement.solid_motion import displacement
from voxelcollide.kernels.movement.stride import ground_within, support_at
from voxelcollide.kernels.runtime import Table, helper, inline
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.nearby import begin_query
from voxelcollide.kernels.scene.nearby_solids import find_solids
from voxelcollide.kernels.scene.records import AIR, NO_SOLID, SolidPose, find_pose, surface_velocity_of

# A crushed player ducks only if that puts the crush off by this share of a tick, as it does under a ceiling.
DUCKING_GAIN = 1 / 64
# No swimmer rises this fast, so one that does has jumped from a deck that is awash.
LEAP_SPEED = 0.25
NUDGES = 8  # directions


@inline
def follow_ground(player: Player, seen: Table[SolidPose]) -> bool:
    """Returns whether a solid has crushed the player since its last tick."""
    walker, scene = player.walker, player.scene
    ridden = follow_solids(player, seen, in_step=False) if may_be_moved(player) else ZERO
    if walker.carry_ticks > 0:  # a frame may hold several ticks, all before its steps
        ridden = walker.carried if is_zero(ridden) and not walker.is_adrift else ridden
        walker.carry_ticks = walker.carry_ticks - 1 if walker.on_ground or not is_zero(walker.deck_velocity) else 0
        walker.carried = walker.carried if walker.carry_ticks > 0 else ZERO
    is_crushed = walker.was_crushed
    report_ride(walker, ridden)
    if scene.has_materials and walker.on_ground:
        _follow_conveyor(player)
    return is_crushed


@inline
def report_ride(walker: Walker, ridden: Vec3) -> None:
    walker.ground_velocity, walker.ground_turn = ridden, walker.carried_turn
    walker.carried_turn, walker.was_crushed = ZERO, False


@inline
def may_be_moved(player: Player) -> bool:
    return player.scene.has_moved_solids or player.walker.deck != NO_SOLID


@helper
def follow_solids(player: Player, seen: Table[SolidPose], in_step: bool) -> Vec3:
    """Ride from where the solids were seen. Returns how far its ground went. It notes a turn or a crush for later.

    A driven walker rides both in its ticks and `in_step`, and drifts in whichever sees its deck move.
    """
    walker = player.walker
    is_crushed, ridden = False, ZERO
    has_motions = find_motions(player, seen)
    if (in_step or walker.carry_ticks > 0) and not has_deck_moved(player, walker):
        player.ride_ticks = 0.0
    elif player.earlier_ticks > 0.0 and player.earlier_ticks != player.ride_ticks:
        player.ride_ticks = _time_of_deck(player)
    consider_deck(player)
    result = sail(player, seen, footing_of(player)) if has_motions and player.scene.has_ships else NO_RIDE
    has_sailed = result.carrier != NO_RIDE.carrier
    if has_motions or not is_zero(walker.deck_velocity * player.ride_ticks):
        result = result if has_sailed else _ride_or_duck(player)
        _take_ride(player, result)
        if was_held(walker, SNEAK_KEY) and walker.on_ground and not is_zero(result.ground_turn):
            _keep_footing(player, normalized(result.ground_turn))
        is_crushed, ridden = result.crush.start < math.inf, result.ground_velocity
        if in_step:
            walker.is_adrift = result.carrier == NO_SOLID and not is_zero(result.drift)
            ridden = result.drift if walker.is_adrift else ridden
    if not (has_sailed or is_crushed or walker.crushed or _is_only_in_its_ship(player, seen)):
        player.position, is_crushed = leave_unwatched_solids(player, player.position)
    _arrive(player, player.position)
    walker.was_crushed |= is_crushed
    return ridden


@helper
def _time_of_deck(player: Player) -> float:
    """Of this frame's ticks and the last one's, the number that better fits how far its deck has moved."""
    now, earlier, velocity = player.ride_ticks, player.earlier_ticks, player.walker.deck_velocity
    for motion in player.motions:
        if motion.old.id == player.walker.deck:
            moved = displacement(motion.old, motion.new, player.position)
            return now if length(moved - velocity * now) < length(moved - velocity * earlier) else earlier
    return now if player.walker.deck != NO_SOLID else earlier


@helper
def _keep_footing(player: Player, turn: Vec3) -> None:
    """A body does not turn with its ground, so an edge can slip from under a sneaking one. Nudge it back on."""
    _arrive(player, player.position)
    depth = player.settings.step_height + SKIN
    if ground_within(player, ZERO, depth).stopped:
        return
    slip = length(turn - Vec3(0.0, 0.0, 1.0)) * length(horizontal(player.body.high)) + PROGRESS
    for attempt in range(2 * NUDGES):
        sine, cosine = of_degrees(attempt * (360.0 / NUDGES))
        nudge = Vec3(sine, 0.0, cosine) * (slip * (1 + attempt // NUDGES))
        if cast(player, ZERO, nudge, KEEP_SKIN).obstacle < 0 and ground_within(player, nudge, depth).stopped:
            player.position += nudge
            return


@helper
def _is_only_in_its_ship(player: Player, seen: Table[SolidPose]) -> bool:
    """As on land, a door that has closed on it or a block that was put on it does not push it out."""
    scene, walker = player.scene, player.walker
    ship = walker.support.solid if walker.support.solid != NO_SOLID else walker.deck
    slot, index = find_pose(scene.poses, ship), find_pose(seen, ship)
    if (
        slot < 0
        or index < 0
        or len(scene.solids[slot].blocks) == 0
        or seen[index].teleports != scene.poses[slot].teleports
    ):
        return False
    find_solids(player, scene, grown(shifted(player.body, player.position), -OVERLAP))
    return len(player.solid_slots) == 1 and player.solid_slots[0] == slot


@inline
def consider_deck(player: Player) -> None:
    """Let go of its deck if something else holds it. In flight, that velocity becomes its own."""
    walker = player.walker
    if walker.deck == NO_SOLID or player.ride_ticks == 0.0:
        return
    if walker.on_ground and walker.support.solid != walker.deck and player.tuning.keeps_ground_velocity:
        _board_support(player)
    has_moved = has_deck_moved(player, walker)
    is_swimming = (walker.in_water or walker.in_lava) and player.velocity.y < LEAP_SPEED
    if walker.mode & (FLYING | GLIDING) and not walker.on_ground:
        player.velocity += walker.deck_velocity / player.tuning.tick_length
        leave_deck(walker)
    elif _is_held(walker) and has_moved:
        walker.deck_velocity = ZERO
    elif _is_held(walker) or is_swimming or has_landed_elsewhere(player.scene, walker, has_moved):
        leave_deck(walker)


@inline
def _board_support(player: Player) -> None:
    """It may have gone on past the edge of the moving solid that it landed on, so that none is under it to carry it."""
    walker = player.walker
    for motion in player.motions:
        if motion.old.id == walker.support.solid:
            moved = displacement(motion.old, motion.new, player.position)
            walker.deck, walker.deck_velocity = motion.old.id, kept_to_speed(moved / max(player.ride_ticks, 1.0)) + ZERO


@inline
def _is_held(walker: Walker) -> bool:
    return walker.climbing or walker.entangled


@inline
def footing_of(player: Player) -> Footing:
    walker = player.walker
    is_held = _is_held(walker) and (not walker.on_ground or walker.support.solid == walker.deck)
    held_by = walker.deck if is_held else NO_SOLID
    return Footing(walker.support.solid, walker.on_ground, held_by, walker.deck_velocity * player.ride_ticks)


@helper
def _ride_or_duck(player: Player) -> Ride:
    """Take the tallest pose that is not crushed, or else the one that lasts longest."""
    walker, footing = player.walker, footing_of(player)
    best = ride(player, player.position, footing)
    for pose in range(walker.pose + 1, CRAWLING + 1):
        if best.crush.start < math.inf:
            take_size(player, pose)
            ducked = ride(player, player.position, footing)
            if ducked.crush.start > best.crush.start + DUCKING_GAIN:
                best = ducked
                walker.pose = pose
    take_size(player, walker.pose)
    return best


@inline
def _take_ride(player: Player, ridden: Ride) -> None:
    walker, player.position = player.walker, ridden.position
    walker.carried_turn = both_turns(walker.carried_turn, ridden.ground_turn)
    note_ride(walker, ridden, player.ride_ticks)
    if not player.tuning.keeps_ground_velocity or walker.mode == FLYING:
        walker.deck_velocity = ZERO


@helper
def both_turns(first: Vec3, second: Vec3) -> Vec3:
    """Each is a `ground_turn`. They multiply as complex numbers do."""
    if is_zero(first) or is_zero(second):
        return second if is_zero(first) else first
    return normalized(turned(first, second))


@helper
def _follow_conveyor(player: Player) -> None:
    walker, scene = player.walker, player.scene
    support = walker.support
    if support.block == AIR and support.solid == NO_SOLID:  # its position was set
        support = as_support(support_at(player, ZERO).source)
        _arrive(player, player.position)
        slot = find_pose(scene.poses, support.solid)
        if slot >= 0 and len(scene.solids[slot].material) > 0:
            walker.support = support
    velocity = surface_velocity_of(scene, support)
    if not is_zero(velocity):
        velocity *= player.tuning.tick_length
        walker.ground_velocity += velocity
        _arrive(player, player.position + move(player, velocity, MoveRules(GROUNDED, UNGUARDED))[0].at)


@inline
def _arrive(player: Player, position: Vec3) -> None:
    player.position = kept_in_world(position)
    begin_query(player, player.position, player.body, player.own_filter)
