"""The path of `box_path.py` among whole cubes, by their bit masks. It declines whatever is out of the ordinary."""

from __future__ import annotations

from voxelcollide.kernels.core.tolerances import OVERLAP, SKIN, TOUCH
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, absolute, greatest, horizontal, shifted, swept
from voxelcollide.kernels.movement.box_path import GROUNDED, LOOK, X, falls_short, first_axis, has_tiny_part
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
from voxelcollide.kernels.scene.nearby import Nearby


@inline
def is_among_cubes(mover: Mover, wish: Vec3) -> bool:
    """Whether the cubes cover all that a short move could meet, after reading them if need be."""
    needed = swept(mover.body, wish)
    if mover.scene.has_triangle_blocks:
        needed = with_slopes(mover.settings, needed, wish)
    return cubes_cover(mover, needed) or read_cubes(mover, needed, mover.settings.snap_down)


@inline
def route_among_cubes(mover: Mover, wish: Vec3, history: int) -> tuple[bool, Vec3]:
    """Whether this path can tell where a short move ends, and if so its offset."""
    if not is_among_cubes(mover, wish):
        return False, ZERO
    if mover.cubes.bits == 0:
        return not has_tiny_part(wish), wish + ZERO
    offset = _collide(mover, mover.body, wish)
    is_landing = (wish.y <= -TOUCH) & (offset.y != wish.y)
    if has_tiny_part(wish) and not is_landing:  # only a landing shows that the body comes up against a box
        return False, ZERO
    return not (falls_short(offset, wish) and _may_step(mover, wish, offset, is_landing, history)), offset


@inline
def stands_on_cube(near: Nearby, at: Vec3) -> bool:
    box = shifted(near.body, at)
    layer, level = nearest_level(near, box.low.y)
    room = box.low.y - level
    return (room >= -TOUCH) & (room <= SKIN) & (layers_in_line(near.cubes, box, TOUCH) & top_bit_below(layer) != 0)


@inline
def _clipped(distance: float, room: float) -> float:
    done = min(abs(distance), room)
    return 0.0 if done < TOUCH else done if distance > 0.0 else -done


@inline
def _collide(near: Nearby, box: Box, wish: Vec3) -> Vec3:
    cubes = near.cubes
    y = _clipped(wish.y, room_along_y(near, box, wish.y > 0.0))
    box = shifted(box, Vec3(0.0, y, 0.0))
    beside = cubes_in(cubes, layers_of(near, box, TOUCH))
    if beside == 0:
        return Vec3(_clipped(wish.x, abs(wish.x)), y, _clipped(wish.z, abs(wish.z)))
    if first_axis(wish) == X:
        x = _clipped(wish.x, room_along_x(cubes, box, beside, wish.x > 0.0))
        z = _clipped(wish.z, room_along_z(cubes, shifted(box, Vec3(x, 0.0, 0.0)), beside, wish.z > 0.0))
    else:
        z = _clipped(wish.z, room_along_z(cubes, box, beside, wish.z > 0.0))
        x = _clipped(wish.x, room_along_x(cubes, shifted(box, Vec3(0.0, 0.0, z)), beside, wish.x > 0.0))
    return Vec3(x, y, z)


@helper
def _may_step(mover: Mover, wish: Vec3, plain: Vec3, is_landing: bool, history: int) -> bool:
    """Whether a step could get a blocked body farther. The only heights to try are those between two layers."""
    if not (is_landing or history == GROUNDED or (history == LOOK and stands_on_cube(mover, ZERO))):
        return False
    base = plain.y if is_landing else 0.0
    layer = first_layer(mover, base, TOUCH)
    if (
        floor_of(mover, layer) - base >= TOUCH
        or floor_of(mover, layer + 1) - base <= mover.settings.step_height + TOUCH
    ):
        return True
    if is_landing:  # it has tried this level already
        return False
    level = _collide(mover, mover.body, horizontal(wish))
    return greatest(horizontal(absolute(level) - absolute(plain))) > OVERLAP
