"""The block types that one world uses, numbered as its cells store them."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support import checks
from voxelcollide.kernels.core.vector import ZERO, Box, Triangle3
from voxelcollide.kernels.runtime import Table, dtype_of, float32
from voxelcollide.kernels.scene.records import BlockKind, Scene
from voxelcollide.world._blocks.block_type import LIQUIDS, BlockType
from voxelcollide.world._blocks.minecraft import AIR, ladder_and_hatch_facing, minecraft_block, unknown_block

MAX_BLOCK_TYPES = 1 << 16


class Palette:
    """Numbers are never reused or changed, and 0 is air."""

    def __init__(self, scene: Scene) -> None:
        self.types: list[BlockType] = []
        self.custom: dict[str, BlockType] = {}
        self.overhangs = np.zeros(0, np.bool_)
        self._scene = scene
        self._numbers: dict[str, int] = {}  # by every spelling seen so far
        self._kinds: list[BlockKind] = []  # each keeps its shape's memory alive
        self._rows = np.zeros(0, dtype_of(BlockKind))
        self.add(AIR)

    def find(self, name: str | BlockType) -> BlockType:
        """The type that a name means here. Nothing is added."""
        if isinstance(name, BlockType):
            if (own := self.find(name.name)) != name:
                raise ValueError(f"block {name.name!r} is defined otherwise in this world")
            return own
        if checks.instance(name, str, "block") in self._numbers:
            return self.types[self._numbers[name]]
        known = minecraft_block(name)
        if known is None:
            raise unknown_block(name, self.custom)
        return self.custom.get(known.name, known)

    def number_of(self, block: str | BlockType) -> int:
        name = self.find(block).name if isinstance(block, BlockType) else block
        try:
            return self._numbers[name]
        except (KeyError, TypeError):
            return int(self.numbers_of([name])[0])

    def numbers_of(self, names: Iterable[str]) -> NDArray[np.uint16]:
        """The number of each name. If one is refused, none is added."""
        found = [(name, self.find(name)) for name in names]
        self._check_room(len({block.name for _, block in found} - self._numbers.keys()))
        for name, block in found:
            self._numbers[name] = self._numbers[block.name] if block.name in self._numbers else self.add(block)
        return np.array([self._numbers[name] for name, _ in found], np.uint16)

    def define(self, block: BlockType) -> None:
        if block.name not in self._numbers:
            self.add(block)
            self.custom[block.name] = block
        elif self.find(block.name) != block:
            raise ValueError(f"block {block.name!r} is already in use in this world, with another definition")

    def add(self, block: BlockType) -> int:
        self._check_room(1)
        number, kind = len(self.types), _kind_of(block)
        if number == len(self._rows):
            rows, self._rows = self._rows, np.zeros(2 * number + 16, self._rows.dtype)
            self._rows[:number] = rows
            self.overhangs = np.resize(self.overhangs, len(self._rows))
            self._scene.kinds = Table(BlockKind, self._rows)
        self._rows[number], self.overhangs[number] = np.frombuffer(kind.memory, self._rows.dtype)[0], kind.overhangs
        self._scene.has_overhangs |= kind.overhangs
        self._scene.has_triangles |= bool(block.triangles)
        self._scene.has_speed_factors |= kind.speed_factor != 1
        self._scene.has_springs |= kind.springy
        self._kinds.append(kind)
        self.types.append(block)
        self._numbers[block.name] = number
        return number

    def _check_room(self, count: int) -> None:
        if len(self.types) + count > MAX_BLOCK_TYPES:
            raise ValueError(f"a world can use at most {MAX_BLOCK_TYPES:,} block types")


def _kind_of(block: BlockType) -> BlockKind:
    boxes, triangles = np.array(block.boxes, np.float64), np.array(block.triangles, np.float64)
    ladder_facing, hatch_facing = ladder_and_hatch_facing(block.name)
    return BlockKind().assign(
        is_cube=block.is_full_cube and not block.one_way,
        has_effect=bool(block.liquid or block.drag or block.sticky_sides or block.climbable or hatch_facing),
        boxes=Table(Box, boxes),
        triangles=Table(Triangle3, triangles),
        overhangs=any(((shape < 0) | (shape > 1)).any() for shape in (boxes, triangles)),
        one_way=block.one_way,
        # Minecraft holds these as float32, and a tick is exact only if they are rounded alike.
        slipperiness=float32(block.slipperiness),
        speed_factor=float32(block.speed_factor),
        jump_factor=float32(block.jump_factor),
        bounce=float32(block.bounce),
        liquid_height=float32(block.liquid_height),
        drag=map(float32, block.drag or ZERO),
        entangles=block.drag is not None,
        springy=block.springy,
        sticky_sides=block.sticky_sides,
        climbable=block.climbable,
        liquid=LIQUIDS.index(block.liquid),
        waterlogged=block.waterlogged,
        ladder_facing=ladder_facing,
        hatch_facing=hatch_facing,
    )
