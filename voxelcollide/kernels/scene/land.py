"""Which columns of a streamed world are loaded. A column is 16 x 16 blocks, of any height.

They are bits in a hash table of patches. A table never changes, so views and snapshots share it.
"""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import FLOAT32_SPACING, PROGRESS, SHALLOW
from voxelcollide.kernels.core.vector import Box, Cell, absolute, greatest, grown, horizontal
from voxelcollide.kernels.runtime import Table, helper, inline, kernel, quick_kernel, scratch
from voxelcollide.kernels.runtime.lanes import lowest_bit
from voxelcollide.kernels.scene.records import Patch, Scene, bits_below, cell_of, chunk_key, hash_of

# A patch is 4 columns along X and 8 along Z, with a byte of its bits for each row along Z.
X_BITS, Z_BITS = 2, 3
X_SIDE, Z_SIDE = 1 << X_BITS, 1 << Z_BITS
EACH_ROW = 0x01010101
FREE = Patch(1 << 30, 0, 0)


class ColumnKey(NamedTuple):
    i: int
    k: int


@inline
def _slot_of(land: Table[Patch], x: int, z: int) -> int:
    """The slot that holds a patch, or the free one that would."""
    slot = hash_of(Cell(x, 0, z)) & (len(land) - 1)
    while land[slot].x != FREE.x and (land[slot].x != x or land[slot].z != z):
        slot = (slot + 1) & (len(land) - 1)
    return slot


@inline
def _bit_of(i: int, k: int) -> int:
    return 1 << ((i & X_SIDE - 1) * Z_SIDE + (k & Z_SIDE - 1))


@inline
def is_loaded(scene: Scene, chunk: Cell) -> bool:
    """Whether the column that holds a chunk is loaded."""
    if not scene.is_streamed:
        return True
    return (
        scene.land[_slot_of(scene.land, chunk.x >> X_BITS, chunk.z >> Z_BITS)].loaded & _bit_of(chunk.x, chunk.z) != 0
    )


@inline
def has_unloaded(scene: Scene, low: Cell, high: Cell) -> bool:
    """Whether any cell between two corners is in unloaded land. It stops at the first, so the box may have any size."""
    return scene.is_streamed and _has_unloaded(scene.land, chunk_key(low), chunk_key(high))


@inline
def touches_unloaded(scene: Scene, region: Box) -> bool:
    return scene.is_streamed and has_unloaded(scene, cell_of(region.low), cell_of(region.high))


@helper
def _has_unloaded(land: Table[Patch], first: Cell, last: Cell) -> bool:
    for x in range(first.x >> X_BITS, (last.x >> X_BITS) + 1):
        low_x, end_x = max(first.x - x * X_SIDE, 0), min(last.x + 1 - x * X_SIDE, X_SIDE)
        rows = bits_below(end_x * Z_SIDE) & ~bits_below(low_x * Z_SIDE)
        for z in range(first.z >> Z_BITS, (last.z >> Z_BITS) + 1):
            low_z, end_z = max(first.z - z * Z_SIDE, 0), min(last.z + 1 - z * Z_SIDE, Z_SIDE)
            if rows & (bits_below(end_z) & ~bits_below(low_z)) * EACH_ROW & ~land[_slot_of(land, x, z)].loaded:
                return True
    return False


@inline
def must_wait(scene: Scene, box: Box) -> bool:
    """Whether something with these bounds is in unloaded land, by more than rounding it to float32 could explain."""
    return scene.is_streamed and _must_wait(scene, box)


@helper
def _must_wait(scene: Scene, box: Box) -> bool:
    size, rounding = box.high - box.low, PROGRESS + greatest(absolute(horizontal(box.low))) * FLOAT32_SPACING
    return touches_unloaded(scene, grown(box, -min(rounding, SHALLOW, min(size.x, size.z) / 4)))


@helper
def _empty_land(patches: int) -> Table[Patch]:
    land = scratch(Patch, 2 << patches.bit_length())
    for slot in range(len(land)):
        land[slot] = FREE
    return land


@helper
def _with_room(old: Table[Patch], more: int) -> Table[Patch]:
    """A copy that is at most half full after so many more patches. It drops those of which nothing is loaded."""
    count = 0
    for patch in old:
        count += patch.loaded != 0
    land = _empty_land(count + more)
    for patch in old:
        if patch.loaded:
            land[_slot_of(land, patch.x, patch.z)] = patch
    return land


@quick_kernel
def changed_land(old: Table[Patch], columns: Table[ColumnKey], loads: bool) -> tuple[bytes, int]:
    """The table after loading or unloading some columns, and how many of them that changes."""
    land, changed = _with_room(old, len(columns) * loads), 0
    for i, k in columns:
        x, z = i >> X_BITS, k >> Z_BITS
        slot = _slot_of(land, x, z)
        if (land[slot].loaded & _bit_of(i, k) != 0) != loads:
            land[slot] = Patch(x, z, land[slot].loaded ^ _bit_of(i, k))
            changed += 1
    return bytes(_with_room(land, 0)), changed


@kernel
def list_columns(land: Table[Patch], columns: Table[ColumnKey]) -> None:
    """Write every loaded column, in no order."""
    count = 0
    for x, z, loaded in land:
        left = loaded
        while left:
            columns[count] = ColumnKey(x * X_SIDE + lowest_bit(left) // Z_SIDE, z * Z_SIDE + lowest_bit(left) % Z_SIDE)
            left, count = left & (left - 1), count + 1
