"""How a block is turned as it is placed, after Minecraft's rules."""

from __future__ import annotations

import math

from voxelcollide import Vec3
from voxelcollide.world._blocks.joining import SIDES, STEPS, UP, Family
from voxelcollide.world._building.site import Site, beside
from voxelcollide.world._queries.results import Hit
from voxelcollide.world._storage.cells import CellTuple
from voxelcollide.world._variants.variant import Variant

_DIRECTIONS = (*SIDES, "up", "down")
# By the ends of their names. Any other block that has a facing turns its front to the player.
_FACING_AHEAD = ("_stairs", "_door", "_gate", "_bed", "campfire", "lever", "_button", "grindstone")
_WALL_FORMS = tuple(f"wall_{thing}" for thing in ("torch", "sign", "banner", "fan", "head", "skull"))
_HUNG_ON_WALLS = ("ladder", "_trapdoor", "lever", "_button", "grindstone", "tripwire_hook", *_WALL_FORMS)
_POINTING_OUT = ("_rod", "_bud", "_cluster", "shulker_box")


def oriented(site: Site, cell: CellTuple, block: Variant, yaw: float | None, hit: Hit | None) -> Variant:
    """What neither `yaw` nor `hit` decides stays as the block's name has it."""
    properties = {}
    if yaw is not None:
        ahead = (math.floor(yaw % 360 / 90 + 0.5) + SIDES.index("south")) % len(SIDES)
        faces_ahead = block.name.endswith(_FACING_AHEAD) or block.allows("part", "head")
        properties["facing"] = SIDES[ahead if faces_ahead else ahead ^ 2]
    if hit is not None:
        properties |= _from_surface(cell, block, hit)
    for key, value in properties.items():  # one by one, since a user may have defined only some combinations
        block = block.replace(**{key: value})
    if block.as_neighbor().family == Family.DOOR and (hinge := _hinge(site, cell, block, hit)):
        block = block.replace(hinge=hinge)
    return block


def _from_surface(cell: CellTuple, block: Variant, hit: Hit) -> dict[str, str]:
    outward = max(range(len(STEPS)), key=lambda side: hit.normal.dot(STEPS[side]))
    is_wall = outward < len(SIDES)
    is_ceiling = not is_wall and outward != UP
    half = "top" if is_ceiling or (is_wall and hit.point.y - cell[1] > 0.5) else "bottom"
    properties = {}
    if block.name.endswith(_POINTING_OUT) or (is_wall and block.name.endswith(_HUNG_ON_WALLS)):
        properties["facing"] = _DIRECTIONS[outward]
    properties["half"] = half
    properties["type"] = "double" if block.has("type", "double") else half
    properties["axis"] = "zx"[outward % 2] if is_wall else "y"
    properties["face"] = "wall" if is_wall else "ceiling" if is_ceiling else "floor"
    properties["hanging"] = str(is_ceiling).lower()
    return properties


def _hinge(site: Site, cell: CellTuple, door: Variant, hit: Hit | None) -> str | None:
    """Away from a door beside it, so that the two make a pair; else at the fuller wall; else at the side clicked."""
    facing = door.as_neighbor().facing
    right_side = (facing + 1) % len(SIDES)
    left, right = beside(cell, right_side ^ 2), beside(cell, right_side)

    def is_door(cell: CellTuple) -> bool:
        return site[cell].as_neighbor().family == Family.DOOR and not site[cell].has("half", "upper")

    def cubes(cell: CellTuple) -> int:
        return site[cell].type.is_full_cube + site[beside(cell, UP)].type.is_full_cube

    clicked = 0.0 if hit is None else (hit.point - cell - Vec3(0.5, 0.5, 0.5)).dot(STEPS[right_side])
    rightward = is_door(left) - is_door(right) or cubes(right) - cubes(left) or clicked
    return None if rightward == 0 else "right" if rightward > 0 else "left"
