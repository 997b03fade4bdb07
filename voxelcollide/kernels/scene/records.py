"""A world as kernels see it: a hash table of chunks, the kinds of block, and a tree of solids."""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

from voxelcollide.kernels.core.fields import MAX_ID, UNIT, field
from voxelcollide.kernels.core.rotation import Basis, to_world
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.kernels.core.vector import ZERO, Box, Cell, Vec3, touches
from voxelcollide.kernels.geometry.bvh import Item, Node
from voxelcollide.kernels.geometry.mesh_tree import MeshTree
from voxelcollide.kernels.runtime import Int32, Record, Table, UInt16, float32, helper, inline
from voxelcollide.kernels.scene.blocks import BlockKind, ColumnBits

CHUNK_BITS = 4
CHUNK_SIZE = 1 << CHUNK_BITS
ALL_OF_COLUMN = (1 << CHUNK_SIZE) - 1
AIR = 0
CUBE_LAYER = 1  # the default layer of a block, and the only one whose cubes have bit masks
NO_SOLID = 0
KEPT_EDITS = 16


class Source(NamedTuple):
    """What an obstacle belongs to: a block in a cell, a solid, or both: a block in a ship's own cell."""

    cell: Cell
    block: int
    solid: int


NO_CELL = Cell(0, 0, 0)
NO_SOURCE = Source(NO_CELL, AIR, NO_SOLID)
# The edge of the loaded land has no block and no solid, so whatever asks for a block or a solid passes it over.
UNLOADED = Source(Cell(0, 1, 0), AIR, NO_SOLID)


class Patch(NamedTuple):
    """Some columns of a streamed world: see `land.py`."""

    x: int
    z: int
    loaded: int  # a bit for each


class ChunkSlot(Record):
    """A slot of the hash table. The slot of an emptied chunk keeps its key, with no cells."""

    taken: UInt16  # these three share a word, since a large flat world is mostly slots
    overhangs: UInt16  # those of all its kinds of block
    layers: Int32  # above this many, every cell is air
    key: Cell
    columns: Table[Int32]  # the cells as packed ColumnBits, indexed [x, z]. Even a free slot has them
    cells: Table[UInt16]  # indexed [x, y, z]
    revision: int
    generation: int  # the cells may be written in place while it equals the scene's


class SolidRow(MeshTree):
    """A ship, a mesh or else a box, in its own coordinates."""

    bounds: Box
    layer: int
    material: Table[BlockKind]  # one row, or none
    blocks: Table[Scene]  # of a ship: one row, which has no solids. Otherwise none
    serial: int  # differs between two solids that have had the same id
    is_driven: bool  # by an entity
    is_dynamic: bool  # that entity
    mask: int  # of that entity


class SolidPose(NamedTuple):
    """A solid's point `q` lies at `position + to_world(basis, q)`."""

    id: int = field("The solid's id.", 1, MAX_ID, default=None, name="solid")
    position: Vec3 = field("Where its origin is.", -MAX_COORDINATE, MAX_COORDINATE, default=None)
    basis: Basis = field("Its X, Y and Z in the world.", -UNIT, UNIT, default=None, name="axes")
    has_moved: bool = field("Whether it ever has.")
    teleports: int = field(
        "How often it was teleported. It sweeps nothing between two poses that differ in this.", 0, MAX_ID
    )
    bounds: Box = field(
        "Its lowest and highest corner in the world.", -4 * MAX_COORDINATE, 4 * MAX_COORDINATE, default=None
    )


class SolidTree(Record):
    """Where the solids are at one moment."""

    stamp: int  # two trees with the same stamp are the same
    poses: Table[SolidPose]  # by ascending id
    solid_items: Table[Item]
    solid_nodes: Table[Node]


class Scene(SolidTree):
    revision: int
    generation: int
    chunks: Table[ChunkSlot]  # a power of two of them, at most half taken
    block_bounds: Box  # around every block
    kinds: Table[BlockKind]
    solids: Table[SolidRow]  # in the order of `poses`
    is_of_ship: bool
    is_streamed: bool
    land: Table[Patch]  # of a streamed world: a power of two of them, at most half taken
    # These spare a world the cost of what it has never used. Each may only skip work: set, it changes no result.
    has_overhangs: bool
    has_other_overhangs: bool  # than upward ones
    has_triangles: bool  # or turned boxes
    has_triangle_blocks: bool
    has_moved_solids: bool
    has_ships: bool
    has_driven_solids: bool
    has_materials: bool  # on solids, or conveyors among the blocks
    has_slipperiness: bool  # other than the ordinary
    has_speed_factors: bool
    has_jump_factors: bool
    has_springs: bool
    has_bounces: bool
    has_lava: bool
    has_bubbles: bool
    shuns_shortcuts: bool  # tests set it, to compare the general path with that among cubes
    edit_count: int  # of the edits to blocks
    edits: Annotated[Table[Box], KEPT_EDITS]  # a ring: a box around each of the latest


@inline
def is_unloaded(source: Source) -> bool:
    return (source.block == AIR) & (source.cell.y == UNLOADED.cell.y)


@inline
def cell_of(point: Vec3) -> Cell:
    return Cell(math.floor(point.x), math.floor(point.y), math.floor(point.z))


@inline
def corner_of(cell: Cell) -> Vec3:
    return Vec3(float(cell.x), float(cell.y), float(cell.z))


@inline
def center_of(cell: Cell) -> Vec3:
    return corner_of(cell) + Vec3(0.5, 0.5, 0.5)


@inline
def side_of(side: int) -> Cell:
    """The step to one of a cell's four neighbours: -X, +X, -Z and +Z."""
    sign = 2 * (side & 1) - 1
    return Cell(sign, 0, 0) if side < 2 else Cell(0, 0, sign)


@helper
def offset_in(cell: Cell, limit: float) -> Vec3:
    """How far Minecraft shifts a plant in this column. Of its 64-bit hash only bits 16 to 27 are used."""
    bits = (1 << 28) - 1
    seed = ((cell.x * 3129871) ^ (cell.z * 116129781)) & bits
    seed = ((seed * seed & bits) * 42317861 + seed * 11) >> 16
    x, z = (float32((seed & 15) / 15) - 0.5) / 2, (float32((seed >> 8 & 15) / 15) - 0.5) / 2
    return Vec3(min(max(x, -limit), limit), 0.0, min(max(z, -limit), limit))


@inline
def chunk_key(cell: Cell) -> Cell:
    return Cell(cell.x >> CHUNK_BITS, cell.y >> CHUNK_BITS, cell.z >> CHUNK_BITS)


@inline
def chunk_bounds(key: Cell) -> Box:
    return Box(corner_of(key) * CHUNK_SIZE, (corner_of(key) + Vec3(1.0, 1.0, 1.0)) * CHUNK_SIZE)


@inline
def index_in_chunk(cell: Cell) -> int:
    mask = CHUNK_SIZE - 1
    return ((cell.x & mask) * CHUNK_SIZE + (cell.y & mask)) * CHUNK_SIZE + (cell.z & mask)


@inline
def column_index(x: int, z: int) -> int:
    mask = CHUNK_SIZE - 1
    return (x & mask) * CHUNK_SIZE + (z & mask)


@inline
def column_in(chunk: ChunkSlot, x: int, z: int) -> ColumnBits:
    packed = chunk.columns[column_index(x, z)]
    return ColumnBits(packed & ALL_OF_COLUMN, packed >> CHUNK_SIZE & ALL_OF_COLUMN)


@inline
def packed_column(column: ColumnBits) -> int:
    """`cubes` in the lower half of a signed Int32, and `others` in the upper."""
    sign = 1 << CHUNK_SIZE - 1
    return column.cubes | ((column.others ^ sign) - sign) * (ALL_OF_COLUMN + 1)


@inline
def bits_below(layer: int) -> int:
    """The bits of all lower layers of a column. No layer is beyond 32; the mask tells the compiler so."""
    return (1 << (layer & 63)) - 1


@inline
def layers_between(chunk: ChunkSlot, low: int, high: int) -> int:
    """The bits of those of a chunk's layers that lie from one height to another, both included."""
    base = chunk.key.y * CHUNK_SIZE
    return bits_below(min(max(high + 1 - base, 0), CHUNK_SIZE)) & ~bits_below(min(max(low - base, 0), CHUNK_SIZE))


@inline
def same_cell(a: Cell, b: Cell) -> bool:
    return (a.x == b.x) & (a.y == b.y) & (a.z == b.z)


@inline
def same_source(a: Source, b: Source) -> bool:
    return (a.solid == b.solid) & (a.block == b.block) & same_cell(a.cell, b.cell)


@inline
def hash_of(cell: Cell) -> int:
    """Stays below 2^63 for coordinates up to 2^31, so Python's integers and the compiler's agree."""
    mixed = cell.x * 0x2C1B3C6D + cell.y * 0x297A2D39 + cell.z * 0x1B873593
    mixed = ((mixed ^ (mixed >> 15)) & 0x7FFFFFFF) * 0x45D9F3B
    return mixed >> 16


@inline
def first_slot(chunks: Table[ChunkSlot], key: Cell) -> int:
    return hash_of(key) & (len(chunks) - 1)


@inline
def _holds_another(chunk: ChunkSlot, key: Cell) -> bool:
    """Whether a slot is taken by another key. It is one branch, since whether a chunk exists is hard to predict."""
    return ((chunk.key.x ^ key.x) | (chunk.key.y ^ key.y) | (chunk.key.z ^ key.z)) * chunk.taken != 0


@inline
def find_chunk(chunks: Table[ChunkSlot], key: Cell) -> ChunkSlot:
    """The slot that holds `key`, or the free one that would. It has no cells if the chunk is empty."""
    slot = first_slot(chunks, key)
    while _holds_another(chunks[slot], key):
        slot = (slot + 1) & (len(chunks) - 1)
    return chunks[slot]


@inline
def overhanging(column: ColumnBits) -> int:
    """The bits of the cells whose shapes overhang them."""
    return column.cubes & column.others


@inline
def may_touch_solid(tree: SolidTree, region: Box) -> bool:
    """Whether a region touches the one box around all solids."""
    return len(tree.solid_nodes) > 0 and touches(tree.solid_nodes[0].bounds, region)


@inline
def block_at(scene: Scene, cell: Cell) -> int:
    cells = find_chunk(scene.chunks, chunk_key(cell)).cells
    return cells[index_in_chunk(cell)] if len(cells) > 0 else AIR


@helper
def kind_at(scene: Scene, cell: Cell) -> BlockKind:
    return scene.kinds[block_at(scene, cell)]


@inline
def kind_in_mask(scene: Scene, cell: Cell, mask: int) -> BlockKind:
    """The block in a cell; air if it is on none of these layers."""
    kind = kind_at(scene, cell)
    return kind if kind.layer & mask else scene.kinds[AIR]


@helper
def find_pose(poses: Table[SolidPose], solid_id: int) -> int:
    """The solid's index, or -1."""
    low, high = 0, len(poses)
    while low < high:
        half = (low + high) // 2
        if poses[half].id < solid_id:
            low = half + 1
        else:
            high = half
    return low if low < len(poses) and poses[low].id == solid_id else -1


@helper
def material_of(scene: Scene, solid_id: int) -> BlockKind:
    """Air stands for no material: it has the ordinary friction, and no other behaviour."""
    slot = find_pose(scene.poses, solid_id) if scene.has_materials else -1
    return scene.solids[slot].material[0] if slot >= 0 and len(scene.solids[slot].material) > 0 else scene.kinds[AIR]


@inline
def is_ship(scene: Scene, solid_id: int) -> bool:
    slot = find_pose(scene.poses, solid_id) if scene.has_ships else -1
    return slot >= 0 and len(scene.solids[slot].blocks) > 0


@helper
def blocks_in(scene: Scene, solid_id: int) -> Scene:
    """The blocks of a ship; for anything else, those of the world."""
    slot = find_pose(scene.poses, solid_id) if scene.has_ships else -1
    return scene.solids[slot].blocks[0] if slot >= 0 and len(scene.solids[slot].blocks) > 0 else scene


@inline
def kind_met(scene: Scene, source: Source) -> BlockKind:
    """The block or the material of an obstacle."""
    if source.block == AIR:
        return material_of(scene, source.solid)
    return scene.kinds[source.block] if source.solid == NO_SOLID else blocks_in(scene, source.solid).kinds[source.block]


@helper
def surface_velocity_of(scene: Scene, ground: Source) -> Vec3:
    """How fast a conveyor carries what stands on it, in the world's axes."""
    if ground.solid == NO_SOLID:
        return ZERO if ground.block == AIR or not scene.has_materials else kind_at(scene, ground.cell).surface_velocity
    slot = find_pose(scene.poses, ground.solid) if scene.has_materials else -1
    if slot < 0:
        return ZERO
    blocks = scene.solids[slot].blocks
    kind = kind_at(blocks[0], ground.cell) if len(blocks) > 0 else material_of(scene, ground.solid)
    return to_world(scene.poses[slot].basis, kind.surface_velocity)


@inline
def is_one_way(solid: SolidRow) -> bool:
    return len(solid.material) > 0 and solid.material[0].one_way
