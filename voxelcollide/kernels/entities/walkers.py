"""Ticking the walkers of a crowd."""

from __future__ import annotations

from typing import Annotated

from voxelcollide.kernels.character.controls import facing_of
from voxelcollide.kernels.character.riding import follow_solids
from voxelcollide.kernels.character.state import Player, set_up
from voxelcollide.kernels.character.tick import begin_tick, run_tick_inline
from voxelcollide.kernels.core.vector import ZERO, Vec3, is_zero, length
from voxelcollide.kernels.entities.crowd import WALKER_WORDS, entity_layers, is_ticking
from voxelcollide.kernels.entities.draft import copy_rows
from voxelcollide.kernels.entities.fields import ARRIVED, DRIVEN, FOLLOWING, FROZEN, Crowd
from voxelcollide.kernels.entities.past import Past, recall_moved, seen_by
from voxelcollide.kernels.navigation.guide import NO_LEG, is_at_goal, keys_by_guide, leg_to_follow, prefetch_legs
from voxelcollide.kernels.runtime import Record, Table, helper, inline, kernel, local
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.records import Scene, prefetch_blocks, prefetch_slots

CACHE_LINE = 8  # words
BATCH = 16  # walkers whose blocks are fetched together
RUN = 8  # neighbouring rows that are copied together
LOOK_AHEAD = RUN + 2  # walkers
# Our own limit on the sum of all pushes, so that a pile spreads rather than explodes.
MAX_PUSH = 0.15
LONGEST_FRAME = 20  # in 1/20 s


class _Batch(Record):
    facings: Annotated[Table[Vec3], BATCH]


@kernel
def tick_all(
    scene: Scene,
    before: Crowd,
    after: Crowd,
    past: Past,
    rows: Table[int],
    pushes: Table[Vec3],
    push_count: int,
    has_followers: bool,
) -> None:
    """Copy the walkers in `rows` into the draft, and push and tick them there. `pushes` is by row, or empty."""
    player = set_up(local(Player), local(Nearby), scene)
    batch, copied = local(_Batch), 0
    for index in range(len(rows)):
        if index % BATCH == 0:
            _prepare(batch, scene, before, rows, index)
            if has_followers:
                _prefetch_guides(before, rows.part(index, min(BATCH, len(rows) - index)))
        _prefetch_row(before, after, pushes, rows[min(index + LOOK_AHEAD, len(rows) - 1)])
        row = rows[index]
        if index == copied:
            copied += _copy_run(after, rows.part(index, min(RUN, len(rows) - index)))
        if after.flags[row] & FROZEN:
            continue
        if len(pushes) > 0 and not is_zero(pushes[row]) and is_ticking(after, row):
            after.velocities[row] += pushes[row] * (
                MAX_PUSH / max(length(pushes[row]), MAX_PUSH) * push_count * after.tick_length
            )
        tuning = after.tunings[after.profiles[row]]
        recall_moved(player, past, after, row, tuning.size)
        begin_tick(
            player,
            tuning,
            entity_layers(after, row),
            after.keys[row],
            after.walkers[row],
            after.positions[row],
            after.velocities[row],
        )
        player.faced_yaw, player.facing = player.keys.yaw, batch.facings[index % BATCH]
        if after.flags[row] & DRIVEN:
            _carry(player, after, row)
        else:
            _tick(player, after, row)


@helper
def _copy_run(draft: Crowd, rows: Table[int]) -> int:
    """Copy the first of some ascending rows, and those that follow it with no gap. Returns how many."""
    count = len(rows)
    while rows[count - 1] != rows[0] + count - 1:
        count //= 2
    copy_rows(draft, rows[0], count)
    return count


@helper
def _prepare(batch: _Batch, scene: Scene, crowd: Crowd, rows: Table[int], first: int) -> None:
    """Fetch the blocks of this batch, and the slots of the next one's chunks. Meanwhile, work out where each faces.

    Even a prefetch waits for its address to be translated. In a tight loop those waits overlap.
    """
    positions = crowd.positions
    for index in range(first + BATCH, min(first + 2 * BATCH, len(rows))):
        prefetch_slots(scene, positions[rows[index]])
        positions.prefetch(rows[index] + BATCH)
        crowd.keys.prefetch(rows[index])
    feels_ground = scene.has_slipperiness | scene.has_speed_factors | scene.has_bounces | scene.has_materials
    for index in range(first, min(first + BATCH, len(rows))):
        prefetch_blocks(scene, positions[rows[index]], feels_ground)
        batch.facings[index - first] = facing_of(crowd.keys[rows[index]].yaw)


@helper
def _prefetch_guides(crowd: Crowd, rows: Table[int]) -> None:
    for ends in range(2):
        for row in rows:
            if crowd.flags[row] & FOLLOWING:
                prefetch_legs(crowd.guides[crowd.followed[row]], crowd.positions[row], ends == 1)


@inline
def _prefetch_row(before: Crowd, after: Crowd, pushes: Table[Vec3], row: int) -> None:
    """The columns are too many for the processor to follow by itself."""
    for word in range(0, WALKER_WORDS, CACHE_LINE):
        before.walker_words.prefetch(row * WALKER_WORDS + word)
        after.walker_words.prefetch(row * WALKER_WORDS + word)
    before.tracks.prefetch(row)
    after.tracks.prefetch(row)
    before.velocities.prefetch(row)
    after.velocities.prefetch(row)
    after.positions.prefetch(row)
    after.flags.prefetch(row)
    before.flags.prefetch(row)
    after.profiles.prefetch(row)
    after.filters.prefetch(row)
    pushes.prefetch(row)
    after.physics.prefetch(row)


@helper
def _carry(player: Player, crowd: Crowd, row: int) -> None:
    """Its view ticks it, but solids move it now, as they do the others."""
    walker = player.walker
    walker.carried = follow_solids(player, seen_by(player)) if player.scene.has_moved_solids else ZERO
    walker.carry_ticks = 0 if is_zero(walker.carried) else int(LONGEST_FRAME / crowd.tick_length)
    walker.crushed |= walker.was_crushed
    crowd.positions[row] = player.position


@inline
def _tick(player: Player, crowd: Crowd, row: int) -> None:
    leg = NO_LEG
    if crowd.flags[row] & FOLLOWING:
        guide = crowd.guides[crowd.followed[row]]
        leg = leg_to_follow(guide, player)
        player.keys = crowd.keys[row] = keys_by_guide(guide, player, leg, player.keys.yaw)
    crowd.positions[row], crowd.velocities[row] = run_tick_inline(player, seen_by(player))
    if crowd.flags[row] & FOLLOWING:
        has_arrived = is_at_goal(crowd.guides[crowd.followed[row]], leg, crowd.positions[row])
        crowd.flags[row] = crowd.flags[row] & ~ARRIVED | ARRIVED * has_arrived
