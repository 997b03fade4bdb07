"""The component `loose`: Minecraft's tick of a dropped item. With other figures, it is that of TNT."""

from __future__ import annotations

from voxelcollide.kernels.character.footing import ORDINARY_GRIP, kind_under
from voxelcollide.kernels.core.vector import UP, with_y
from voxelcollide.kernels.entities.faller import Faller, friction_on
from voxelcollide.kernels.entities.rules.axis_move import move_on
from voxelcollide.kernels.entities.rules.course import (
    Course,
    begin_rule,
    box_of,
    end_rule,
    kept_in,
    stance_on,
    take_bubbles,
)
from voxelcollide.kernels.entities.rules.wetness import wetness_of
from voxelcollide.kernels.runtime import float32, helper
from voxelcollide.kernels.scene.blocks import DRY, LAVA

# Minecraft's figures.
LOOSE_DEFAULTS = {
    "drag": float32(0.98),
    "friction": 1.0 - ORDINARY_GRIP,
    "liquid_drag": float32(0.99),
    "buoyancy": 1.0 + float32(0.0005) / 0.04,
}
FLOATING_DEPTH, FASTEST_RISE = float32(0.1), float32(0.06)
LAVA_THICKNESS = 5.0  # how many times as much of its speed lava takes as water
GROUND_RETURN = -0.5  # the factor on a downward speed that it still has on the ground, as from bubbles
GROUND_DEPTH = float32(0.999999)


@helper
def tick_loose(faller: Faller, course: Course) -> None:
    """Currents push an item before and after its move, and TNT only after. So `current` beyond 1 acts before."""
    start, physics, wetness = course.feet, faller.physics, begin_rule(faller, course)
    velocity, weight = course.velocity + wetness.current * max(physics.current - 1.0, 0.0), course.gravity
    if wetness.depth > FLOATING_DEPTH:
        kept = kept_in(LAVA_THICKNESS if wetness.liquid == LAVA else 1.0, course.liquid_drag)
        velocity, weight = with_y(velocity * kept, velocity.y), weight * (1.0 - physics.buoyancy)
        weight = max(weight, 0.0) if velocity.y >= FASTEST_RISE else weight
    course.velocity = velocity - UP * weight
    move_on(faller, course, weight)
    take_bubbles(faller, course)
    across = course.drag
    if faller.status.on_ground:
        slipperiness = kind_under(faller.scene, stance_on(faller, course), GROUND_DEPTH).slipperiness
        across = float32(across * (1.0 - friction_on(faller, slipperiness, course.friction)))
        if course.velocity.y < 0.0:
            course.velocity = with_y(course.velocity, course.velocity.y * GROUND_RETURN)
    wetness = wetness_of(faller, box_of(faller, course))
    course.velocity = with_y(course.velocity * across, course.velocity.y * course.drag)
    course.velocity += wetness.current * min(physics.current, 1.0)
    end_rule(faller, course, start, wetness.liquid != DRY)
