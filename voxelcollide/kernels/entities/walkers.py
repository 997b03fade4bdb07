"""Ticking the walkers of a crowd."""

from __future__ import annotations

from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.character.tick import run_tick
from voxelcollide.kernels.entities.crowd import Crowd
from voxelcollide.kernels.runtime import Table, kernel, local
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.records import Scene, prefetch_cells

LOOK_AHEAD = 2  # walkers


@kernel
def tick_all(scene: Scene, crowd: Crowd, rows: Table[int], only_watch: bool) -> None:
    """Tick the walkers in `rows`. With `only_watch`, they merely note where the solids around them are."""
    player = local(Player)
    positions = crowd.positions
    velocities = crowd.velocities
    player.probe = local(Nearby)
    player.scene = player.probe.scene = scene
    for index in range(len(rows)):
        prefetch_cells(scene, positions[rows[min(index + LOOK_AHEAD, len(rows) - 1)]])
        row = rows[index]
        player.tuning = crowd.tunings[crowd.profiles[row]]
        player.walker = crowd.walkers[row]
        player.keys = crowd.keys[row]
        positions[row], velocities[row] = run_tick(player, positions[row], velocities[row], only_watch)
