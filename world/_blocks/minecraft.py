"""Every block state of Minecraft Java 26.1, by name. The table is read on first use."""

from __future__ import annotations

import difflib
import gzip
import json
import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from voxelcollide.kernels.scene.blocks import FACINGS, SOURCE_LEVEL
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._blocks.states import BlockState, base_name, parse_state

AIR = BlockType("air", boxes=(), color=(0, 0, 0, 0))

_NAME = re.compile(r"\w+")
_KEY_OR_VALUE = re.compile(r"[^\[\]]+")
_RENAMED = {
    "grass": "short_grass",
    "grass_path": "dirt_path",
    "sign": "oak_sign",
    "wall_sign": "oak_wall_sign",
    "chain": "iron_chain",
}
_OLD_WALL_SIDES = {"true": "low", "false": "none"}
_SEE_THROUGH = ("glass", "_leaves", "copper_grate")  # the endings of full cubes that do not suffocate
_SUFFOCATING = ("soul_sand", "mud", "farmland", "dirt_path")  # although they are no full cubes
_MELTING = ("ice", "frosted_ice")
_HURTING = {
    *("fire", "soul_fire", "campfire", "soul_campfire", "magma_block", "lava_cauldron"),
    *("cactus", "sweet_berry_bush", "wither_rose", "powder_snow"),
}
_CLIMBABLE = {"climbable": True}
_UNDER_WATER = {"liquid": "water", "waterlogged": True}
_BEHAVIOURS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(["ice", "packed_ice", "frosted_ice"], {"slipperiness": 0.98}),  # noqa: RUF024 - never changed
    "blue_ice": {"slipperiness": 0.989},
    "slime_block": {"slipperiness": 0.8, "bounce": 1.0, "springy": True},
    "soul_sand": {"speed_factor": 0.4, "soul": True},
    "soul_soil": {"soul": True},
    "honey_block": {"speed_factor": 0.4, "jump_factor": 0.5, "sticky_sides": True},
    "cobweb": {"drag": (0.25, 0.05, 0.25)},
    "sweet_berry_bush": {"drag": (0.8, 0.75, 0.8)},
    "powder_snow": {"drag": (0.9, 1.5, 0.9), "powder": True},
    "scaffolding": {"climbable": True, "one_way": True},
    **dict.fromkeys(["ladder", "vine"], _CLIMBABLE),
    **{f"{kind}_vines{part}": _CLIMBABLE for kind in ("weeping", "twisting", "cave") for part in ("", "_plant")},
    **dict.fromkeys(["kelp", "kelp_plant", "seagrass", "tall_seagrass"], _UNDER_WATER),
    "bamboo": {"max_offset": 0.25},
    "pointed_dripstone": {"max_offset": 0.125},
}


@cache
def _table() -> Any:
    return json.loads(
        gzip.decompress((Path(__file__).parent.parent / "data" / "minecraft-blocks.json.gz").read_bytes())
    )


def property_values(block: str) -> dict[str, list[str]] | None:
    """The values that each property of a block can take, or None if Minecraft has no such block."""
    entry = _table()["blocks"].get(block)
    return dict(entry[0]) if entry else None


def minecraft_state(text: str) -> BlockState | None:
    """The state in lower case and without "minecraft:", or None if the game could not have spelled it so."""
    state = parse_state(text.lower())
    if state is None:
        return None
    name = state.name.removeprefix("minecraft:")
    parts = [*state.properties, *state.properties.values()]
    is_valid = _NAME.fullmatch(name) and all(map(_KEY_OR_VALUE.fullmatch, parts))
    return BlockState(name, state.properties) if is_valid else None


def present_state(state: BlockState) -> BlockState:
    """A state in lower case, with the name and the values that an earlier version's now have."""
    name = _RENAMED.get(state.name, state.name)
    sides = {key for key, values in (property_values(name) or {}).items() if "tall" in values}
    old = {key: _OLD_WALL_SIDES.get(value, value) for key, value in state.properties.items() if key in sides}
    return BlockState(name, state.properties | old)


@lru_cache(maxsize=4096)
def in_present_words(text: str) -> str:
    """`present_state` for text. Any that it would not change is left as it is."""
    state = minecraft_state(text)
    return text if state is None or (present := present_state(state)) == state else str(present)


@lru_cache(maxsize=4096)
def minecraft_block(text: str) -> BlockType | None:
    """The state that `text` names, or None for an unknown block. A wrong property of a known block raises."""
    parsed = minecraft_state(text)
    if parsed is None or parsed.name not in _table()["blocks"]:
        return None
    block, given = parsed
    if block in ("air", "cave_air", "void_air"):
        return AIR
    choices, default_index, shapes = _table()["blocks"][block]
    _check_properties(block, given, choices)
    defaults = _state_at(default_index, choices)
    index = 0
    state = {key: given.get(key, value) for key, value in defaults.items()}
    for key, values in choices.items():
        index = index * len(values) + values.index(state[key])
    changed = {key: value for key, value in state.items() if value != defaults[key]}
    boxes = _table()["shapes"][shapes[index if len(shapes) > 1 else 0]]
    behaviour = _behaviour(block, state)
    if "max_offset" in behaviour:
        boxes = [_centered(*box) for box in boxes]
    return BlockType(str(BlockState(block, changed)), boxes=boxes, **behaviour)


def changes_to(block: str, custom: Mapping[str, BlockType]) -> dict[str, Any] | None:
    """The fields that a user's definition of one of Minecraft's plain names changes; None if it has another shape."""
    if block not in custom:
        return {}
    own, original = vars(custom[block]), minecraft_block(block)
    changed = {key: value for key, value in own.items() if value != getattr(original, key)}
    return None if changed.keys() & {"boxes", "triangles"} else changed


def as_redefined(state: BlockType, custom: Mapping[str, BlockType]) -> BlockType:
    """One of Minecraft's states as a user has it: their definition of it, or else with their changes to its block."""
    if state.name in custom:
        return custom[state.name]
    changes = changes_to(base_name(state.name), custom)
    return state.replace(**changes) if changes else state


def unknown_block(text: str, own_names: Iterable[str]) -> ValueError:
    """The error for a name that is no block, with near misses."""
    block = base_name(text.strip().lower()).removeprefix("minecraft:")
    if block in _table()["blocks"] or (block in _RENAMED and block not in own_names):
        return ValueError(f"block {text!r} is malformed: properties are written like oak_stairs[facing=east,half=top]")
    near = difflib.get_close_matches(block, {*_table()["blocks"], *own_names}, n=3)
    advice = f"did you mean {' or '.join(map(repr, near))}?" if near else "define_block adds blocks of your own"
    return ValueError(f"unknown block {text!r}; {advice}")


def _centered(x0: float, y0: float, z0: float, x1: float, y1: float, z1: float) -> tuple[float, ...]:
    """The table holds a shape that depends on its cell as it is in the cell (0, 0, 0)."""
    return 0.5 - (x1 - x0) / 2, y0, 0.5 - (z1 - z0) / 2, 0.5 + (x1 - x0) / 2, y1, 0.5 + (z1 - z0) / 2


def _state_at(index: int, choices: dict[str, list[str]]) -> dict[str, str]:
    state = {}
    for key, values in reversed(choices.items()):
        index, choice = divmod(index, len(values))
        state[key] = values[choice]
    return state


def _check_properties(block: str, given: dict[str, str], choices: dict[str, list[str]]) -> None:
    for key, value in given.items():
        if key in choices and value not in choices[key]:
            raise ValueError(f"block {block!r} has no {key}={value}; choose from {', '.join(choices[key])}")
        # A property that the block lacks is ignored, unless it looks like a typo of one that it has.
        if key not in choices and key not in _all_properties():
            for meant in difflib.get_close_matches(key, choices.keys() - given.keys(), n=1, cutoff=0.75):
                raise ValueError(f"block {block!r} has no property {key!r}; did you mean {meant!r}?")


@cache
def _all_properties() -> set[str]:
    return {key for choices, _, _ in _table()["blocks"].values() for key in choices}


def _behaviour(block: str, state: dict[str, str]) -> dict[str, Any]:
    if block in ("water", "lava"):
        level = int(state["level"])  # 0 is a source, 1 to 7 flow ever lower, and the rest are falling
        return {
            "liquid": block,
            "liquid_height": (8 - level) / 9 if level < 8 else SOURCE_LEVEL,
            "falling": level >= 8,
        }
    if block == "bubble_column":
        return {"liquid": "water", "bubbles": "down" if state["drag"] == "true" else "up"}
    own: dict[str, Any] = {"bounce": 0.66} if block.endswith("_bed") else dict(_BEHAVIOURS.get(block, {}))
    if block.endswith(_SEE_THROUGH) or block == "mangrove_roots" or block in _SUFFOCATING:
        own["suffocates"] = block in _SUFFOCATING
    if block == "rail" or block.endswith("_rail"):
        own["rail"] = state["shape"]
    if block == "powered_rail":
        own["rail_power"] = "boost" if state["powered"] == "true" else "brake"
    own |= facings_and_hazards(BlockState(block, state))
    return own | _UNDER_WATER if state.get("waterlogged") == "true" else own


def facings_and_hazards(state: BlockState) -> dict[str, Any]:
    """The `ladder_facing`, `hatch_facing`, `guides_falls` and `hurts` that the game gives a block of this name."""
    block, properties = state
    facing = properties["facing"] if properties.get("facing", "") in FACINGS else "north"
    return {
        "ladder_facing": facing if block == "ladder" else None,
        "hatch_facing": facing if block.endswith("_trapdoor") and properties.get("open") == "true" else None,
        "guides_falls": block not in _MELTING,
        "hurts": (block in _HURTING and properties.get("lit") != "false") or None,
    }
