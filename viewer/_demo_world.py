"""The world of `voxelcollide demo`: hills of blocks, with a plaza of stairs and mesh ramps."""

from __future__ import annotations

import math

from voxelcollide.world import World, generate_terrain

_PLAZA = 13
_RAMP_HEIGHT = 4
_RAMPS = ((20, "#5fa8d3"), (35, "#62b66b"), (45, "#e0b040"), (60, "#d1604f"))  # the last is too steep to walk up

Point = tuple[float, float, float]


def demo_world(seed: int = 0) -> World:
    world = generate_terrain(seed, size=96)
    x, y, z = map(math.floor, world.spawn or (0, 0, 0))
    world.fill((x - _PLAZA - 2, y, z - _PLAZA - 2), (x + _PLAZA + 2, y + 40, z + _PLAZA + 2), "air")
    world.fill((x - _PLAZA, y - 12, z - _PLAZA), (x + _PLAZA, y - 1, z + _PLAZA), "stone_bricks")
    edge = z + _PLAZA - 2  # of the terrace that the ramps and the stairs lead to
    world.fill((x - _PLAZA, y, edge), (x + _PLAZA, y + _RAMP_HEIGHT - 1, z + _PLAZA), "oak_planks")
    for index, (degrees, color) in enumerate(_RAMPS):
        world.add_mesh(
            _ramp(4, _RAMP_HEIGHT / math.tan(math.radians(degrees))), (x - 12 + 5 * index, y, edge), color=color
        )
    for step in range(_RAMP_HEIGHT):
        row = edge - _RAMP_HEIGHT + step
        world.fill((x + 9, y, row), (x + 12, y + step, row), "oak_planks")
        world.fill((x + 9, y + step, row), (x + 12, y + step, row), "oak_stairs[facing=south]")
    world.spawn = (x + 0.5, y, z - 5.5)
    return world


def _ramp(width: float, length: float) -> list[tuple[Point, Point, Point]]:
    """A wedge that rises towards +Z and ends at z = 0."""
    (a, b, c), (d, e, f) = [((x, 0.0, -length), (x, _RAMP_HEIGHT, 0.0), (x, 0.0, 0.0)) for x in (0.0, width)]
    return [(a, b, e), (a, e, d), (a, c, b), (d, e, f)]
