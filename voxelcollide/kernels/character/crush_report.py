"""When and where solids crush a player. A tick does not tell, and the soak's referee needs it to look for room."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.state import CRAWLING, Player, Tuning, Walker, take_size
from voxelcollide.kernels.character.tick import NO_KEYS, begin_tick
from voxelcollide.kernels.core.vector import ZERO, Vec3
from voxelcollide.kernels.movement.riding import find_motions, ride
from voxelcollide.kernels.runtime import local, quick_kernel
from voxelcollide.kernels.scene.records import Scene, SolidTree


@quick_kernel
def first_crush(
    scene: Scene, past: SolidTree, watched_from: Vec3, tuning: Tuning, walker: Walker, position: Vec3
) -> tuple[float, Vec3]:
    """The share of the next tick at which it has no room even to crawl, or infinity; and where it was last free."""
    player = local(Player)
    player.scene = scene
    begin_tick(player, tuning, tuning.mask, NO_KEYS, walker, position, ZERO)
    take_size(player, CRAWLING)
    if not find_motions(player, past, watched_from, tuning.size):
        return math.inf, position
    if ride(player, position, walker.support.solid, walker.on_ground).crushed_at == math.inf:
        return math.inf, position
    return player.crush_time, player.crush_place
