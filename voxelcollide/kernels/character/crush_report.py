"""When and where solids crush a player. A tick does not tell, and the soak's referee needs it to look for room."""

from __future__ import annotations

from voxelcollide.kernels.character.fields import CRAWLING, NO_KEYS, Walker
from voxelcollide.kernels.character.riding import consider_deck, footing_of
from voxelcollide.kernels.character.state import Player, Tuning, set_up, take_size
from voxelcollide.kernels.character.tick import begin_tick
from voxelcollide.kernels.core.vector import ZERO, Vec3
from voxelcollide.kernels.movement.riding import NO_CRUSH, Crush, find_motions, ride
from voxelcollide.kernels.runtime import Table, local, quick_kernel
from voxelcollide.kernels.scene.filters import NO_ENTITY
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.records import Scene, SolidPose


@quick_kernel
def first_crush(scene: Scene, seen: Table[SolidPose], tuning: Tuning, walker: Walker, position: Vec3) -> Crush:
    """In the next tick, of a player that crawls. The walker may be changed."""
    player = set_up(local(Player), local(Nearby), scene)
    begin_tick(player, tuning, NO_ENTITY, NO_KEYS, walker, position, ZERO)
    take_size(player, CRAWLING)
    if not find_motions(player, seen):
        return NO_CRUSH
    consider_deck(player)
    return ride(player, position, footing_of(player)).crush
