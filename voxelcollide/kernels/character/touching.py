"""What a character touches where it is now. No tick needs it, so it is found only on request."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.character.fields import NO_KEYS, Walker
from voxelcollide.kernels.character.state import Player, Tuning, set_up
from voxelcollide.kernels.character.tick import begin_tick
from voxelcollide.kernels.core.tolerances import OVERLAP, SUPPORT_PROBE
from voxelcollide.kernels.core.vector import ZERO, Cell, Vec3, gaps, grown, shifted
from voxelcollide.kernels.runtime import List, Record, helper, local, quick_kernel
from voxelcollide.kernels.scene.filters import Layers
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.land import is_loaded
from voxelcollide.kernels.scene.nearby import Nearby, Obstacle
from voxelcollide.kernels.scene.records import AIR, Scene, block_at, cell_of, chunk_key, is_unloaded
from voxelcollide.kernels.scene.separating_axes import close_gap, widest_gap


class TouchedBlock(NamedTuple):
    cell: Cell
    block: int


class _Touched(Record):
    blocks: List[TouchedBlock]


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
    """Rows of `TouchedBlock`, which may repeat: those whose cells it is in, and those whose shapes it touches."""
    player, found = set_up(local(Player), local(Nearby), scene), local(_Touched).blocks
    begin_tick(player, tuning, layers, NO_KEYS, walker, position, ZERO)
    inside = grown(shifted(player.body, position), -OVERLAP)
    low, high = cell_of(inside.low), cell_of(inside.high)
    for x in range(low.x, high.x + 1):
        for y in range(low.y, high.y + 1):
            for z in range(low.z, high.z + 1):
                block = block_at(scene, Cell(x, y, z)) if is_loaded(scene, chunk_key(Cell(x, y, z))) else AIR
                if block != AIR and scene.kinds[block].layer & player.filter.layers.world_mask:
                    found.append(TouchedBlock(Cell(x, y, z), block))
    ensure_gathered(player, grown(player.body, SUPPORT_PROBE))
    for obstacle in player.obstacles:
        if obstacle.source.block != AIR and _touches(player, obstacle):
            found.append(TouchedBlock(obstacle.source.cell, obstacle.source.block))
    return bytes(found)


@helper
def _touches(near: Nearby, obstacle: Obstacle) -> bool:
    """A box must meet it with a face, and not only along an edge."""
    apart = gaps(near.body, obstacle.bounds)
    has_face = int(apart.x < -OVERLAP) + int(apart.y < -OVERLAP) + int(apart.z < -OVERLAP) >= 2
    return (has_face or obstacle.is_triangle) and widest_gap(near, obstacle, ZERO).size <= SUPPORT_PROBE
