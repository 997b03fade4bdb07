"""What a kind of block is: its shape, its color, and how it treats a character."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import AABB, TriangleMesh, Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, VectorLike
from voxelcollide._support.fields import checked_value, description, document, places_in
from voxelcollide.kernels.core.vector import Cell
from voxelcollide.kernels.scene.blocks import BlockKind
from voxelcollide.kernels.scene.records import offset_in
from voxelcollide.world._blocks.colors import Color, ColorLike, color_of, guess_color

BoxTuple: TypeAlias = tuple[float, float, float, float, float, float]
Liquid: TypeAlias = Literal["water", "lava"]
Bubbles: TypeAlias = Literal["up", "down"]
Facing: TypeAlias = Literal["north", "south", "west", "east"]
RailShape: TypeAlias = Literal[
    "north_south", "east_west", "ascending_north", "ascending_south", "ascending_west", "ascending_east",
    "north_west", "north_east", "south_west", "south_east",
]  # fmt: skip
RailPower: TypeAlias = Literal["boost", "brake"]

FULL_CUBE: tuple[BoxTuple, ...] = ((0.0, 0.0, 0.0, 1.0, 1.0, 1.0),)
MAX_NAME_LENGTH = 512
BEHAVIOURS = places_in(BlockKind)
DEFAULTS = {
    name: checked_value(place.field, place.hint, place.field.default, name) for name, place in BEHAVIOURS.items()
}


class BlockProperties(TypedDict, total=False):
    """The keyword arguments of `BlockType`, which documents them, and of `World.define_block`."""

    boxes: Iterable[Iterable[float] | AABB] | None
    triangles: ArrayLike | TriangleMesh
    color: ColorLike | None
    slipperiness: float
    speed_factor: float
    jump_factor: float
    bounce: float
    springy: bool
    sticky_sides: bool
    climbable: bool
    one_way: bool
    liquid: Liquid | None
    liquid_height: float
    waterlogged: bool
    drag: VectorLike | None
    surface_velocity: VectorLike
    layer: int
    falling: bool
    bubbles: Bubbles | None
    powder: bool
    soul: bool
    suffocates: bool | None
    max_offset: float
    ladder_facing: Facing | None
    hatch_facing: Facing | None
    guides_falls: bool
    hurts: bool | None
    rail: RailShape | None
    rail_power: RailPower | None


@dataclass(frozen=True, init=False, repr=False, kw_only=True)
class BlockType:
    """A kind of block. `World.define_block` takes the same arguments, and `World.block_type` returns one.

    Attributes:
        name: As `World.get_block` gives it.
        boxes: Collision boxes (x0, y0, z0, x1, y1, z1) in the cell's own coordinates, from -1 to 2. The default is a
            full cube, unless the block has triangles, or is a liquid, a powder or a rail. With none, bodies pass
            through.
        triangles: Collision triangles, in the same coordinates.
        color: Red, green, blue and alpha from 0 to 255. The default is guessed from the name.
    """

    name: str
    boxes: tuple[BoxTuple, ...]
    triangles: tuple[tuple[Vec3, Vec3, Vec3], ...]
    color: Color
    slipperiness: float
    speed_factor: float
    jump_factor: float
    bounce: float
    springy: bool
    sticky_sides: bool
    climbable: bool
    one_way: bool
    liquid: Liquid | None
    liquid_height: float
    waterlogged: bool
    drag: Vec3 | None
    surface_velocity: Vec3
    layer: int
    falling: bool
    bubbles: Bubbles | None
    powder: bool
    soul: bool
    suffocates: bool
    max_offset: float
    ladder_facing: Facing | None
    hatch_facing: Facing | None
    guides_falls: bool
    hurts: bool
    rail: RailShape | None
    rail_power: RailPower | None

    def __init__(self, name: str, **properties: Unpack[BlockProperties]) -> None:
        if not checks.instance(name, str, "name").strip() or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
            raise ValueError(f"name must be 1 to {MAX_NAME_LENGTH} printable characters, not {name[:80]!r}")
        own = vars(self)
        own.update(DEFAULTS)
        for key, value in properties.items():
            if key in BEHAVIOURS:
                own[key] = checked_value(BEHAVIOURS[key].field, BEHAVIOURS[key].hint, value, key)
            elif key not in BlockProperties.__annotations__:
                raise TypeError(
                    f"a block has no property {key!r}; choose from {', '.join(BlockProperties.__annotations__)}"
                )
        boxes, triangles, color = properties.get("boxes"), properties.get("triangles", ()), properties.get("color")
        surface = triangles.triangles if isinstance(triangles, TriangleMesh) else checks.triangles(triangles)
        if boxes is None:
            is_open = self.powder or self.rail or (self.liquid and not self.waterlogged)
            boxes = () if len(surface) or is_open else FULL_CUBE
        own.update(
            name=name,
            boxes=_boxes(boxes),
            triangles=tuple(tuple(Vec3(*vertex) for vertex in t) for t in _near_cell(surface, "triangles").tolist()),
            color=guess_color(name) if color is None else color_of(color),
        )
        own.update({key: implied for key, implied in self._implied().items() if own[key] is None})
        self._check_together()

    def _check_together(self) -> None:
        if self.one_way and self.triangles:
            raise ValueError("one_way needs a shape of boxes, not of triangles")
        if self.waterlogged and not self.liquid:
            raise ValueError('waterlogged needs a liquid, such as liquid="water"')
        if self.rail_power and not self.rail:
            raise ValueError('rail_power needs a rail, such as rail="north_south"')
        if self.powder and self.is_solid:
            raise ValueError("powder cannot have boxes or triangles: its shape depends on the character")
        if max_offset := self.max_offset:
            sideways = np.concatenate([np.reshape(shape, (-1, 3))[:, ::2] for shape in (self.boxes, self.triangles)])
            _near_cell(np.array([sideways - max_offset, sideways + max_offset]), "shapes, with their max_offset,")

    @property
    def is_solid(self) -> bool:
        """Whether it has anything to collide with."""
        return bool(self.boxes or self.triangles)

    @property
    def is_full_cube(self) -> bool:
        """Whether its shape is exactly its cell."""
        return self.boxes == FULL_CUBE and not self.triangles and not self.max_offset

    def offset_at(self, cell: Iterable[float]) -> Vec3:
        """How far its shape is shifted in a cell: zero, unless it has a `max_offset`."""
        return offset_in(Cell(*checks.cell(cell, "cell")), self.max_offset) + (0, 0, 0)

    def replace(self, *, name: str | None = None, **changes: Unpack[BlockProperties]) -> BlockType:
        """A copy with some fields changed, such as `name`, to pass to `World.define_block`.

        Where `suffocates` and `hurts` have their defaults, they follow the new shape and liquid.
        """
        own: Any = {"boxes": self.boxes, "triangles": self.triangles, "color": self.color} | behaviours_of(self)
        return BlockType(self.name if name is None else name, **own | changes)

    def _implied(self) -> dict[str, bool]:
        """The defaults that depend on other fields."""
        return {"suffocates": self.is_full_cube and not self.one_way, "hurts": self.liquid == "lava"}

    def __repr__(self) -> str:
        return f"<BlockType {self.name!r}: {len(self.boxes)} boxes, {len(self.triangles)} triangles>"


document(BlockType, {name: description(place.field) for name, place in BEHAVIOURS.items()})


def behaviours_of(block: BlockType) -> dict[str, Any]:
    """Those that differ from their defaults."""
    defaults = DEFAULTS | block._implied()
    return {name: value for name, default in defaults.items() if (value := getattr(block, name)) != default}


def ways_of_acting(block: BlockType) -> int:
    """The bits INSIDE, PASSING and PUSHING of all its behaviours together."""
    return functools.reduce(operator.or_, (BEHAVIOURS[name].field.applies for name in behaviours_of(block)), 0)


def _boxes(boxes: Iterable[Iterable[float] | AABB]) -> tuple[BoxTuple, ...]:
    if not isinstance(boxes, Iterable):
        raise TypeError(f"boxes must be a list of (x0, y0, z0, x1, y1, z1), not {boxes!r}")
    listed: list[Any] = [(*box.min, *box.max) if isinstance(box, AABB) else box for box in boxes]
    array = checks.numbers(listed, "boxes").astype(np.float64)
    if listed and array.shape[1:] != (6,):
        raise ValueError(f"boxes must be a list of (x0, y0, z0, x1, y1, z1), not an array of shape {array.shape}")
    array = _near_cell(array.reshape(-1, 6), "boxes")
    if (array[:, :3] > array[:, 3:]).any():
        raise ValueError("each of boxes must list its lowest corner first")
    return tuple(map(tuple, array.tolist()))


def _near_cell(coordinates: Floats, name: str) -> Floats:
    if not ((coordinates >= -1) & (coordinates <= 2)).all():
        raise ValueError(f"{name} may reach one cell beyond their own, so every coordinate must be from -1 to 2")
    return coordinates
