"""Telling floors from roofs, by what a vertical line passes through.

Blocks, boxes and triangles all become crossings of that line, which face up or down. A gap between two crossings is
inside a solid if more of those above it face up, and more of those below it face down. So closed shapes are solid
even where they touch or overlap, and a lone sheet, such as a lid over an arena, encloses nothing.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from voxelcollide import Vec3
from voxelcollide._support.checks import Floats
from voxelcollide._support.forks import cached_property
from voxelcollide.kernels.scene.records import CHUNK_BITS, CHUNK_SIZE
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._queries.body import Body
from voxelcollide.world._spawn.surfaces import are_walkable, collides_with, top_of, triangles_of
from voxelcollide.world._world import World, storage_of

_UP, _DOWN = 1, -1
_REACH = 384  # blocks are looked at this far above and below a spot: the height of a Minecraft world
_HALL = 8  # a closed mesh with this much room over a floor inside it is a hall or a skybox
_THICKEST_ROOF = 3  # in blocks; more is taken for the ground above a cave, unless they are of these kinds:
_BUILT = re.compile(r"brick|planks|concrete|glass|wool|slab|stairs")
_LID = re.compile(r"(?:bedrock|barrier)\b")  # a roof whatever hangs from it, as in the Nether
# The lines beside a spot count too, or the top of a wall and the eaves would pass for ground. The nearest come first.
_OFFSETS = sorted(itertools.product((0, -1, 1, -4, 4), repeat=2), key=lambda offset: math.hypot(*offset))
_OFF_EDGE = 1.234e-4, 2.718e-4  # a line through an edge would cross both of its triangles


class _SurfaceCrossing(NamedTuple):
    height: float
    facing: int
    is_walkable: bool = False
    thickness: float = 0  # of natural blocks in the run that it tops, which tells a roof from the ground over a cave


class _Storey(NamedTuple):
    floor: float
    is_under_roof: bool  # rather than under the sky or deep in the ground


class Storeys:
    """The storeys of a world, for one body."""

    def __init__(self, world: World, body: Body) -> None:
        self._world = world
        self._body = body
        self._view = storage_of(world).view()

    def is_upstairs(self, spot: Vec3, ground: float | None) -> bool:
        """Whether the spot is on the roof or ceiling of a floor. With `ground`, of one that is nearer that height."""
        for x, z in _OFFSETS:
            distance = max(abs(x), abs(z))
            storeys = list(self._storeys(spot + (x, 0, z)))
            # Further off only a roof counts: a yard is not upstairs for having the ground floor of a house beside it.
            for upper, lower in itertools.pairwise(storeys if distance <= 1 else storeys[:2]):
                if (
                    lower.is_under_roof
                    and abs(upper.floor - spot.y) <= distance + self._body.width + 0.5
                    and lower.floor <= spot.y - self._body.height
                    and (ground is None or abs(lower.floor - ground) < abs(spot.y - ground))
                ):
                    return True
        return False

    def enclosure(self, spot: Vec3) -> tuple[bool, bool]:
        """Whether a body there is inside a closed mesh, and whether it sees the back of a triangle close overhead."""
        waist = spot.y + self._body.height / 2
        for upper, lower, is_solid in _gaps(sorted(self._triangle_crossings(spot), reverse=True)):
            if lower.height <= waist < upper.height:
                return is_solid, upper.facing == _UP and upper.height - spot.y <= _HALL
        return False, False

    def _storeys(self, point: Vec3) -> Iterator[_Storey]:
        """From the top down: the highest surface, and then each floor with room for the body."""
        crossings = sorted([*self._block_crossings(point), *self._triangle_crossings(point)], reverse=True)
        yield from (_Storey(top.height, False) for top in crossings[:1])
        thickness = 0.0
        for upper, lower, is_solid in _gaps(crossings):
            thickness += upper.thickness
            if lower.is_walkable and upper.height - lower.height >= self._body.height and not is_solid:
                yield _Storey(lower.height, thickness <= _THICKEST_ROOF)
                thickness = 0

    def _block_crossings(self, point: Vec3) -> Iterator[_SurfaceCrossing]:
        """The top and the bottom of each run of solid blocks."""
        x, y, z = map(math.floor, point)
        run: list[tuple[int, BlockType]] = []
        for layer in range((y - _REACH) >> CHUNK_BITS, ((y + _REACH) >> CHUNK_BITS) + 1):
            cells = self._view.chunks.get((x >> CHUNK_BITS, layer, z >> CHUNK_BITS))
            if cells is not None:
                numbers = enumerate(cells[x % CHUNK_SIZE, :, z % CHUNK_SIZE].tolist(), layer * CHUNK_SIZE)
                run += [
                    (height, self._solid_types[number]) for height, number in numbers if number in self._solid_types
                ]
        for _, group in itertools.groupby(enumerate(run), lambda item: item[1][0] - item[0]):
            heights, blocks = zip(*(item for _, item in group), strict=True)
            thickness = -math.inf if _LID.match(blocks[-1].name) else sum(not _BUILT.search(b.name) for b in blocks)
            yield _SurfaceCrossing(heights[-1] + top_of(blocks[-1]), _UP, True, thickness)
            yield _SurfaceCrossing(heights[0], _DOWN)

    def _triangle_crossings(self, point: Vec3) -> Iterator[_SurfaceCrossing]:
        triangles, (west, east, north, south) = self._triangles
        x, z = point.x + _OFF_EDGE[0], point.z + _OFF_EDGE[1]
        rows = np.flatnonzero((west <= x) & (x <= east))
        rows = rows[(north[rows] <= z) & (z <= south[rows])]
        if not len(rows):
            return
        corners = triangles[rows] - (x, 0, z)
        crosses = np.cross(np.roll(corners, -1, axis=1), np.roll(corners, -2, axis=1))
        weights = crosses[..., 1]  # barycentric, but for their sum
        is_crossed = (weights > 0).all(axis=1) | (weights < 0).all(axis=1)
        normals = crosses[is_crossed].sum(axis=1)
        heights = (weights * corners[..., 1])[is_crossed].sum(axis=1) / normals[:, 1]
        is_walkable = are_walkable(normals, self._body, _UP)
        # Rounded, so that faces which touch are sorted by their facing.
        yield from map(
            _SurfaceCrossing, heights.round(4).tolist(), np.sign(normals[:, 1]).tolist(), is_walkable.tolist()
        )

    @cached_property
    def _solid_types(self) -> dict[int, BlockType]:
        types = enumerate(self._view.palette.types)
        return {number: block for number, block in types if block.is_solid and collides_with(self._body, block)}

    @cached_property
    def _triangles(self) -> tuple[Floats, list[Floats]]:
        """Those of meshes and boxes, with their least and greatest X, and Z."""
        parts = [triangles_of(solid) for solid in self._world.solids if solid.layer & self._body.mask]
        triangles = np.concatenate([np.zeros((0, 3, 3)), *parts])
        return triangles, [reduce(pick, triangles[..., axis].T) for axis in (0, 2) for pick in (np.minimum, np.maximum)]


def _gaps(crossings: list[_SurfaceCrossing]) -> Iterator[tuple[_SurfaceCrossing, _SurfaceCrossing, bool]]:
    """Each pair of neighbours among crossings that run downward, and whether a solid lies between them."""
    above, below = 0, sum(each.facing for each in crossings)
    for upper, lower in itertools.pairwise(crossings):
        above, below = above + upper.facing, below - upper.facing
        is_hall = lower.is_walkable and upper.height - lower.height > _HALL
        yield upper, lower, above > 0 > below and not is_hall
