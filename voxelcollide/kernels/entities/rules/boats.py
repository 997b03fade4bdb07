"""The component `paddles`: Minecraft's tick of a boat."""

from __future__ import annotations

from voxelcollide.kernels.character.controls import LARGEST_YAW, facing_of, radians
from voxelcollide.kernels.character.footing import ORDINARY_GRIP
from voxelcollide.kernels.character.liquids import SOURCE_HEIGHT, immersion
from voxelcollide.kernels.core.tolerances import LEG, MAX_MOTION, TOUCH
from voxelcollide.kernels.core.vector import UP, ZERO, Box, Vec3, gaps, horizontal, shifted, swept, with_y
from voxelcollide.kernels.entities.faller import Faller, friction_on
from voxelcollide.kernels.entities.fields import ALOFT
from voxelcollide.kernels.entities.rules.axis_move import move_on
from voxelcollide.kernels.entities.rules.course import STANDSTILL, Course, begin_rule, box_of, end_rule, take_bubbles
from voxelcollide.kernels.movement.stride import in_the_air, support_at
from voxelcollide.kernels.runtime import float32, helper, inline
from voxelcollide.kernels.scene.blocks import WATER, BlockKind
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import felt_kind
from voxelcollide.kernels.scene.records import NO_SOURCE, cell_of, kind_met, same_source

# Minecraft's figures.
BOAT_DEFAULTS = {
    "drag": float32(0.9),
    "friction": 1.0 - ORDINARY_GRIP,
    "liquid_drag": float32(0.9),
    "buoyancy": 1 / 0.65,
}
FORWARD_PUSH, BACKWARD_PUSH, TURNING_PUSH = float32(0.04), float32(0.005), float32(0.005)
BOBBING_DRAG = 0.75
SUNK_DRAG, SUNK_LIFT = 0.5, float32(0.01)  # under still water: factors on the speed kept and on the lift
SWAMPED_WEIGHT = 0.0007 / 0.04  # under flowing water: a factor on its gravity
FREEBOARD = 0.101  # how far its top is above the water once it has fallen in
CONTACT_DEPTH = 0.001


@helper
def tick_boat(faller: Faller, course: Course) -> None:
    start, wetness = course.feet, begin_rule(faller, course)
    is_afloat, weight = wetness.liquid == WATER, 0.0
    kept = course.liquid_drag if is_afloat else _kept_on_land(faller, course)
    was_aloft = _note_aloft(faller, course, not is_afloat and kept < 0.0)
    course.velocity += wetness.current * faller.physics.current
    if is_afloat and was_aloft:
        kept = 1.0
        _splash_down(faller, course)
    elif is_afloat:
        kept *= _float(faller, course, wetness.depth)
    else:
        kept, weight = course.drag if kept < 0.0 else kept, course.gravity
    course.velocity = with_y(course.velocity * kept, course.velocity.y - weight) + _paddle(faller, course, kept)
    move_on(faller, course, weight)
    take_bubbles(faller, course)
    end_rule(faller, course, start, is_afloat)


@inline
def _note_aloft(faller: Faller, course: Course, is_aloft: bool) -> bool:
    """Returns whether it was aloft in the tick before."""
    flags = faller.crowd.flags[faller.row]
    faller.crowd.flags[faller.row] = flags & ~ALOFT | ALOFT * is_aloft
    course.has_changed |= faller.crowd.flags[faller.row] != flags
    return flags & ALOFT != 0


@helper
def _kept_on_land(faller: Faller, course: Course) -> float:
    """The share of its speed that it keeps, by the mean slipperiness under it. Negative in the air."""
    probe = Box(faller.body.low - UP * CONTACT_DEPTH, with_y(faller.body.high, 0.0))
    ensure_gathered(faller, probe)
    total, count, last = 0.0, 0, NO_SOURCE
    for obstacle in faller.obstacles:
        source, apart = obstacle.source, gaps(probe, obstacle.bounds)
        is_new = not same_source(source, last)
        if is_new and not obstacle.is_triangle and max(apart.x, apart.z) < -TOUCH and apart.y < 0.0:
            total, count, last = float32(total + kind_met(faller.scene, source).slipperiness), count + 1, source
    if count == 0:  # it may be on triangles
        ground = support_at(faller, ZERO) if faller.triangle_count > 0 else in_the_air(ZERO)
        if not ground.stopped:
            return -1.0
        total, count = kind_met(faller.scene, ground.source).slipperiness, 1
    return 1.0 - friction_on(faller, float32(total / count), course.friction)


@helper
def _float(faller: Faller, course: Course, depth: float) -> float:
    """Let water lift it. Returns a factor on what it keeps of its speed."""
    height, rise, lift = faller.body.high.y, course.velocity.y, course.gravity * faller.physics.buoyancy
    top = course.feet + UP * (height + CONTACT_DEPTH)
    is_covered = depth > height and immersion(faller, _slice_at(faller, top), WATER, False).depth > 0.0
    if is_covered and _is_flowing(felt_kind(faller, cell_of(top))):
        course.velocity -= UP * (course.gravity * SWAMPED_WEIGHT)
        return 1.0
    under = SUNK_LIFT if is_covered else depth / height
    course.velocity = with_y(course.velocity, (rise - course.gravity + under * lift) * BOBBING_DRAG)
    return SUNK_DRAG if is_covered else 1.0


@inline
def _slice_at(faller: Faller, point: Vec3) -> Box:
    return shifted(Box(faller.body.low, with_y(faller.body.high, TOUCH)), point)


@inline
def _is_flowing(kind: BlockKind) -> bool:
    return kind.liquid == WATER and (kind.falling or kind.liquid_height < SOURCE_HEIGHT)


@helper
def _splash_down(faller: Faller, course: Course) -> None:
    """However fast it fell, it ends at the surface, if there is room."""
    way_up = UP * min(max(-course.velocity.y, 0.0), LEG)
    depth = immersion(faller, swept(box_of(faller, course), way_up), WATER, False).depth
    rise = UP * (depth + FREEBOARD - faller.body.high.y)
    if cast(faller, ZERO, rise, KEEP_SKIN).obstacle < 0:
        course.feet += rise
    course.velocity, course.earlier = horizontal(course.velocity), horizontal(course.earlier)


@helper
def _paddle(faller: Faller, course: Course, kept: float) -> Vec3:
    """Turn it by its keys, and return what they add to its velocity."""
    crowd, row, share = faller.crowd, faller.row, course.share
    keys, old_spin = crowd.keys[row], crowd.spins[row]
    spin = float32(float32(old_spin * kept) - keys.left)
    spin = 0.0 if abs(spin) < STANDSTILL else min(max(spin, -MAX_MOTION), MAX_MOTION)
    if spin != 0.0 or old_spin != 0.0:
        yaw = crowd.yaws[row] if abs(crowd.yaws[row]) <= LARGEST_YAW else crowd.yaws[row] % 360.0
        crowd.yaws[row] = float32(yaw + spin) if share == 1.0 else yaw + spin * share
        crowd.spins[row], course.has_changed = old_spin + (spin - old_spin) * share if spin != 0.0 else 0.0, True
    push = keys.forward * (FORWARD_PUSH if keys.forward > 0.0 else BACKWARD_PUSH)
    push = push if keys.forward != 0.0 else abs(keys.left) * TURNING_PUSH
    facing = facing_of(radians(crowd.yaws[row]))
    return Vec3(float32(facing.x * push), 0.0, float32(facing.z * push))
