"""The path of `box_path.py` among whole cubes, by their bit masks. It declines whatever is out of the ordinary."""

from __future__ import annotations

from voxelcollide.kernels.core.tolerances import OVERLAP, SKIN, TOUCH
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, absolute, greatest, horizontal, shifted, swept
from voxelcollide.kernels.movement.box_path import (
    GROUNDED,
    LOOK,
    X,
    falls_short,
    first_axis,
    has_tiny_part,
    unless_tiny,
)
from voxelcollide.kernels.movement.mover import Mover
from voxelcollide.kernels.movement.stride import with_slopes
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.cubes import (
    cubes_cover,
    cubes_in,
    first_layer,
    floor_of,
    layers_in_line,
    layers_of,
    nearest_level,
    read_cubes,
    room_along_x,
    room_along_y,
    room_along_z,
    top_bit_below,
)
from voxelcollide.kernels.scene.nearby import Cubes


@inline
def is_among_cubes(mover: Mover, wish: Vec3) -> bool:
    """Whether the cubes cover all that a short move could meet, after reading them if need be."""
    needed = swept(mover.body, wish)
    if mover.scene.has_triangle_blocks:
        needed = with_slopes(mover.settings, needed, wish)
    return cubes_cover(mover, needed) or read_cubes(mover, needed, mover.settings.snap_down)


@inline
def route_among_cubes(cubes: Cubes, body: Box, step_height: float, wish: Vec3, history: int) -> tuple[bool, Vec3]:
    """Whether this path can tell where a move ends that the cubes cover, and if so its offset."""
    if cubes.bits == 0:
        return not has_tiny_part(wish), wish + ZERO
    offset = _collide(cubes, body, wish)
    is_landing = (wish.y <= -TOUCH) & (offset.y != wish.y)
    if not is_landing and has_tiny_part(wish):  # only a landing shows that the body comes up against a box
        return False, ZERO
    if not falls_short(offset, wish):
        return True, offset
    if is_landing:  # it has tried this level already
        return not _has_step(cubes, step_height, offset.y), offset
    is_grounded = history == GROUNDED or (history == LOOK and stands_on_cube(cubes, body))
    return not (is_grounded and _may_step(cubes, body, step_height, wish, offset)), offset


@inline
def stands_on_cube(cubes: Cubes, box: Box) -> bool:
    layer, level = nearest_level(cubes, box.low.y)
    room = box.low.y - level
    return (room >= -TOUCH) & (room <= SKIN) & (layers_in_line(cubes, box, TOUCH) & top_bit_below(layer) != 0)


@inline
def _clipped(distance: float, room: float) -> float:
    room = max(room, 0.0)
    return unless_tiny(min(max(distance, -room), room))


@inline
def _collide(cubes: Cubes, box: Box, wish: Vec3) -> Vec3:
    y = _clipped(wish.y, room_along_y(cubes, box, wish.y > 0.0))
    box = shifted(box, Vec3(0.0, y, 0.0))
    beside = cubes_in(cubes, layers_of(cubes, box, TOUCH))
    if beside == 0:
        return Vec3(unless_tiny(wish.x), y, unless_tiny(wish.z))
    if first_axis(wish) == X:
        x = _clipped(wish.x, room_along_x(cubes, box, beside, wish.x > 0.0))
        z = _clipped(wish.z, room_along_z(cubes, shifted(box, Vec3(x, 0.0, 0.0)), beside, wish.z > 0.0))
    else:
        z = _clipped(wish.z, room_along_z(cubes, box, beside, wish.z > 0.0))
        x = _clipped(wish.x, room_along_x(cubes, shifted(box, Vec3(0.0, 0.0, z)), beside, wish.x > 0.0))
    return Vec3(x, y, z)


@inline
def _has_step(cubes: Cubes, step_height: float, base: float) -> bool:
    """Whether there is a height to try over `base`. The only ones are those between two layers."""
    layer = first_layer(cubes, base, TOUCH)
    return floor_of(cubes, layer) - base >= TOUCH or floor_of(cubes, layer + 1) - base <= step_height + TOUCH


@helper
def _may_step(cubes: Cubes, body: Box, step_height: float, wish: Vec3, plain: Vec3) -> bool:
    """Whether a step from where it stands could get a blocked body farther."""
    if _has_step(cubes, step_height, 0.0):
        return True
    level = _collide(cubes, body, horizontal(wish))
    return greatest(horizontal(absolute(level) - absolute(plain))) > OVERLAP
