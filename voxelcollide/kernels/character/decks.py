"""A body that jumps or falls from a moving solid, its deck, keeps that solid's velocity until something holds it.

That velocity is apart from its own, so no drag takes it away, and a jump on a deck lands where it would on land.
"""

from __future__ import annotations

from voxelcollide.kernels.character.fields import Status
from voxelcollide.kernels.core.limits import kept_to_speed
from voxelcollide.kernels.core.vector import ZERO
from voxelcollide.kernels.movement.riding import Ride, Rider
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.records import NO_SOLID, Scene, find_pose


@inline
def leave_deck(status: Status) -> None:
    status.deck, status.deck_velocity = NO_SOLID, ZERO


@helper
def has_deck_moved(rider: Rider, status: Status) -> bool:
    """Among the listed motions."""
    has_moved = False
    for motion in rider.motions:
        has_moved |= motion.old.id == status.deck
    return has_moved


@inline
def has_landed_elsewhere(scene: Scene, status: Status, deck_has_moved: bool) -> bool:
    """Whether it stands on anything but its moving deck. If that was removed, it falls as from one that moves on."""
    is_on_deck = status.deck != NO_SOLID and status.support.solid == status.deck
    return status.on_ground and not (is_on_deck and (deck_has_moved or find_pose(scene.poses, status.deck) < 0))


@inline
def note_ride(status: Status, ridden: Ride, ticks: float) -> None:
    """`ticks` is the time that the ride stands for."""
    if ridden.carrier != NO_SOLID:
        status.deck, status.deck_velocity = ridden.carrier, kept_to_speed(ridden.ground_velocity / max(ticks, 1.0))
    elif ticks > 0.0:
        status.deck_velocity = ridden.drift / ticks + ZERO
