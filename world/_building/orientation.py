"""How a block is turned as it is placed, after Minecraft's rules."""

from __future__ import annotations

import math
from typing import TypeAlias

from voxelcollide.world._blocks.joining import SIDES, STEPS, UP, Family
from voxelcollide.world._building.aboard import Click
from voxelcollide.world._building.site import Site, beside
from voxelcollide.world._queries.results import Hit
from voxelcollide.world._storage.cells import CellTuple
from voxelcollide.world._variants.track import along
from voxelcollide.world._variants.variant import Variant, remembered

_Face: TypeAlias = tuple[int, bool]  # the side that the surface faces, and whether it was hit in its upper half

_DIRECTIONS = (*SIDES, "up", "down")
_SOUTH, _DOOR = SIDES.index("south"), Family.DOOR
# By the ends of their names. Any other block that has a facing turns its front to the player.
_FACING_AHEAD = ("_stairs", "_door", "_gate", "_bed", "campfire", "lever", "_button", "grindstone")
_WALL_FORMS = tuple(f"wall_{thing}" for thing in ("torch", "sign", "banner", "fan", "head", "skull"))
_HUNG_ON_WALLS = ("ladder", "_trapdoor", "lever", "_button", "grindstone", "tripwire_hook", *_WALL_FORMS)
_POINTING_OUT = ("_rod", "_bud", "_cluster", "shulker_box")


def oriented(site: Site, cell: CellTuple, block: Variant, yaw: float | None, hit: Hit | Click | None) -> Variant:
    """What neither `yaw` nor `hit` decides stays as the block's name has it."""
    if yaw is not None or hit is not None:
        ahead = None if yaw is None else (math.floor(yaw % 360 / 90 + 0.5) + _SOUTH) % len(SIDES)
        block = _turned(block, ahead, None if hit is None else _face_of(cell, hit))
    if block.as_neighbor.family is _DOOR and (hinge := _hinge(site, cell, block, hit)):
        block = block.replace(hinge=hinge)
    return block


def _face_of(cell: CellTuple, hit: Hit | Click) -> _Face:
    x, y, z = hit.normal
    along_steps = [-z, x, z, -x, y, -y]
    return along_steps.index(max(along_steps)), hit.point.y - cell[1] > 0.5


@remembered
def _turned(block: Variant, ahead: int | None, face: _Face | None) -> Variant:
    properties = {}
    if ahead is not None:
        block = along(block, ahead) if block.type.rail else block
        faces_ahead = block.name.endswith(_FACING_AHEAD) or block.allows("part", "head")
        properties["facing"] = SIDES[ahead if faces_ahead else ahead ^ 2]
    if face is not None:
        properties |= _from_surface(block, *face)
    for key, value in properties.items():  # one by one, since a user may have defined only some combinations
        block = block.replace(**{key: value})
    return block


def _from_surface(block: Variant, outward: int, is_high: bool) -> dict[str, str]:
    is_wall = outward < len(SIDES)
    is_ceiling = not is_wall and outward != UP
    half = "top" if is_ceiling or (is_wall and is_high) else "bottom"
    properties = {}
    if block.name.endswith(_POINTING_OUT) or (is_wall and block.name.endswith(_HUNG_ON_WALLS)):
        properties["facing"] = _DIRECTIONS[outward]
    properties["half"] = half
    properties["type"] = "double" if block.has("type", "double") else half
    properties["axis"] = "zx"[outward % 2] if is_wall else "y"
    properties["face"] = "wall" if is_wall else "ceiling" if is_ceiling else "floor"
    properties["hanging"] = str(is_ceiling).lower()
    return properties


def _hinge(site: Site, cell: CellTuple, door: Variant, hit: Hit | Click | None) -> str | None:
    """Away from a door beside it, so that the two make a pair; else at the fuller wall; else at the side clicked."""
    right_side = (door.as_neighbor.facing + 1) % len(SIDES)
    left, right = beside(cell, right_side ^ 2), beside(cell, right_side)
    rightward: float = _is_lower_door(site[left]) - _is_lower_door(site[right])
    rightward = rightward or _cubes_at(site, right) - _cubes_at(site, left)
    if rightward == 0 and hit is not None:
        axis = 0 if right_side % 2 else 2
        rightward = (hit.point[axis] - cell[axis] - 0.5) * STEPS[right_side][axis]
    return None if rightward == 0 else "right" if rightward > 0 else "left"


def _is_lower_door(block: Variant) -> bool:
    return block.as_neighbor.family is _DOOR and not block.has("half", "upper")


def _cubes_at(site: Site, cell: CellTuple) -> int:
    return site[cell].type.is_full_cube + site[beside(cell, UP)].type.is_full_cube
