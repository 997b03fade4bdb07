"""Every block state of Minecraft Java 1.21.11, by name. The table is read on first use."""

from __future__ import annotations

import difflib
import gzip
import json
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from voxelcollide.world._blocks.block_type import SOURCE_HEIGHT, BlockType

AIR = BlockType("air", boxes=(), color=(0, 0, 0, 0))

_STATE = re.compile(r"(?:minecraft:)?(\w+)(?:\[([^\[\]]*)\])?")
_FACINGS = ("north", "south", "west", "east")
_CLIMBABLE = {"climbable": True}
_UNDER_WATER = {"liquid": "water", "waterlogged": True}
_BEHAVIOURS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(["ice", "packed_ice", "frosted_ice"], {"slipperiness": 0.98}),  # noqa: RUF024 - never changed
    "blue_ice": {"slipperiness": 0.989},
    "slime_block": {"slipperiness": 0.8, "bounce": 1.0, "springy": True},
    "soul_sand": {"speed_factor": 0.4},
    "honey_block": {"speed_factor": 0.4, "jump_factor": 0.5, "sticky_sides": True},
    "cobweb": {"drag": (0.25, 0.05, 0.25)},
    "sweet_berry_bush": {"drag": (0.8, 0.75, 0.8)},
    "powder_snow": {"drag": (0.9, 1.5, 0.9)},
    "scaffolding": {"climbable": True, "one_way": True},
    **dict.fromkeys(["ladder", "vine"], _CLIMBABLE),
    **{f"{kind}_vines{part}": _CLIMBABLE for kind in ("weeping", "twisting", "cave") for part in ("", "_plant")},
    **dict.fromkeys(["kelp", "kelp_plant", "seagrass", "tall_seagrass"], _UNDER_WATER),
    "bubble_column": {"liquid": "water"},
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


def parse_state(text: str) -> tuple[str, dict[str, str]] | None:
    """The block and the properties in a name like "minecraft:oak_stairs[half=top]", or None if it is not like that."""
    match = _STATE.fullmatch(re.sub(r"\s*([\[\],=])\s*", r"\1", text.strip().lower()))
    pairs = [pair.partition("=") for pair in (match[2] or "").split(",") if pair] if match else []
    if not match or not all(key and value for key, _, value in pairs):
        return None
    return match[1], {key: value for key, _, value in pairs}


@lru_cache(maxsize=4096)
def minecraft_block(text: str) -> BlockType | None:
    """The state that `text` names, or None for an unknown block. A wrong property of a known block raises."""
    parsed = parse_state(text)
    if parsed is None or parsed[0] not in _table()["blocks"]:
        return None
    block, given = parsed
    if block in ("air", "cave_air", "void_air"):
        return AIR
    choices, default_index, shapes = _table()["blocks"][block]
    _check_properties(block, given, choices)
    defaults, index = _state_at(default_index, choices), 0
    state = {key: given.get(key, value) for key, value in defaults.items()}
    for key, values in choices.items():
        index = index * len(values) + values.index(state[key])
    changed = ",".join(f"{key}={value}" for key, value in sorted(state.items()) if value != defaults[key])
    boxes = _table()["shapes"][shapes[index if len(shapes) > 1 else 0]]
    return BlockType(f"{block}[{changed}]" if changed else block, boxes=boxes, **_behaviour(block, state))


def unknown_block(text: str, own_names: Iterable[str]) -> ValueError:
    """The error for a name that is no block, with near misses."""
    block = text.strip().lower().partition("[")[0].removeprefix("minecraft:")
    if block in _table()["blocks"]:
        return ValueError(f"block {text!r} is malformed: properties are written like oak_stairs[facing=east,half=top]")
    near = difflib.get_close_matches(block, {*_table()["blocks"], *own_names}, n=3)
    advice = f"did you mean {' or '.join(map(repr, near))}?" if near else "define_block adds blocks of your own"
    return ValueError(f"unknown block {text!r}; {advice}")


def ladder_and_hatch_facing(name: str) -> tuple[int, int]:
    """The facing, from 1 to 4, of a ladder and of an open trapdoor; else 0. A trapdoor continues a ladder below it."""
    block, state = parse_state(name) or ("", {})
    facing = _FACINGS.index(state["facing"]) + 1 if state.get("facing") in _FACINGS else 1
    return facing * (block == "ladder"), facing * (block.endswith("_trapdoor") and state.get("open") == "true")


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
        # A property that the block lacks is ignored, unless it looks like a slip for one that it has.
        if key not in choices and key not in _all_properties():
            for meant in difflib.get_close_matches(key, choices.keys() - given.keys(), n=1, cutoff=0.75):
                raise ValueError(f"block {block!r} has no property {key!r}; did you mean {meant!r}?")


@cache
def _all_properties() -> set[str]:
    return {key for choices, _, _ in _table()["blocks"].values() for key in choices}


def _behaviour(block: str, state: dict[str, str]) -> dict[str, Any]:
    if block in ("water", "lava"):
        level = int(state["level"])  # 0 is a source, 1 to 7 flow ever lower, and the rest are falling
        return {"liquid": block, "liquid_height": (8 - level) / 9 if level < 8 else SOURCE_HEIGHT}
    own = {"bounce": 0.66} if block.endswith("_bed") else _BEHAVIOURS.get(block, {})
    return own | _UNDER_WATER if state.get("waterlogged") == "true" else own
