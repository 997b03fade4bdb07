"""The kernels by which a world's storage keeps its scene up to date."""

from __future__ import annotations

from voxelcollide.kernels.core.limits import WHOLE_WORLD
from voxelcollide.kernels.core.rotation import turned_bounds
from voxelcollide.kernels.core.vector import NOWHERE, Box, Cell, grown, shifted, union
from voxelcollide.kernels.runtime import Int32, Table, UInt16, helper, inline, quick_kernel
from voxelcollide.kernels.scene.blocks import BlockKind, ColumnBits
from voxelcollide.kernels.scene.records import (
    AIR,
    CHUNK_SIZE,
    KEPT_EDITS,
    ChunkSlot,
    Scene,
    SolidPose,
    block_at,
    chunk_key,
    column_in,
    column_index,
    corner_of,
    find_chunk,
    index_in_chunk,
    packed_column,
)

UNKNOWN_BLOCK = -1


@quick_kernel
def write_cell(scene: Scene, place: Cell, block: int) -> bool:
    """Change one cell in place. Returns whether that was possible.

    It is impossible if the chunk's array is shared, or if the chunk would appear or vanish.
    """
    chunk = find_chunk(scene.chunks, chunk_key(place))
    if block == block_at(scene, place):
        return True
    if block == UNKNOWN_BLOCK or not is_writable(scene, chunk):
        return False
    if block == AIR and not _has_other_block(chunk.cells, index_in_chunk(place)):
        return False
    scene.revision += 1
    chunk.revision = scene.revision
    note_edit(scene, scene.edit_count, Box(corner_of(place), corner_of(Cell(place.x + 1, place.y + 1, place.z + 1))))
    put_block(scene, chunk, place, block)
    return True


@inline
def is_writable(scene: Scene, chunk: ChunkSlot) -> bool:
    return len(chunk.cells) > 0 and chunk.generation == scene.generation


@inline
def put_block(scene: Scene, chunk: ChunkSlot, place: Cell, block: int) -> None:
    """Even as plain Python this cannot be left half done: the cell is in both masks while it is written."""
    chunk.overhangs |= scene.kinds[block].overhangs
    chunk.layers = max(chunk.layers, place.y % CHUNK_SIZE + 1)
    old, new = column_in(chunk, place.x, place.z), scene.kinds[block].in_column
    column, bit = column_index(place.x, place.z), 1 << place.y % CHUNK_SIZE
    chunk.columns[column] = packed_column(ColumnBits(old.cubes | bit, old.others | bit))
    chunk.cells[index_in_chunk(place)] = block
    chunk.columns[column] = packed_column(
        ColumnBits(old.cubes & ~bit | new.cubes * bit, old.others & ~bit | new.others * bit)
    )


@quick_kernel
def note_edit(scene: Scene, number: int, region: Box) -> None:
    """`number` is the scene's `edit_count` before the edit, so that a journal may repeat the call."""
    scene.edits[number % KEPT_EDITS] = region
    scene.edit_count = number + 1


@quick_kernel
def note_ship_edit(host: Scene, pose: SolidPose, own_region: Box) -> None:
    """Tell a world that blocks of one of its ships have changed."""
    host.revision += 1
    note_edit(host, host.edit_count, shifted(turned_bounds(pose.basis, grown(own_region, 1.0)), pose.position))


@helper
def edited_since(scene: Scene, edit_count: int) -> Box:
    """A box around all blocks that have changed since then."""
    if scene.edit_count - edit_count > KEPT_EDITS:
        return WHOLE_WORLD
    region = NOWHERE
    for number in range(edit_count, scene.edit_count):
        region = union(region, scene.edits[number % KEPT_EDITS])
    return region


@helper
def _has_other_block(cells: Table[UInt16], index: int) -> bool:
    for step in range(1, len(cells)):  # noqa: SIM110 - kernels have no generators
        if cells[(index + step) & (len(cells) - 1)] != AIR:
            return True
    return False


@quick_kernel
def summarize(kinds: Table[BlockKind], cells: Table[UInt16], columns: Table[Int32]) -> tuple[int, int]:
    """Fill in a chunk's `columns`, and return its `layers` and `overhangs`."""
    occupied = overhangs = 0
    for x in range(CHUNK_SIZE):
        for z in range(CHUNK_SIZE):
            cubes = others = 0
            for y in range(CHUNK_SIZE):
                block = cells[index_in_chunk(Cell(x, y, z))]
                kind = kinds[block]
                cubes |= kind.in_column.cubes << y
                others |= kind.in_column.others << y
                occupied |= (block != AIR) << y
                overhangs |= kind.overhangs
            columns[column_index(x, z)] = packed_column(ColumnBits(cubes, others))
    return occupied.bit_length(), overhangs


@quick_kernel
def place_chunk(
    slots: Table[ChunkSlot],
    key: Cell,
    cells: Table[UInt16],
    columns: Table[Int32],
    layers: int,
    overhangs: int,
    revision: int,
    generation: int,
) -> None:
    """Point the hash table at a chunk's cells."""
    chunk = find_chunk(slots, key)
    chunk.key = key
    chunk.taken = True
    chunk.cells, chunk.columns = cells, columns
    chunk.layers, chunk.overhangs = layers, overhangs
    chunk.revision, chunk.generation = revision, generation


@quick_kernel
def clear_slots(slots: Table[ChunkSlot], no_columns: Table[Int32]) -> None:
    """Give the slots of a zeroed table the masks of air, so that reading a column needs no branch."""
    for chunk in slots:
        chunk.columns = no_columns


@quick_kernel
def rehash(old: Table[ChunkSlot], new: Table[ChunkSlot]) -> None:
    """Copy the chunks that have cells into an empty table."""
    for source in old:
        if len(source.cells) > 0:
            chunk = find_chunk(new, source.key)
            chunk.key = source.key
            chunk.taken = True
            chunk.cells, chunk.columns = source.cells, source.columns
            chunk.layers, chunk.overhangs = source.layers, source.overhangs
            chunk.revision, chunk.generation = source.revision, source.generation
