"""The box that walks."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

from voxelcollide import AABB
from voxelcollide._shapes.convex import unchecked_aabb
from voxelcollide._support import checks
from voxelcollide._support.checks import VectorLike
from voxelcollide._support.fields import check_settings, like_constructor, settings
from voxelcollide._support.forks import cached_property
from voxelcollide.kernels.core.fields import setting
from voxelcollide.kernels.core.tolerances import ALL_LAYERS, MAX_BODY_SIZE, MIN_BODY_SIZE, TOUCH
from voxelcollide.kernels.core.vector import shifted
from voxelcollide.kernels.movement import move
from voxelcollide.kernels.movement.mover import StepSettings
from voxelcollide.kernels.runtime import inline
from voxelcollide.kernels.scene.nearby import upright_box


@settings
class Body:
    """An upright box, whose position is the centre of its feet."""

    width: float = setting("Along both X and Z.", MIN_BODY_SIZE, MAX_BODY_SIZE, default=0.6)
    height: float = setting("From its feet to its top.", MIN_BODY_SIZE, MAX_BODY_SIZE, default=1.8)
    step_height: float = setting(
        "The highest ledge that it walks onto. With 0, the slightest bump stops it.", 0, MAX_BODY_SIZE, default=0.6
    )
    max_slope: float = setting(
        "The steepest ground that it stands on, in degrees. It slides down anything steeper.", 0, 89, default=50.0
    )
    snap_down: float = setting(
        "How far it is pulled down, each half block, to follow sloping triangles. With 0 it hops downhill.",
        0,
        MAX_BODY_SIZE,
        default=0.6,
    )
    mask: int = setting(
        "A bit set of the layers of blocks and solids that it meets.", 0, ALL_LAYERS, default=ALL_LAYERS
    )

    @cached_property
    def _body_record(self) -> move.BodyRecord:
        box = upright_box(self.width / 2, self.height)
        return move.BodyRecord().assign(box=box, settings=step_settings(self), mask=self.mask)

    def __post_init__(self) -> None:
        check_settings(self)

    def aabb(self, position: VectorLike) -> AABB:
        """The space that it takes up with its feet at `position`."""
        return unchecked_aabb(shifted(upright_box(self.width / 2, self.height), checks.point(position, "position")))

    @like_constructor
    def replace(self, **changes: Any) -> Body:
        """A copy with some fields changed."""
        return dataclasses.replace(self, **changes)


@inline
def body_record(body: object) -> move.BodyRecord:
    """An argument that must be a Body, as kernels see it."""
    return checks.instance(body, Body, "body")._body_record


@inline
def check_swept_size(size: float, name: str) -> None:
    if size > MAX_BODY_SIZE:
        raise _too_wide(size, name)


def _too_wide(size: float, name: str) -> ValueError:
    return ValueError(f"to be swept through a world, {name} must be at most {MAX_BODY_SIZE:g} wide, not {size:g}")


def step_settings(body: Body) -> StepSettings:
    slope = math.radians(body.max_slope)
    # The allowance makes a ramp of exactly the steepest slope walkable, however its normal rounds.
    return StepSettings(body.step_height, math.cos(slope) - TOUCH, math.tan(slope), body.snap_down)
