"""Minecraft's edge back-off: shorten a motion until the body would still have ground under it."""

from __future__ import annotations

from voxelcollide.kernels.core.tolerances import SKIN, TOUCH
from voxelcollide.kernels.core.vector import Box, Vec3, gaps, greatest, shifted, with_y
from voxelcollide.kernels.movement.mover import Mover
from voxelcollide.kernels.movement.slide import VerticalSweep
from voxelcollide.kernels.movement.stride import ground_within, stride
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import Nearby

BACK_OFF = 0.05


@helper
def has_box_below(near: Nearby, at: Vec3, depth: float) -> bool:
    body = shifted(near.body, at)
    inset = Vec3(TOUCH, 0.0, TOUCH)
    probe = Box(with_y(body.low + inset, at.y - depth - SKIN), with_y(body.high - inset, at.y))
    ensure_gathered(near, probe)
    found = False
    for obstacle in near.obstacles:
        found |= not obstacle.is_triangle and greatest(gaps(probe, obstacle.bounds)) < 0.0
    return found


@helper
def _keeps_footing(mover: Mover, start: VerticalSweep, x: float, z: float, among_triangles: bool) -> bool:
    wish = Vec3(x, 0.0, z)
    depth = mover.settings.step_height
    if not among_triangles:
        return has_box_below(mover, start.at + wish, depth)
    # A probe cannot tell a steep face from ground, or see where a wall deflects the body, so try the stride itself.
    contacts = len(mover.contacts)
    end = stride(mover, start, wish, rising=False).end
    mover.contacts.truncate(contacts)
    return end.stopped or ground_within(mover, end.at, depth - max(start.at.y - end.at.y, 0.0) + SKIN).stopped


@inline
def _shortened(distance: float) -> float:
    return 0.0 if abs(distance) <= BACK_OFF else distance - BACK_OFF if distance > 0.0 else distance + BACK_OFF


@helper
def back_off(mover: Mover, start: VerticalSweep, wish: Vec3, among_triangles: bool) -> Vec3:
    """X alone, Z alone, then both together."""
    x, z = wish.x, wish.z
    if among_triangles and _keeps_footing(mover, start, x, z, among_triangles):
        return wish
    while x != 0.0 and not _keeps_footing(mover, start, x, 0.0, among_triangles):
        x = _shortened(x)
    while z != 0.0 and not _keeps_footing(mover, start, 0.0, z, among_triangles):
        z = _shortened(z)
    # Minecraft stops shortening once X or Z is zero. Among triangles, what is left of the other must be tested too.
    while (x != 0.0 or z != 0.0) if among_triangles else (x != 0.0 and z != 0.0):
        if _keeps_footing(mover, start, x, z, among_triangles):
            break
        x, z = _shortened(x), _shortened(z)
    return Vec3(x, wish.y, z)
