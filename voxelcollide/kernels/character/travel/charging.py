"""A horse's jump, which is charged while the key is held."""

from __future__ import annotations

from voxelcollide.kernels.character.fields import LONGEST_CHARGE
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.character.travel.walking import jump
from voxelcollide.kernels.runtime import float32, helper, inline

# Minecraft's figures. A charge is in hundredths.
FULL_CHARGE, STALE_CHARGE = 90, 80
LEAST_POWER = POWER_GAIN = LEAP = float32(0.4)


@helper
def charge_jump(player: Player) -> None:
    walker, held = player.walker, player.walker.jump_charge
    walker.jump_charge = min(held + player.tuning.tick_length, LONGEST_CHARGE) if player.keys.jump else 0.0
    if held > 0.0 and not player.keys.jump and walker.on_ground:
        power = _power_after(max(int(held + 0.5) - 1, 0))
        jump(player, power)
        if player.keys.forward > 0.0:
            player.velocity += player.facing * float32(LEAP * power)


@inline
def _power_after(ticks: int) -> float:
    """The charge peaks, and then sinks back a little."""
    charge = 10 * ticks if ticks < 10 else STALE_CHARGE + 20 // (ticks - 9)
    if charge >= FULL_CHARGE:
        return 1.0
    return float32(LEAST_POWER + float32(float32(POWER_GAIN * charge) / FULL_CHARGE))
