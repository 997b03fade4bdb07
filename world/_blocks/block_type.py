"""What a kind of block is: its shape, its color, and how it treats a character."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import AABB, TriangleMesh, Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, VectorLike
from voxelcollide.kernels.core.vector import Cell
from voxelcollide.kernels.scene.records import offset_in
from voxelcollide.world._blocks.colors import Color, ColorLike, color_of, guess_color

BoxTuple: TypeAlias = tuple[float, float, float, float, float, float]

FULL_CUBE: tuple[BoxTuple, ...] = ((0.0, 0.0, 0.0, 1.0, 1.0, 1.0),)
LIQUIDS = (None, "water", "lava")
BUBBLES = (None, "up", "down")
FACINGS = (None, "north", "south", "west", "east")
SOURCE_HEIGHT = 8 / 9
MAX_OFFSET = 0.25
MAX_NAME_LENGTH = 512
MAX_SURFACE_SPEED = 100.0


@dataclass(frozen=True, init=False, repr=False, kw_only=True)
class BlockType:
    """A kind of block. `World.define_block` takes the same arguments, and `World.block_type` returns one.

    Attributes:
        name: As `World.get_block` gives it.
        boxes: Collision boxes (x0, y0, z0, x1, y1, z1) in the cell's own coordinates, from -1 to 2. The default is a
            full cube, unless the block has triangles, or is a liquid or a powder. With none, bodies pass through.
        triangles: Collision triangles, in the same coordinates.
        color: Red, green, blue and alpha from 0 to 255. The default is guessed from the name.
        slipperiness: Times 0.91, the share of speed that is kept each tick on top of it. Ice has 0.98.
        speed_factor: Multiplies horizontal speed each tick, in it or on it. Soul sand has 0.4.
        jump_factor: Multiplies the speed of a jump from it. Honey has 0.5.
        bounce: The share of falling speed that is returned, unless sneaking. Slime has 1.
        springy: Walking on it is slowed, as on slime.
        sticky_sides: A character that falls along its side slides slowly, as on honey.
        climbable: A character with its feet in the cell climbs, as on a ladder.
        one_way: Its boxes hold only what is above them, and a sneaking character sinks through, as on scaffolding.
        liquid: None, "water" or "lava": how a character swims in the cell.
        liquid_height: The liquid's surface within the cell, unless the same liquid is above. A current runs
            towards lower neighbours.
        waterlogged: The liquid only surrounds the block, as with kelp or a wet fence.
        drag: None, or the factors by which it shortens the motion of a character inside, as a cobweb does.
        surface_velocity: In blocks per 1/20 s. It carries a character that stands on it, as a conveyor does.
        layer: A bit set. A body or a query meets the block only if its mask shares a bit with it.
        falling: The liquid is a waterfall: beside a wall, its current runs down.
        bubbles: None, "up" or "down": the way that the liquid carries things, as a bubble column does.
        powder: As powder snow, it holds only leather boots and stops a long fall, and its `drag` acts only on a
            character whose feet are in it. It has no other shape.
        soul: Soul speed works on it.
        suffocates: It eases out a character that is inside it. By default a full cube does, unless it is `one_way`.
        max_offset: Up to 0.25, as for bamboo: how far its shape may be shifted along X and Z. See `offset_at`.
        ladder_facing: None, or "north", "south", "west" or "east": it is a ladder that faces that way.
        hatch_facing: Likewise for an open trapdoor, which is climbable right above a ladder that faces the same way.
        guides_falls: If it is a full cube, a `falling` liquid beside it pulls down. Ice does not.
        hurts: A `Navigator` keeps off it, unless it is given a cost. By default only lava does.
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
    liquid: str | None
    liquid_height: float
    waterlogged: bool
    drag: Vec3 | None
    surface_velocity: Vec3
    layer: int
    falling: bool
    bubbles: str | None
    powder: bool
    soul: bool
    suffocates: bool
    max_offset: float
    ladder_facing: str | None
    hatch_facing: str | None
    guides_falls: bool
    hurts: bool

    def __init__(
        self,
        name: str,
        *,
        boxes: Iterable[Iterable[float] | AABB] | None = None,
        triangles: ArrayLike | TriangleMesh = (),
        color: ColorLike | None = None,
        slipperiness: float = 0.6,
        speed_factor: float = 1.0,
        jump_factor: float = 1.0,
        bounce: float = 0.0,
        springy: bool = False,
        sticky_sides: bool = False,
        climbable: bool = False,
        one_way: bool = False,
        liquid: str | None = None,
        liquid_height: float = SOURCE_HEIGHT,
        waterlogged: bool = False,
        drag: VectorLike | None = None,
        surface_velocity: VectorLike = (0, 0, 0),
        layer: int = 1,
        falling: bool = False,
        bubbles: str | None = None,
        powder: bool = False,
        soul: bool = False,
        suffocates: bool | None = None,
        max_offset: float = 0.0,
        ladder_facing: str | None = None,
        hatch_facing: str | None = None,
        guides_falls: bool = True,
        hurts: bool | None = None,
    ) -> None:
        if not checks.instance(name, str, "name").strip() or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
            raise ValueError(f"name must be 1 to {MAX_NAME_LENGTH} printable characters, not {name[:80]!r}")
        powder = checks.flag(powder, "powder")
        max_offset = checks.number(max_offset, "max_offset", 0, MAX_OFFSET)
        surface = triangles.triangles if isinstance(triangles, TriangleMesh) else checks.triangles(triangles)
        if boxes is None:
            boxes = () if len(surface) or powder or (liquid and not waterlogged) else FULL_CUBE
        vars(self).update(
            name=name,
            boxes=_boxes(boxes),
            triangles=tuple(tuple(Vec3(*vertex) for vertex in t) for t in _near_cell(surface, "triangles").tolist()),
            color=guess_color(name) if color is None else color_of(color),
            slipperiness=checks.number(slipperiness, "slipperiness", 0.05, 1.09),
            speed_factor=checks.number(speed_factor, "speed_factor", 0, 4),
            jump_factor=checks.number(jump_factor, "jump_factor", 0, 100),
            bounce=checks.number(bounce, "bounce", 0, 4),
            springy=checks.flag(springy, "springy"),
            sticky_sides=checks.flag(sticky_sides, "sticky_sides"),
            climbable=checks.flag(climbable, "climbable"),
            one_way=checks.flag(one_way, "one_way"),
            liquid=_one_of(liquid, "liquid", LIQUIDS),
            liquid_height=checks.number(liquid_height, "liquid_height", 0, 1),
            waterlogged=checks.flag(waterlogged, "waterlogged"),
            drag=None if drag is None else Vec3(*(checks.number(f, "drag", 0, 4) for f in checks.vector(drag, "drag"))),
            surface_velocity=checks.vector(surface_velocity, "surface_velocity", MAX_SURFACE_SPEED),
            layer=checks.layers(layer, "layer"),
            falling=checks.flag(falling, "falling"),
            bubbles=_one_of(bubbles, "bubbles", BUBBLES),
            powder=powder,
            soul=checks.flag(soul, "soul"),
            max_offset=max_offset,
            ladder_facing=_one_of(ladder_facing, "ladder_facing", FACINGS),
            hatch_facing=_one_of(hatch_facing, "hatch_facing", FACINGS),
            guides_falls=checks.flag(guides_falls, "guides_falls"),
        )
        given = {"suffocates": suffocates, "hurts": hurts}
        for key, implied in self._implied().items():
            vars(self)[key] = implied if given[key] is None else checks.flag(given[key], key)
        if self.one_way and self.triangles:
            raise ValueError("one_way needs a shape of boxes, not of triangles")
        if self.waterlogged and not self.liquid:
            raise ValueError('waterlogged needs a liquid, such as liquid="water"')
        if powder and self.is_solid:
            raise ValueError("powder cannot have boxes or triangles: its shape depends on the character")
        if max_offset:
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

    def replace(self, **changes: Any) -> BlockType:
        """A copy with some fields changed, such as `name`, to pass to `World.define_block`.

        Where `suffocates` and `hurts` have their defaults, they follow the new shape and liquid.
        """
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        defaults = {key for key, implied in self._implied().items() if own[key] == implied}
        return BlockType(**{key: value for key, value in own.items() if key not in defaults} | changes)

    def _implied(self) -> dict[str, bool]:
        """The defaults that depend on other fields."""
        return {"suffocates": self.is_full_cube and not self.one_way, "hurts": self.liquid == "lava"}

    def __repr__(self) -> str:
        return f"<BlockType {self.name!r}: {len(self.boxes)} boxes, {len(self.triangles)} triangles>"


def _one_of(value: str | None, name: str, choices: tuple[str | None, ...]) -> str | None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {choices}, not {value!r}")
    return value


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
