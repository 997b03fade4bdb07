"""The one rate of ticks at which all of an `Entities` runs."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from voxelcollide._support.checks import Flags, Floats
from voxelcollide.kernels.core.tolerances import MAX_MOTION
from voxelcollide.kernels.entities.families import carry_all
from voxelcollide.kernels.entities.fields import WALKER
from voxelcollide.world._character.profile import TICK_SECONDS, Profile
from voxelcollide.world._entities.columns import PLACES, Columns, Rows, imported
from voxelcollide.world._entities.defaults import VARYING, default_of
from voxelcollide.world._entities.kinds import NO_KIND
from voxelcollide.world._entities.table import EntityTable


def seconds_with(table: EntityTable, profiles: Iterable[Profile | None]) -> float:
    """The length of a tick, once the table has walkers of these profiles. One of 20 ticks a second adapts."""
    seconds = table.columns.tick_seconds if table.has_rate else None
    for profile in profiles:
        if profile is not None and profile.tick_seconds != TICK_SECONDS:
            seconds = seconds or profile.tick_seconds
            if not math.isclose(seconds, profile.tick_seconds):
                rate, wanted = f"{1 / seconds:g}", f"{1 / profile.tick_seconds:g}"
                raise ValueError(
                    f"profile is for {wanted} ticks a second, but these entities run at {rate}: "
                    f"make them by Entities(world, rate={wanted}), or leave out at_rate"
                )
    return seconds or TICK_SECONDS


@lru_cache(maxsize=256)
def adapted(profile: Profile, tick_seconds: float) -> Profile:
    return profile if profile.tick_seconds == tick_seconds else profile.replace(tick_seconds=tick_seconds)


def retimed(columns: Columns, tick_seconds: float) -> Columns:
    """These columns, or a copy in which walkers, kinds and defaults are for ticks of another length."""
    if tick_seconds == columns.tick_seconds:
        return columns
    arrays, shapes, profiles, guides, _ = columns.export()
    flags, kinds = arrays["flags"], arrays["physics"]["kind"]
    rescale(arrays["velocities"], (flags & WALKER != 0) | (kinds != NO_KIND), tick_seconds / columns.tick_seconds)
    for name, place in VARYING.items():
        rows = np.flatnonzero(PLACES[f"implied.{name}"].read(arrays))
        place.write(arrays, rows, default_of(name, flags[rows], kinds[rows], tick_seconds / TICK_SECONDS))
    shapes = {
        index: adapted(each, tick_seconds) if isinstance(each, Profile) else each for index, each in shapes.items()
    }
    profiles = {index: adapted(each, tick_seconds) for index, each in profiles.items()}
    changed = imported(Rows(arrays, shapes, profiles, guides, tick_seconds))
    carry_all(changed.crowd(), changed.record, 0)
    return changed


def rescale(velocities: Floats, chosen: Flags, ratio: float) -> None:
    """For ticks that are `ratio` times as long."""
    velocities[chosen] = np.clip(velocities[chosen] * ratio, -MAX_MOTION, MAX_MOTION)
