"""The looks of one world's blocks, as tables that the mesher indexes."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from voxelcollide.viewer._render.arrays import Array
from voxelcollide.viewer._render.blocks.looks import quads_of
from voxelcollide.viewer._render.blocks.quads import Quad
from voxelcollide.viewer._render.blocks.textures import CUT_OUT, TILES
from voxelcollide.world import BlockType, World

# A stored position is (place in the chunk + 1) * STEPS, since shapes may reach a cell beyond their own.
STEPS = 2048
FASTEST_DRIFT = 127 / 10  # blocks a second
VERTEX = np.dtype(
    [
        ("position", "<u2", 3),
        ("occlusion", "<u2"),  # two bits for each corner of the cell's face, from 0 (open) to 3
        ("color", "u1", 4),
        ("uv", "<u2", 2),
        ("normal", "i1", 4),
        ("style", "u1", 2),  # the tile and the effect
        ("drift", "i1", 2),  # in tenths of a block a second, so that 127 is FASTEST_DRIFT
    ]
)
INSIDE = 6  # in place of a side, for a quad that no neighbor can hide
UNSHADED = 12  # in place of a ring of ambient occluders; rings 0 to 5 lie in front of a side, 6 to 11 beside the cell
_GRID = 8
_ALL_SIDES = [2**64 - 1] * 6

# Face culling uses bit masks: each side of a cell is a grid of 8 x 8 squares, one bit each. A quad is hidden if the
# neighbor's mask holds every square of the quad's footprint.
_LOOK = np.dtype(
    [
        ("first", np.intp),
        ("count", np.intp),
        ("submerged", np.intp),  # the look to use under more of the same liquid
        ("cull_group", np.int32),
        ("filled_with", np.int32),  # its cull group if that covers all six sides, or else -1
        ("opaque_mask", np.uint64, 7),  # for each side, the squares that hide any neighbor's quad
        ("group_mask", np.uint64, 7),  # and those that hide quads of the same cull group
        ("is_opaque_cube", np.bool_),
        ("is_all_border", np.bool_),
        ("occludes", np.bool_),
    ]
)
_QUAD = np.dtype(
    [
        ("side", np.intp),
        ("ring", np.intp),
        ("footprint", np.uint64),
        ("cull_group", np.int32),
        ("is_translucent", np.bool_),
        ("is_shifted", np.bool_),
    ]
)


class LookTable:
    """Numbers each block's look as it is first met. Air is 0.

    Attributes:
        looks, quads: A column for each field of `_LOOK` and `_QUAD`.
        vertices: The four vertices of each quad, as rows of 64-bit words.
        blocks: The block of each look.
    """

    def __init__(self, world: World) -> None:
        self.blocks: list[BlockType] = []
        self._world = world
        self._numbers: dict[str, int] = {}
        self._cull_groups: dict[str, int] = {}
        self._looks: list[Array] = []
        self._quads: list[Array] = []
        self._vertices: list[Array] = []
        self._quad_count = 0
        self.numbers_of(["air"])

    def numbers_of(self, names: Iterable[str]) -> Array:
        listed = list(names)
        if new := [name for name in listed if name not in self._numbers]:
            for name in new:
                self._numbers[name] = self._add_block(self._world.block_type(name))
            self.looks = _columns(self._looks)
            self.quads = _columns(self._quads)
            self.vertices = _joined(self._vertices).view("<u8").reshape(-1, 4, VERTEX.itemsize // 8)
        return np.array([self._numbers[name] for name in listed], np.uint32)

    def _add_block(self, block: BlockType) -> int:
        submerged = self._add_look(block, quads_of(block, submerged=True)) if block.liquid else None
        return self._add_look(block, quads_of(block), submerged)

    def _add_look(self, block: BlockType, quads: list[Quad], submerged: int | None = None) -> int:
        look = np.zeros(1, _LOOK)
        rows = np.zeros(len(quads), _QUAD)
        number = len(self._looks)
        opaque_mask = [0] * 7
        group_mask = [0] * 7
        cull_group = quads[-1].cull_group if quads else ""  # a waterlogged block goes with its liquid, which comes last
        for index, quad in enumerate(quads):
            side = quad.side if quad.side is not None and quad.on_border else INSIDE
            is_translucent = quad.paint.color[3] < 255
            is_shaded = quad.side is not None and not is_translucent
            ring = UNSHADED if quad.side is None or not is_shaded else quad.side + (6 if side == INSIDE else 0)
            footprint = 1 if side == INSIDE else _squares(quad, touched=True) or 1
            rows[index] = (
                side,
                ring,
                footprint,
                self._group_number(quad.cull_group) or -1,
                is_translucent,
                quad.is_shifted,
            )
            if side != INSIDE and not is_translucent and quad.paint.tile not in CUT_OUT:
                opaque_mask[side] |= _squares(quad, touched=False)
            if side != INSIDE and cull_group and quad.cull_group == cull_group:
                group_mask[side] |= footprint
        look[0] = (
            self._quad_count,
            len(quads),
            number if submerged is None else submerged,
            self._group_number(cull_group),
            self._group_number(cull_group) if group_mask[:6] == _ALL_SIDES else -1,
            opaque_mask,
            group_mask,
            opaque_mask[:6] == _ALL_SIDES,
            all(quad.on_border and quad.cull_group == cull_group for quad in quads),
            block.is_full_cube and block.color[3] == 255,
        )
        self.blocks.append(block)
        self._looks.append(look)
        self._quads.append(rows)
        self._vertices.append(_vertices(quads))
        self._quad_count += len(quads)
        return number

    def _group_number(self, cull_group: str) -> int:
        return self._cull_groups.setdefault(cull_group, len(self._cull_groups) + 1) if cull_group else 0


def _squares(quad: Quad, touched: bool) -> int:
    """The bits of the squares that a quad on a side of its cell touches, or else of those that it fills."""
    down, up = (math.floor, math.ceil) if touched else (math.ceil, math.floor)
    across, upward = (range(down(min(v) * _GRID), up(max(v) * _GRID)) for v in zip(*quad.uvs, strict=True))
    row = sum(1 << i for i in across)
    return sum(row << _GRID * j for j in upward)


def _vertices(quads: list[Quad]) -> Array:
    vertices = np.zeros((len(quads), 4), VERTEX)
    if quads:
        vertices["position"] = np.rint((np.array([quad.corners for quad in quads]) + 1) * STEPS)
        vertices["uv"] = np.rint(np.array([quad.uvs for quad in quads]) * 0xFFFF)
        vertices["color"] = [[quad.paint.color] for quad in quads]
        vertices["normal"] = np.rint([[(*(quad.normal * 127), 0)] for quad in quads])
        vertices["style"] = [[(TILES[quad.paint.tile], quad.paint.effect)] for quad in quads]
        vertices["drift"] = np.rint(np.clip([[quad.paint.drift] for quad in quads], -FASTEST_DRIFT, FASTEST_DRIFT) * 10)
    return vertices


def _joined(parts: list[Array]) -> Array:
    """Far quicker than `np.concatenate`, which compares the record types of every part."""
    return np.frombuffer(b"".join([part.tobytes() for part in parts]), parts[0].dtype)


def _columns(parts: list[Array]) -> dict[str, Array]:
    table = _joined(parts)
    return {name: table[name].copy() for name in table.dtype.names or ()}
