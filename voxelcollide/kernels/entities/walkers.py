"""Ticking the walkers of a crowd.

They go in batches. The first half of each plain tick tells which blocks it needs, and those of the whole batch are on
their way before the second halves begin.
"""

from __future__ import annotations

from typing import Annotated

from voxelcollide.kernels.character.controls import facing_of, radians
from voxelcollide.kernels.character.footing import Stance
from voxelcollide.kernels.character.plain_tick import (
    DECLINED,
    NOT_AMONG_CUBES,
    ORDINARY_GROUND,
    TICKED,
    Intent,
    carry_out,
    foothold_at,
    intend,
    is_plain,
)
from voxelcollide.kernels.character.riding import follow_solids, may_be_moved, report_ride
from voxelcollide.kernels.character.state import Player, set_up, waits
from voxelcollide.kernels.character.tick import begin_tick, run_tick
from voxelcollide.kernels.core.limits import kept_to_speed
from voxelcollide.kernels.core.vector import ZERO, Vec3, absolute, greatest, is_zero, length
from voxelcollide.kernels.entities.bystanders import Bystanders
from voxelcollide.kernels.entities.crowd import WALKER_WORDS, entity_layers, is_ticking
from voxelcollide.kernels.entities.draft import copy_rows
from voxelcollide.kernels.entities.fields import DRIVEN, FOLLOWING, FROZEN, OWN_LOOK, Crowd
from voxelcollide.kernels.entities.followers import note_arrival, prefetch_guides, steer_follower
from voxelcollide.kernels.entities.lag import has_seen_ahead
from voxelcollide.kernels.entities.past import Past, recall_moved, seen_by
from voxelcollide.kernels.navigation.guide import NO_SEGMENT
from voxelcollide.kernels.runtime import Record, Table, helper, inline, kernel, local
from voxelcollide.kernels.runtime.lanes import lowest_bit
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.records import AIR, Scene, kind_at
from voxelcollide.kernels.scene.window import prefetch_ground, prefetch_masks, prefetch_slots, stack_of

CACHE_LINE = 8  # words
BATCH = 32  # walkers
# Our own limit on the sum of all pushes, so that a pile spreads rather than explodes.
MAX_PUSH = 0.15
LONGEST_FRAME = 20  # in 1/20 s: how long a view's ticks go on reporting a step's ride


class _WalkerBatch(Record):
    active: Annotated[Table[int], BATCH]
    rows: Annotated[Table[int], BATCH]
    segments: Annotated[Table[int], BATCH]  # that followers are on
    angles: Annotated[Table[float], BATCH]
    sines: Annotated[Table[float], BATCH]
    cosines: Annotated[Table[float], BATCH]
    intents: Annotated[Table[Intent], BATCH]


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
    bystanders: Bystanders,
) -> None:
    """Copy the walkers in `rows` into the draft, and push, steer and tick them there. `pushes` is by row, or empty."""
    player, batch = set_up(local(Player), local(Nearby), scene), local(_WalkerBatch)
    for first in range(0, len(rows), BATCH):
        some = rows.part(first, min(BATCH, len(rows) - first))
        _copy(after, some)
        if scene.is_streamed:
            some = _without_waiting(batch, scene, after, some)
        if len(pushes) > 0:
            _push(after, some, pushes, push_count)
        some = _sorted_by_state(batch, after, some)
        if has_followers:
            _steer(player, batch, after, past, some, pushes, push_count, bystanders)
        _begin(batch, scene, after, some)
        for index in range(len(some)):
            _prefetch_row(before, after, pushes, rows[min(first + index + BATCH, len(rows) - 1)])
            answer = _tick_plainly(player, after, past, some[index], batch.intents[index])
            if answer != TICKED:
                _step(player, after, past, some[index], answer == NOT_AMONG_CUBES)
        for index in range(len(some) if has_followers else 0):
            if batch.segments[index] != NO_SEGMENT:
                note_arrival(scene, after, some[index], batch.segments[index])


@helper
def _copy(draft: Crowd, rows: Table[int]) -> None:
    """Rows that follow each other are copied together."""
    start = 0
    for end in range(1, len(rows) + 1):
        if end == len(rows) or rows[end] != rows[end - 1] + 1:
            copy_rows(draft, rows[start], end - start)
            start = end


@helper
def _without_waiting(batch: _WalkerBatch, scene: Scene, crowd: Crowd, rows: Table[int]) -> Table[int]:
    """One that waits for land is not pushed, steered or carried."""
    count = 0
    for row in rows:
        tuning = crowd.tunings[crowd.profiles[row]]
        batch.active[count] = row
        count += crowd.flags[row] & FROZEN != 0 or not waits(scene, tuning, crowd.walkers[row], crowd.positions[row])
    return batch.active.part(0, count)


@helper
def _push(crowd: Crowd, rows: Table[int], pushes: Table[Vec3], push_count: int) -> None:
    for row in rows:
        if (
            greatest(absolute(pushes[row])) > 0.0
            and not crowd.flags[row] & (FROZEN | FOLLOWING)
            and is_ticking(crowd, row)
        ):
            crowd.velocities[row] += _limited(pushes[row], push_count, crowd.tick_length)


@inline
def _limited(push: Vec3, push_count: int, tick_length: float) -> Vec3:
    return push * (MAX_PUSH / max(length(push), MAX_PUSH) * push_count * tick_length)


@helper
def _steer(
    player: Player,
    batch: _WalkerBatch,
    crowd: Crowd,
    past: Past,
    rows: Table[int],
    pushes: Table[Vec3],
    push_count: int,
    bystanders: Bystanders,
) -> None:
    prefetch_guides(crowd, rows, batch.segments)
    for index in range(len(rows)):
        row = rows[index]
        batch.segments[index] = NO_SEGMENT
        if crowd.flags[row] & (FOLLOWING | FROZEN) == FOLLOWING:
            push = _limited(pushes[row], push_count, crowd.tick_length) if len(pushes) > 0 else ZERO
            batch.segments[index] = steer_follower(player, crowd, past, row, push, bystanders)


@helper
def _sorted_by_state(batch: _WalkerBatch, crowd: Crowd, rows: Table[int]) -> Table[int]:
    """Walkers that were alike in their last tick take the same branches in this one. No result depends on the order."""
    grounded = blocked = count = 0
    for index in range(len(rows)):
        walker = crowd.walkers[rows[index]]
        grounded |= walker.on_ground << (index & 63)
        blocked |= walker.hit_wall << (index & 63)
    airborne = (1 << len(rows)) - 1 & ~grounded
    for group in (grounded & ~blocked, grounded & blocked, airborne & blocked, airborne & ~blocked):
        left = group
        while left:
            batch.rows[count] = rows[lowest_bit(left)]
            left, count = left & (left - 1), count + 1
    return batch.rows.part(0, count)


@helper
def _begin(batch: _WalkerBatch, scene: Scene, crowd: Crowd, rows: Table[int]) -> None:
    """Work out each intent as if on ordinary ground, and fetch its blocks. Any other tick needs about the same ones.

    Each loop is short, so that the processor works on several walkers at once.
    """
    for index in range(len(rows)):
        batch.angles[index] = radians(crowd.keys[rows[index]].yaw)
    for index in range(len(rows)):
        facing = facing_of(batch.angles[index])
        batch.sines[index], batch.cosines[index] = facing.x, facing.z
    for index in range(len(rows)):
        row, intent = rows[index], batch.intents[index]
        tuning, walker, keys = crowd.tunings[crowd.profiles[row]], crowd.walkers[row], crowd.keys[row]
        intent.facing = Vec3(batch.sines[index], 0.0, batch.cosines[index])
        intend(intent, scene, tuning, walker, keys, ORDINARY_GROUND, crowd.positions[row], crowd.velocities[row])
    for intent in batch.intents.part(0, len(rows)):
        prefetch_slots(scene, intent.window)
    for intent in batch.intents.part(0, len(rows)):
        intent.stack = stack_of(scene, intent.window)
        prefetch_masks(scene, intent.window, intent.stack)
    if _ground_differs(scene) | scene.has_speed_factors | scene.has_bounces:
        for row in rows:
            prefetch_ground(scene, crowd.positions[row])


@inline
def _ground_differs(scene: Scene) -> bool:
    return scene.has_slipperiness | scene.has_jump_factors | scene.has_materials


@inline
def _tick_plainly(player: Player, crowd: Crowd, past: Past, row: int, intent: Intent) -> int:
    """The plain tick by a ready intent. It declines if the ground is not ordinary, or solids may move the walker."""
    scene, tuning, walker, keys = player.scene, crowd.tunings[crowd.profiles[row]], crowd.walkers[row], crowd.keys[row]
    mask = crowd.physics[row].world_mask & tuning.mask
    is_on_its_own = crowd.flags[row] & (FROZEN | DRIVEN) | walker.carry_ticks | walker.was_crushed | walker.deck == 0
    if not (intent.is_plain and is_on_its_own and is_plain(scene, tuning, walker, keys, mask)):
        return DECLINED
    if _ground_differs(scene) and walker.on_ground and not _is_on_ordinary_ground(scene, crowd, row, mask):
        return DECLINED
    if scene.has_moved_solids:
        recall_moved(player, past, crowd, row, tuning.size)
        if len(player.seen) > 0:
            return DECLINED
    answer, position, velocity = carry_out(intent, scene, tuning, walker, keys, mask, crowd.positions[row])
    if answer == TICKED:
        report_ride(walker, ZERO)
        crowd.positions[row], crowd.velocities[row] = position, velocity
    return answer


@helper
def _is_on_ordinary_ground(scene: Scene, crowd: Crowd, row: int, world_mask: int) -> bool:
    support = crowd.walkers[row].support
    if scene.has_materials and (support.block == AIR or not is_zero(kind_at(scene, support.cell).surface_velocity)):
        return False
    foothold = foothold_at(scene, Stance(crowd.positions[row], support, world_mask), crowd.keys[row])
    return foothold.slipperiness == ORDINARY_GROUND.slipperiness and foothold.jump_factor == ORDINARY_GROUND.jump_factor


@helper
def _step(player: Player, crowd: Crowd, past: Past, row: int, shuns_cubes: bool) -> None:
    if crowd.flags[row] & FROZEN:
        return
    tuning, layers = crowd.tunings[crowd.profiles[row]], entity_layers(crowd, row)
    recall_moved(player, past, crowd, row, tuning.size)
    begin_tick(player, tuning, layers, crowd.keys[row], crowd.walkers[row], crowd.positions[row], crowd.velocities[row])
    player.shuns_cubes = shuns_cubes
    if crowd.flags[row] & DRIVEN:
        _carry(player, crowd, past, row)
    else:
        crowd.positions[row], crowd.velocities[row] = run_tick(player, seen_by(player))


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
    after.keys.prefetch(row)
    before.positions.prefetch(row)
    pushes.prefetch(row)
    after.physics.prefetch(row)


@helper
def _carry(player: Player, crowd: Crowd, past: Past, row: int) -> None:
    """Its view ticks it, but solids move it now, as they do the others."""
    walker = player.walker
    has_ridden = crowd.tracks[row].look == OWN_LOOK and has_seen_ahead(player.scene, past, seen_by(player))
    deck, deck_velocity = walker.deck, walker.deck_velocity
    player.ride_ticks = 0.0 if has_ridden else player.ride_ticks
    walker.carried = follow_solids(player, seen_by(player), in_step=True) if may_be_moved(player) else ZERO
    walker.carry_ticks = 0 if is_zero(walker.carried) or has_ridden else int(LONGEST_FRAME / crowd.tick_length)
    if has_ridden and walker.deck == deck:  # the step has added only what a crate did by itself
        walker.deck_velocity = kept_to_speed(deck_velocity + walker.carried)
    walker.crushed |= walker.was_crushed
    crowd.positions[row] = player.position
