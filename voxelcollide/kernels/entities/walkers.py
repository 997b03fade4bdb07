"""Ticking the walkers of a crowd."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.character.tick import begin_tick, run_tick
from voxelcollide.kernels.core.vector import Vec3, is_zero, length
from voxelcollide.kernels.entities.crowd import DRIVEN, FOLLOWING, FROZEN, WALKER_WORDS, Crowd, Watch
from voxelcollide.kernels.entities.draft import copy_row
from voxelcollide.kernels.navigation.guide import keys_by_guide, prefetch_legs
from voxelcollide.kernels.runtime import Table, helper, inline, kernel, local
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.records import NO_SOLID, Scene, cell_of, chunk_key, hash_of, prefetch_cells

BATCH = 16  # walkers whose blocks are fetched together
LOOK_AHEAD = 2  # walkers
CACHE_LINE = 8  # words
# Our own limit on the sum of all pushes, so that a pile spreads rather than explodes.
MAX_PUSH = 0.15


class StepFacts(NamedTuple):
    kinds: int  # the flags of all entities
    present: int  # the index of the scene's solids among the pasts


@kernel
def tick_all(
    scene: Scene, before: Crowd, after: Crowd, rows: Table[int], pushes: Table[Vec3], facts: StepFacts
) -> None:
    """Copy the walkers in `rows` into the draft, and push and tick them there. `pushes` is by row, or empty."""
    player = local(Player)
    player.probe = local(Nearby)
    player.scene = player.probe.scene = scene
    for index in range(len(rows)):
        if index % BATCH == 0:
            _prefetch_blocks(scene, before.positions, rows, index)
            if facts.kinds & FOLLOWING:
                _prefetch_guides(before, rows.part(index, min(BATCH, len(rows) - index)))
        _prefetch_row(before, after, rows[min(index + LOOK_AHEAD, len(rows) - 1)])
        pushes.prefetch(rows[index] + LOOK_AHEAD)
        row = rows[index]
        copy_row(before, after, row, facts.kinds)
        if len(pushes) > 0 and not is_zero(pushes[row]):
            ticks = after.tunings[after.profiles[row]].tick_length
            after.velocities[row] += pushes[row] * (MAX_PUSH / max(length(pushes[row]), MAX_PUSH) * ticks * ticks)
        if not after.flags[row] & FROZEN:  # the solid entities have taken on what it pressed them with
            after.walkers[row].pressed_solid = NO_SOLID
        if not after.flags[row] & (DRIVEN | FROZEN):
            _tick(player, after, row, facts.present)


@helper
def _prefetch_blocks(scene: Scene, positions: Table[Vec3], rows: Table[int], first: int) -> None:
    """Fetch the cells of this batch, and the slots of the next one's chunks.

    Even a prefetch waits for its address to be translated. In a tight loop those waits overlap.
    """
    for index in range(first + BATCH, min(first + 2 * BATCH, len(rows))):
        slot = hash_of(chunk_key(cell_of(positions[rows[index]]))) & (len(scene.chunks) - 1)
        scene.chunks.prefetch(slot)
        scene.chunks.prefetch(slot + 1)
        positions.prefetch(rows[index] + BATCH)
    for index in range(first, min(first + BATCH, len(rows))):
        prefetch_cells(scene, positions[rows[index]])


@helper
def _prefetch_guides(crowd: Crowd, rows: Table[int]) -> None:
    for ends in range(2):
        for row in rows:
            if crowd.flags[row] & FOLLOWING:
                prefetch_legs(crowd.guides[crowd.followed[row]], crowd.positions[row], ends == 1)


@inline
def _prefetch_row(before: Crowd, after: Crowd, row: int) -> None:
    """The columns are too many for the processor to follow by itself."""
    for word in range(0, WALKER_WORDS, CACHE_LINE):
        before.walker_words.prefetch(row * WALKER_WORDS + word)
        after.walker_words.prefetch(row * WALKER_WORDS + word)
    before.flags.prefetch(row)
    before.profiles.prefetch(row)
    before.keys.prefetch(row)
    before.physics.prefetch(row)
    before.watches.prefetch(row)
    before.velocities.prefetch(row)
    after.flags.prefetch(row)
    after.watches.prefetch(row)
    after.positions.prefetch(row)
    after.velocities.prefetch(row)


@inline
def _tick(player: Player, crowd: Crowd, row: int, present: int) -> None:
    watch = crowd.watches[row]
    begin_tick(
        player,
        crowd.tunings[crowd.profiles[row]],
        crowd.physics[row].world_mask,
        crowd.keys[row],
        crowd.walkers[row],
        crowd.positions[row],
        crowd.velocities[row],
    )
    if crowd.flags[row] & FOLLOWING:
        player.keys = crowd.keys[row] = keys_by_guide(crowd.guides[crowd.followed[row]], player, player.keys.yaw)
    crowd.positions[row], crowd.velocities[row] = run_tick(player, crowd.pasts[watch.past], watch.center)
    crowd.watches[row] = Watch(present, crowd.positions[row])
