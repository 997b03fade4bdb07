"""Reading and writing the blocks of many cells, wherever they lie."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.vector import NOWHERE, Cell, union
from voxelcollide.kernels.runtime import (
    Int32,
    List,
    Record,
    Table,
    UInt16,
    helper,
    inline,
    local,
    quick_kernel,
    scratch,
)
from voxelcollide.kernels.scene.editing import is_writable, note_edit, put_block
from voxelcollide.kernels.scene.records import (
    AIR,
    CHUNK_BITS,
    Scene,
    block_at,
    chunk_bounds,
    chunk_key,
    find_chunk,
    hash_of,
    index_in_chunk,
    same_cell,
)

INDEX_BITS = 3 * CHUNK_BITS  # a write is a block's number, and under that its index in a chunk
INDEX_MASK = (1 << INDEX_BITS) - 1
NO_GROUP = -1


class Group(NamedTuple):
    """The writes to one chunk."""

    key: Cell
    start: int
    end: int


class _Groups(Record):
    every: List[Group]
    in_place: List[Group]
    to_copy: List[Group]


@helper
def read_cells(scene: Scene, cells: Table[Cell], blocks: Table[UInt16]) -> None:
    for index in range(len(cells)):
        blocks[index] = block_at(scene, cells[index])


@quick_kernel
def plan_writes(
    scene: Scene, cells: Table[Cell], blocks: Table[UInt16], is_pinned: bool, writes: Table[Int32]
) -> tuple[bytes, bytes]:
    """Fill in `writes`. Returns the groups that can be written in place, and those whose chunks need a new array."""
    groups = local(_Groups)
    _sort_by_chunk(cells, blocks, groups.every, writes)
    for group in groups.every:
        chunk, differs, erasures = find_chunk(scene.chunks, group.key), False, 0
        for write in writes.part(group.start, group.end - group.start):
            differs |= write >> INDEX_BITS != (chunk.cells[write & INDEX_MASK] if len(chunk.cells) > 0 else AIR)
            erasures += write >> INDEX_BITS == AIR
        if differs and not is_pinned and is_writable(scene, chunk) and _outlasts(chunk.cells, erasures):
            groups.in_place.append(group)
        elif differs:
            groups.to_copy.append(group)
    return bytes(groups.in_place), bytes(groups.to_copy)


@inline
def _outlasts(cells: Table[UInt16], erasures: int) -> bool:
    """Whether a chunk is sure to keep a block."""
    blocks = 0
    for block in cells:
        blocks += block != AIR
        if blocks > erasures or erasures == 0:
            return True
    return False


@inline
def _sort_by_chunk(cells: Table[Cell], blocks: Table[UInt16], groups: List[Group], writes: Table[Int32]) -> None:
    """A counting sort, which keeps the order within a chunk."""
    group_of, slots = scratch(Int32, len(cells)), scratch(Int32, 2 << len(cells).bit_length())
    for slot in range(len(slots)):
        slots[slot] = NO_GROUP
    for index in range(len(cells)):
        key = chunk_key(cells[index])
        slot = hash_of(key) & (len(slots) - 1)
        while slots[slot] != NO_GROUP and not same_cell(groups[slots[slot]].key, key):
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] == NO_GROUP:
            slots[slot] = len(groups)
            groups.append(Group(key, 0, 0))
        group_of[index] = slots[slot]
        groups[slots[slot]] = Group(key, 0, groups[slots[slot]].end + 1)
    start = 0
    for number in range(len(groups)):
        key, _, size = groups[number]
        groups[number], start = Group(key, start, start), start + size
    for index in range(len(cells)):
        key, start, end = groups[group_of[index]]
        writes[end] = blocks[index] << INDEX_BITS | index_in_chunk(cells[index])
        groups[group_of[index]] = Group(key, start, end + 1)


@quick_kernel
def write_in_place(scene: Scene, groups: Table[Group], writes: Table[Int32], revision: int, edit_count: int) -> None:
    """A step of a journal, so it is idempotent."""
    edited = NOWHERE
    for key, start, end in groups:
        chunk = find_chunk(scene.chunks, key)
        chunk.revision = revision
        edited = union(edited, chunk_bounds(key))
        for write in writes.part(start, end - start):
            index = write & INDEX_MASK
            place = Cell(index >> 2 * CHUNK_BITS, index >> CHUNK_BITS, index)
            put_block(scene, chunk, place, write >> INDEX_BITS)
    note_edit(scene, edit_count, edited)
    scene.revision = revision


@quick_kernel
def write_to_copy(writes: Table[Int32], start: int, end: int, cells: Table[UInt16]) -> None:
    for write in writes.part(start, end - start):
        cells[write & INDEX_MASK] = write >> INDEX_BITS
