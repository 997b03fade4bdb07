"""What a character touches where it is now. No tick needs it, so it is found only on request."""

from __future__ import annotations

from voxelcollide.kernels.character.fields import NO_KEYS, Walker
from voxelcollide.kernels.character.state import Player, Tuning, set_up
from voxelcollide.kernels.character.tick import begin_tick
from voxelcollide.kernels.core.rotation import turned_bounds
from voxelcollide.kernels.core.tolerances import OVERLAP, SUPPORT_PROBE
from voxelcollide.kernels.core.vector import ZERO, Cell, Vec3, gaps, greatest, grown, shifted
from voxelcollide.kernels.runtime import List, Record, helper, local, quick_kernel
from voxelcollide.kernels.scene.filters import Layers
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.land import is_loaded
from voxelcollide.kernels.scene.nearby import Nearby, Obstacle
from voxelcollide.kernels.scene.nearby_blocks import UNIT_CUBE
from voxelcollide.kernels.scene.records import (
    AIR,
    NO_SOLID,
    Scene,
    Source,
    block_at,
    cell_of,
    chunk_key,
    corner_of,
    is_unloaded,
)
from voxelcollide.kernels.scene.separating_axes import close_gap, widest_gap
from voxelcollide.kernels.scene.ships import (
    NO_SHIP,
    GridFrame,
    first_ship,
    mask_aboard,
    next_ship,
    ship_frame,
    world_frame,
)


class _Touched(Record):
    blocks: List[Source]


@quick_kernel
def is_embedded(scene: Scene, tuning: Tuning, layers: Layers, walker: Walker, position: Vec3) -> bool:
    player = set_up(local(Player), local(Nearby), scene)
    begin_tick(player, tuning, layers, NO_KEYS, walker, position, ZERO)
    ensure_gathered(player, player.body)
    is_inside = False
    for obstacle in player.obstacles:
        is_inside |= not is_unloaded(obstacle.source) and close_gap(player, obstacle, ZERO).size < -OVERLAP
    return is_inside


@quick_kernel
def touched_blocks(scene: Scene, tuning: Tuning, layers: Layers, walker: Walker, position: Vec3) -> bytes:
    """Rows of `Source`, which may repeat: those whose cells it is in, and those whose shapes it touches."""
    player, found = set_up(local(Player), local(Nearby), scene), local(_Touched).blocks
    begin_tick(player, tuning, layers, NO_KEYS, walker, position, ZERO)
    mask, body = player.filter.layers.world_mask, shifted(player.body, position)
    _list_cells(player, scene, world_frame(player, position), found)
    slot = first_ship(scene, mask, body)
    while slot != NO_SHIP:
        _list_cells(player, scene.solids[slot].blocks[0], ship_frame(player, slot, position), found)
        slot = next_ship(scene, mask, body, slot)
    ensure_gathered(player, grown(player.body, SUPPORT_PROBE))
    for obstacle in player.obstacles:
        if obstacle.source.block != AIR and _touches(player, obstacle):
            found.append(obstacle.source)
    return bytes(found)


@helper
def _list_cells(near: Nearby, grid: Scene, frame: GridFrame, found: List[Source]) -> None:
    """Those that the body is in."""
    inside, mask = grown(shifted(frame.body, frame.feet), -OVERLAP), near.filter.layers.world_mask
    low, high = cell_of(inside.low), cell_of(inside.high)
    for x in range(low.x, high.x + 1):
        for y in range(low.y, high.y + 1):
            for z in range(low.z, high.z + 1):
                cell = Cell(x, y, z)
                block = block_at(grid, cell) if is_loaded(grid, chunk_key(cell)) else AIR
                is_met = grid.kinds[block].layer & (mask if frame.solid == NO_SOLID else mask_aboard(mask))
                if block != AIR and is_met and _is_in_cell(near, frame, cell):
                    found.append(Source(cell, block, frame.solid))


@helper
def _is_in_cell(near: Nearby, frame: GridFrame, cell: Cell) -> bool:
    """The box around a turned body reaches into cells that the body does not. The world's axes tell most of them."""
    own = shifted(UNIT_CUBE, corner_of(cell) - frame.feet)
    return frame.solid == NO_SOLID or greatest(gaps(near.body, turned_bounds(frame.basis, own))) < -OVERLAP


@helper
def _touches(near: Nearby, obstacle: Obstacle) -> bool:
    """A box must meet it with a face, and not only along an edge."""
    apart = gaps(near.body, obstacle.bounds)
    has_face = int(apart.x < -OVERLAP) + int(apart.y < -OVERLAP) + int(apart.z < -OVERLAP) >= 2
    return (has_face or obstacle.is_triangle) and widest_gap(near, obstacle, ZERO).size <= SUPPORT_PROBE
