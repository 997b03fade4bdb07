"""A kind of block as kernels see it. Each behaviour of a block is declared here."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.fields import setting
from voxelcollide.kernels.core.tolerances import ALL_LAYERS
from voxelcollide.kernels.core.vector import ZERO, Box, Interval, Triangle3, Vec3
from voxelcollide.kernels.runtime import Record, Table, inline

DRY, WATER, LAVA = range(3)
NO_BUBBLES, RISING_BUBBLES, SINKING_BUBBLES = range(3)
FACINGS = (None, "north", "south", "west", "east")
RAIL_SHAPES = (
    *(None, "north_south", "east_west"),
    *("ascending_north", "ascending_south", "ascending_west", "ascending_east"),
    *("north_west", "north_east", "south_west", "south_east"),
)
NO_RAIL = 0
UNPOWERED, BOOST, BRAKE = range(3)
SOURCE_LEVEL = 8 / 9
ORDINARY_SLIPPERINESS = 0.6

# How a behaviour acts, if not only from under the feet. Shortcuts pass over a block that has none of these.
INSIDE = 1  # on a body that is in its cell
PASSING = 2  # on one that passed through its cell in a move
PUSHING = 4  # it moves a body, so a navigator must try a way through it

# How a shape overhangs its cell. Nearly all that do are fences and walls, which reach only into the cell above.
UPWARD, OTHERWISE = 1, 2


class ColumnBits(NamedTuple):
    """Cells that lie on top of each other, as bit masks with the lowest cell first.

    A shape that overhangs its cell is in both masks.
    """

    cubes: int  # whole cubes on CUBE_LAYER that do nothing to a body but stop it
    others: int  # anything else that a body could meet or feel


class BlockKind(Record):
    """A `BlockType`. What is not declared follows from its shape and from the rest."""

    is_cube: bool  # the common case, which needs no look at the tables
    has_effect: bool  # it acts on a body that is inside its cell
    acts_in_passing: bool
    in_column: ColumnBits  # its bits there: neither is set for a block that bodies pass without noticing
    layer: int = setting(
        "A bit set. A body or a query meets the block only if its mask shares a bit with it.", 0, ALL_LAYERS, default=1
    )
    boxes: Table[Box]
    triangles: Table[Triangle3]
    overhangs: int  # UPWARD, OTHERWISE, both or neither
    heights: Interval  # of its shape, within the cell
    one_way: bool = setting(
        "Its boxes hold only what is above them, and a sneaking character sinks through, as on scaffolding."
    )
    slipperiness: float = setting(
        "Times 0.91, the share of speed that is kept on top of it. Slime has 0.8, ice 0.98 and blue ice 0.989.",
        0.05,
        1.09,
        default=ORDINARY_SLIPPERINESS,
        is_single=True,
        scene_flag="has_slipperiness",
    )
    speed_factor: float = setting(
        "Multiplies horizontal speed each tick, in it or on it. Soul sand and honey have 0.4.",
        0,
        4,
        default=1,
        is_single=True,
        scene_flag="has_speed_factors",
    )
    jump_factor: float = setting(
        "Multiplies the speed of a jump from it. Honey has 0.5.",
        0,
        100,
        default=1,
        is_single=True,
        scene_flag="has_jump_factors",
    )
    bounce: float = setting(
        "The share of falling speed that is returned, unless sneaking. Slime has 1, and beds 0.66.",
        0,
        4,
        is_single=True,
        scene_flag="has_bounces",
    )
    springy: bool = setting("Walking on it is slowed, as on slime.", scene_flag="has_springs")
    sticky_sides: bool = setting("A character that falls along its side slides slowly, as on honey.", applies=PASSING)
    climbable: bool = setting(
        "A character with its feet in the cell climbs by jumping or by pushing on a wall, as on ladders and vines.",
        applies=INSIDE,
    )
    ladder_facing: int = setting("It is a ladder that faces this way.", choices=FACINGS, default=None)
    hatch_facing: int = setting(
        "It is an open trapdoor, which is climbable right above a ladder that faces the same way.",
        choices=FACINGS,
        default=None,
        applies=INSIDE,
    )
    liquid: int = setting(
        "How a character swims in the cell.", choices=(None, "water", "lava"), default=None, applies=INSIDE
    )
    liquid_height: float = setting(
        "The liquid's surface within the cell, unless the same liquid is above. Currents run towards lower neighbours.",
        0,
        1,
        default=SOURCE_LEVEL,
        is_single=True,
    )
    waterlogged: bool = setting("The liquid only surrounds the block, as with kelp or a wet fence.")
    falling: bool = setting("The liquid is a waterfall: beside a wall, its current runs down.")
    guides_falls: bool = setting("If it is a full cube, it is such a wall. Ice and frosted ice are not.", default=True)
    bubbles: int = setting(
        "The way that the liquid carries things, as a bubble column does.",
        choices=(None, "up", "down"),
        default=None,
        applies=INSIDE | PUSHING,
        scene_flag="has_bubbles",
    )
    entangles: bool  # it has a drag
    drag: Vec3 = setting(
        "None, or the factors by which it shortens the motion of a character inside, as cobwebs and berry bushes do.",
        0,
        4,
        default=None,
        applies=PASSING,
        is_single=True,
    )
    powder: bool = setting(
        "As powder snow, it holds only leather boots and stops a fall of over 2.5, and its `drag` acts only on a "
        "character whose feet are in it. It has no other shape.",
        applies=PASSING,
    )
    surface_velocity: Vec3 = setting(
        "In blocks per 1/20 s. It carries what stands on it, as a conveyor does.",
        -100,
        100,
        default=ZERO,
        applies=PUSHING,
        scene_flag="has_materials",
    )
    soul: bool = setting("Soul speed works on it, as on soul sand and soul soil.")
    suffocates: bool = setting(
        "It eases out a character that is inside it. By default a full cube does, unless it is `one_way`. Glass, "
        "leaves, copper grates and mangrove roots do not; soul sand, mud, farmland and paths do.",
        default=None,
    )
    hurts: bool = setting(
        "A `Navigator` keeps off it, unless it is given a cost. By default only lava does. So do fire, lit campfires, "
        "magma, cactus, sweet berries, wither roses and powder snow.",
        default=None,
    )
    rail: int = setting(
        "It is a rail that joins these sides, which an entity with `rails` follows. North is -Z, and west is -X.",
        choices=RAIL_SHAPES,
        default=None,
    )
    rail_power: int = setting(
        "What the rail does to a cart: a powered rail boosts it when it is lit, and else brakes it.",
        choices=(None, "boost", "brake"),
        default=None,
    )
    max_offset: float = setting(
        "How far its shape may be shifted along X and Z: 0.25 for bamboo, and 0.125 for dripstone. See `offset_at`.",
        0,
        0.25,
    )


@inline
def has_shape(kind: BlockKind) -> bool:
    return len(kind.boxes) + len(kind.triangles) > 0
