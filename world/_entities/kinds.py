"""Minecraft's entities by name. A kind is only some components, with figures for 20 ticks a second.

The figures are those of Java 26.2. Sizes and the speeds of mobs are from the dump in matteopolak/lodestone.
"""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from typing import Any

import numpy as np

from voxelcollide import AABB
from voxelcollide._support import checks
from voxelcollide._support.checks import Integers
from voxelcollide.kernels.character.controls import KEY_STRENGTH
from voxelcollide.kernels.runtime import float32
from voxelcollide.kernels.scene.nearby import upright_box
from voxelcollide.world._character.profile import MINECRAFT, Profile
from voxelcollide.world._entities.choices import choices

_MOB = MINECRAFT.replace(mob=True, crouch_scale=1, crawl_scale=1, sneak_factor=1, sprint_factor=1, sprint_jump_boost=0)


def _box(width: float, height: float) -> AABB:
    return AABB(*upright_box(float32(width) / 2, float32(height)))


def _mob(width: float, height: float, speed: float, step_height: float = 0.6) -> dict[str, Profile]:
    """The game gives a mob its speed as its forward key too."""
    key = float32(speed) / KEY_STRENGTH
    profile = _MOB.replace(width=width, height=height, step_height=step_height, speed=float32(speed) * key)
    return {"profile": profile.replace(air_acceleration=0.02 * key, swim_acceleration=0.02 * key)}


_MOUNT = _MOB.replace(charges_jump=True, strafe_factor=0.5, back_factor=0.25, step_height=1)
_HORSE = _MOUNT.replace(width=1.3964844, height=1.6, speed=0.225, air_acceleration=0.0225, jump_speed=0.7)
_HEAVY = {"collider": _box(0.98, 0.98), "loose": True, "friction": 0.3, "grips_ice": True}
_HEAVY |= {"liquid_drag": 1, "buoyancy": 0}
_SHOT = {"projectile": True, "pointlike": True, "drag": float32(0.99), "back_off": float32(0.05)}
_THROWN = _SHOT | {"collider": _box(0.25, 0.25), "thrown": True, "gravity": 0.03, "liquid_drag": float32(0.8)}

# Saved games hold a kind by its place here, so a new one goes last.
KINDS: dict[str, dict[str, Any]] = {
    "item": {"collider": _box(0.25, 0.25), "loose": True, "current": 2, "pierceable": True},
    "tnt": _HEAVY,
    "falling_block": _HEAVY | {"current": 0},
    "arrow": _SHOT | {"collider": _box(0.5, 0.5), "gravity": 0.05, "liquid_drag": float32(0.6)},
    "snowball": _THROWN,
    "ender_pearl": _THROWN,
    "boat": {"collider": _box(1.375, 0.5625), "paddles": True, "seat_height": 0.1875},
    "minecart": {"collider": _box(0.98, 0.7), "rails": True, "grips_ice": True, "seat_height": 0.1875},
    "horse": {"profile": _HORSE, "seat_height": float32(1.44375)},
    "player": {"profile": MINECRAFT},
    "zombie": _mob(0.6, 1.95, 0.23),
    "husk": _mob(0.6, 1.95, 0.23),
    "drowned": _mob(0.6, 1.95, 0.23, step_height=1),
    "skeleton": _mob(0.6, 1.99, 0.25),
    "creeper": _mob(0.6, 1.7, 0.25),
    "spider": _mob(1.4, 0.9, 0.3),
    "enderman": _mob(0.6, 2.9, 0.3, step_height=1),
    "cow": _mob(0.9, 1.4, 0.2),
    "pig": _mob(0.9, 0.9, 0.25),
    "sheep": _mob(0.9, 1.3, 0.23),
    "chicken": _mob(0.4, 0.7, 0.25),
    "wolf": _mob(0.6, 0.85, 0.3),
    "villager": _mob(0.6, 1.95, 0.25),  # its attribute is 0.5, and it walks at half of that
}

ENTITY_KINDS = tuple(KINDS)
"""The names that the component `kind` takes."""

NO_KIND = 0
BY_NUMBER: list[dict[str, Any]] = [{}, *KINDS.values()]
GOVERNED = sorted({"dynamic"}.union(*BY_NUMBER))  # what taking a kind sets, if only to its default


def profile_of(kind: str) -> Profile:
    """The profile of a kind that walks, for a `Navigator` or a `Character`, or to make your own from."""
    profile: Profile | None = BY_NUMBER[_number_of(checks.instance(kind, str, "kind"))].get("profile")
    if profile is None:
        walkers = [name for name, components in KINDS.items() if "profile" in components]
        raise ValueError(f"kind {kind!r} does not walk, so it has no profile; choose from {', '.join(walkers)}")
    return profile


def kind_numbers(names: str | Iterable[str | None] | None, count: int) -> Integers:
    """For the component as a user gives it."""
    return choices(names, str, "kind", count).mapped(_number_of, NO_KIND)


def _number_of(name: str) -> int:
    plain = name.strip().lower().removeprefix("minecraft:")
    if plain in KINDS:
        return ENTITY_KINDS.index(plain) + 1
    near = difflib.get_close_matches(plain, ENTITY_KINDS, n=3) or [each for each in KINDS if each in plain.split("_")]
    advice = f"did you mean {' or '.join(map(repr, near))}?" if near else f"choose from {', '.join(ENTITY_KINDS)}"
    raise ValueError(f"unknown kind {str(name)!r}; {advice}")


def used_in(kinds: Integers) -> list[int]:
    return [int(number) for number in np.flatnonzero(np.bincount(kinds))]
