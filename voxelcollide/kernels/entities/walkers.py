"""Ticking the walkers of a crowd."""

from __future__ import annotations

from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.character.tick import begin_tick, run_tick
from voxelcollide.kernels.entities.crowd import Crowd, Watch
from voxelcollide.kernels.runtime import Table, kernel, local
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.records import Scene, prefetch_cells

LOOK_AHEAD = 2  # walkers


@kernel
def tick_all(scene: Scene, crowd: Crowd, rows: Table[int], present: int) -> None:
    """Tick the walkers in `rows`. `present` is the index of the scene's solids among the pasts."""
    player = local(Player)
    positions = crowd.positions
    velocities = crowd.velocities
    player.probe = local(Nearby)
    player.scene = player.probe.scene = scene
    for index in range(len(rows)):
        prefetch_cells(scene, positions[rows[min(index + LOOK_AHEAD, len(rows) - 1)]])
        row = rows[index]
        watch = crowd.watches[row]
        begin_tick(
            player,
            crowd.tunings[crowd.profiles[row]],
            crowd.physics[row].world_mask,
            crowd.keys[row],
            crowd.walkers[row],
            positions[row],
            velocities[row],
        )
        positions[row], velocities[row] = run_tick(player, crowd.pasts[watch.past], watch.center)
        crowd.watches[row] = Watch(present, positions[row])
