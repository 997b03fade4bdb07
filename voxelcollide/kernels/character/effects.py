"""Potion effects, enchantments and abilities, and the figures that they change."""

from __future__ import annotations

from voxelcollide.kernels.character.fields import (
    FROZEN_TICKS,
    JUMP_BOOST,
    SLOW_FALLING,
    SLOWNESS,
    SOUL_SPEED,
    SPEED,
    SWIFT_SNEAK,
    Walker,
)
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.runtime import float32, helper, inline

# Minecraft's figures. Those wrapped in float32 are floats there.
PLAYER_SPEED = float32(0.1)
SPEED_GAIN, SLOWNESS_LOSS = float32(0.2), float32(0.15)
SOUL_GAIN, FURTHER_SOUL_GAIN = float32(0.0405), float32(0.0105)
FROST_LOSS, FULLY_FROZEN = float32(0.05), 140
JUMP_GAIN = float32(0.1)
SNEAK_GAIN = float32(0.15)
SLOW_GRAVITY = 0.01


@inline
def level(word: int, mask: int) -> int:
    return (word & mask) // (mask & -mask)


@inline
def has_potion(walker: Walker, mask: int) -> bool:
    return walker.potions & mask != 0


@inline
def has_gear(walker: Walker, mask: int) -> bool:
    return walker.gear & mask != 0


@inline
def plain_speed(player: Player) -> float:
    return player.tuning.sprint_speed if player.walker.sprinting else player.tuning.walk_speed


@helper
def changed_speed(player: Player, is_on_soul_block: bool) -> float:
    """Minecraft's speed attribute. What the game adds to a player's speed is in proportion for other profiles."""
    walker, tuning = player.walker, player.tuning
    soul_speed = level(walker.gear, SOUL_SPEED) if is_on_soul_block else 0
    added = float32(SOUL_GAIN + float32(FURTHER_SOUL_GAIN * (soul_speed - 1))) if soul_speed > 0 else 0.0
    added -= float32(FROST_LOSS * float32(min(level(walker.gear, FROZEN_TICKS), FULLY_FROZEN) / FULLY_FROZEN))
    speed = tuning.walk_speed + added * (tuning.walk_speed / PLAYER_SPEED)
    speed *= 1.0 + SPEED_GAIN * level(walker.potions, SPEED)
    speed *= 1.0 - SLOWNESS_LOSS * level(walker.potions, SLOWNESS)
    if tuning.mob and not tuning.charges_jump and speed > 0.0:  # with no rider, its speed is its forward key too
        speed *= speed / tuning.walk_speed
    return float32(max(speed * (tuning.sprint_factor if walker.sprinting else 1.0), 0.0))


@inline
def boosted_jump(walker: Walker, speed: float) -> float:
    return float32(speed + float32(JUMP_GAIN * level(walker.potions, JUMP_BOOST)))


@inline
def sneak_factor(player: Player) -> float:
    return float32(min(player.tuning.sneak_factor + float32(SNEAK_GAIN * level(player.walker.gear, SWIFT_SNEAK)), 1.0))


@inline
def felt_gravity(player: Player) -> float:
    is_slowed = has_potion(player.walker, SLOW_FALLING) and player.velocity.y <= 0.0
    return min(player.tuning.gravity, SLOW_GRAVITY) if is_slowed else player.tuning.gravity
