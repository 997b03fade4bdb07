"""The block types that one world uses, numbered as its cells store them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support import checks
from voxelcollide._support.journal import Step
from voxelcollide.kernels.core.fields import Declaration
from voxelcollide.kernels.core.vector import ZERO, Box, Triangle3
from voxelcollide.kernels.runtime import Table, dtype_of, float32
from voxelcollide.kernels.scene.blocks import INSIDE, LAVA, OTHERWISE, PASSING, UPWARD, BlockKind, ColumnBits
from voxelcollide.kernels.scene.records import CUBE_LAYER, Scene
from voxelcollide.world._blocks.block_type import BEHAVIOURS, BlockType, behaviours_of, ways_of_acting
from voxelcollide.world._blocks.minecraft import as_redefined, in_present_words, minecraft_block, unknown_block
from voxelcollide.world._blocks.states import base_name
from voxelcollide.world._storage.cells import Cells
from voxelcollide.world._storage.indexed import numbers_by_entry, used_entries

MAX_BLOCK_TYPES = 1 << 16


class Palette:
    """It only grows: numbers are never reused or changed, and 0 is air. So a reader needs no lock."""

    names: list[str]  # of `types`
    numbers: dict[str, int]  # by every spelling seen so far

    def __init__(self, scene: Scene) -> None:
        self.types: list[BlockType] = []
        self.names = []
        self.custom: dict[str, BlockType] = {}
        self.numbers = {}
        self._scene = scene
        self._kinds: list[BlockKind] = []  # each owns the boxes and triangles that its row points at
        self._rows = np.zeros(0, dtype_of(BlockKind))

    def find(self, name: str | BlockType) -> BlockType:
        """The type that a name means here. Nothing is added."""
        if isinstance(name, BlockType):
            if (own := self.find(name.name)) != name:
                raise ValueError(f"block {name.name!r} is defined otherwise in this world")
            return own
        if checks.instance(name, str, "block") in self.numbers:
            return self.types[self.numbers[name]]
        known = minecraft_block(name if base_name(name).strip() in self.custom else in_present_words(name))
        if known is None:
            raise unknown_block(name, self.custom)
        return self.types[self.numbers[known.name]] if known.name in self.numbers else as_redefined(known, self.custom)

    def plan(self, edit: PaletteEdit) -> tuple[Step, Table[BlockKind]]:
        """The step, and the kinds as they will be after it."""
        first = len(self.types)
        kinds = [kind_of(block) for block in edit.added]
        rows = self._rows
        end = len(self.types) + len(kinds)
        features = {
            name: True for block, kind in zip(edit.added, kinds, strict=True) for name in features_of(block, kind)
        }
        if end > len(rows):
            rows = np.zeros(2 * end + 16, rows.dtype)
            rows[:first] = self._rows[:first]
        if kinds:  # no cell has these numbers yet, so nothing reads their rows
            rows[first:end] = np.frombuffer(b"".join(map(bytes, kinds)), rows.dtype)
        table = Table(BlockKind, rows)

        def apply() -> None:
            if kinds:
                self._scene.assign(kinds=table, **features)
                self._rows = rows
                self._kinds[first:] = kinds
                self.types[first:] = edit.added
                self.names[first:] = [block.name for block in edit.added]
                self.custom.update(edit.custom)
            self.numbers.update(edit.numbers)

        return apply, table


class PaletteEdit:
    """Block types to add. Nothing else is touched."""

    def __init__(self, palette: Palette) -> None:
        self.added: list[BlockType] = []
        self.custom: dict[str, BlockType] = {}
        self.numbers: dict[str, int] = {}
        self._palette = palette

    def type_of(self, number: int) -> BlockType:
        types = self._palette.types
        return types[number] if number < len(types) else self.added[number - len(types)]

    def number_of(self, block: str | BlockType) -> int:
        """The number of a block that the world knows, whether or not it has used it."""
        if type(block) is str and block in self._palette.numbers:
            return self._palette.numbers[block]
        found = self._palette.find(block)
        is_redefined = found.name not in self._palette.numbers and found != minecraft_block(found.name)
        number = self.add(found, custom=is_redefined)
        if isinstance(block, str):
            self.numbers[block] = number
        return number

    def numbers_of(self, ids: NDArray[Any], names: Sequence[str]) -> Cells:
        """The number for each index into a user's palette. Only the entries that `ids` use are looked at."""
        used = used_entries(ids, len(names), _out_of_range)
        return numbers_by_entry(used, len(names), lambda index: self.number_of(names[index]))

    def add(self, block: BlockType, *, custom: bool) -> int:
        """The number of a type, which is added unless it is there. A name never gets a second meaning."""
        types = self._palette.types
        number = self._palette.numbers.get(block.name, self.numbers.get(block.name))
        if number is None:
            number = self.numbers[block.name] = len(types) + len(self.added)
            if number == MAX_BLOCK_TYPES:
                raise ValueError(f"a world can use at most {MAX_BLOCK_TYPES:,} block types")
            self.added.append(block)
            if custom:
                self.custom[block.name] = block
        elif (known := self.type_of(number)) is not block and known != block:
            meaning = "with another definition" if known.name == block.name else f"as a name of {known.name!r}"
            raise ValueError(f"block {block.name!r} is already in use in this world, {meaning}")
        return number


def _out_of_range(index: int, count: int) -> ValueError:
    return ValueError(f"ids holds {index}, out of range for a palette of {count} names")


def features_of(block: BlockType, kind: BlockKind) -> list[str]:
    """The flags of the scene that a block sets."""
    flags = {
        "has_overhangs": kind.overhangs != 0,
        "has_other_overhangs": kind.overhangs & OTHERWISE != 0,
        "has_triangles": len(kind.triangles) > 0,
        "has_triangle_blocks": len(kind.triangles) > 0,
        "has_lava": kind.liquid == LAVA,
    }
    declared = [BEHAVIOURS[name].field.scene_flag for name in behaviours_of(block)]
    return [name for name, is_set in flags.items() if is_set] + list(filter(None, declared))


def kind_of(block: BlockType) -> BlockKind:
    boxes, triangles = np.array(block.boxes, np.float64), np.array(block.triangles, np.float64)
    is_cube = block.is_full_cube and not block.one_way
    ways = ways_of_acting(block)
    has_effect = bool(ways & (INSIDE | PASSING))
    is_plain_cube = is_cube and not has_effect and block.layer == CUBE_LAYER
    is_noticed = has_effect or boxes.size + triangles.size > 0
    corners = np.concatenate([boxes.reshape(-1, 3), triangles.reshape(-1, 3)])
    margin = np.array([block.max_offset, 0, block.max_offset])
    is_under, is_over = (corners < margin).any(axis=0), (corners > 1 - margin).any(axis=0)
    overhangs = UPWARD * bool(is_over[1]) | OTHERWISE * bool(is_under.any() or is_over[::2].any())
    kind = BlockKind().assign(
        **{name: _stored(getattr(block, name), place.field) for name, place in BEHAVIOURS.items()}
    )
    return kind.assign(
        is_cube=is_cube,
        has_effect=has_effect,
        acts_in_passing=bool(ways & PASSING),
        in_column=ColumnBits(is_plain_cube or overhangs != 0, is_noticed and not is_plain_cube),
        boxes=Table(Box, boxes),
        triangles=Table(Triangle3, triangles),
        overhangs=overhangs,
        heights=(corners[:, 1].min(initial=np.inf), corners[:, 1].max(initial=-np.inf)),
        entangles=block.drag is not None,
        guides_falls=is_cube and not block.liquid and block.guides_falls,
        suffocates=block.suffocates and block.is_solid,
    )


def _stored(value: Any, declared: Declaration) -> Any:
    if declared.choices:
        return declared.choices.index(value)
    if not declared.is_single:
        return value
    return float32(value) if isinstance(value, float) else map(float32, value or ZERO)
