"""Shapes for the blocks of mods and of newer games, borrowed from a known block of the same family."""

from __future__ import annotations

from voxelcollide.world._blocks.states import BlockState

_PLANT = "poppy"  # it has no properties and nothing to collide with
_PLANTS = "wildflowers sapling seedling bush shrub fern grass sprouts petals mushroom fungus crop crops"
_FLOWERS = "dandelion tulip orchid rose daisy lily lavender blossom"
# By the last words of a name. The longest that fit count.
_BY_ENDING = {
    **{word: f"oak_{word}" for word in ("slab", "stairs", "fence", "fence_gate", "door", "trapdoor", "shelf")},
    **{word: f"oak_{word}" for word in ("button", "pressure_plate", "sign", "wall_sign")},
    **{word: f"oak_{word}" for word in ("hanging_sign", "wall_hanging_sign")},
    **{word: f"white_{word}" for word in ("carpet", "bed", "banner", "wall_banner")},
    **{word: word for word in ("ladder", "rail", "torch", "wall_torch", "chest", "candle", "campfire", "anvil")},
    **{word: word for word in ("farmland", "vine", "lily_pad", "cauldron", "hopper", "scaffolding")},
    **{word: word for word in ("cake", "candle_cake", "flower_pot", "lever", "cobweb", "seagrass")},
    **{word: f"tube_{word}" for word in ("coral", "coral_fan", "coral_wall_fan")},
    **{word: f"skeleton_{word}" for word in ("skull", "wall_skull")},
    **dict.fromkeys(f"{_PLANTS} {_FLOWERS}".split(), _PLANT),
    "stair": "oak_stairs",
    "wall": "cobblestone_wall",
    "pane": "glass_pane",
    "bars": "iron_bars",
    "chain": "iron_chain",
    "path": "dirt_path",
    "vines": "vine",
    "leaves": "oak_leaves",
    "glass": "glass",
    "grate": "copper_grate",
    "sulfur_spike": "pointed_dripstone",  # newer files leave out the properties that would show it
}
# By properties that only one family has together, whatever the name.
_BY_PROPERTIES = {
    ("facing", "half", "shape"): "oak_stairs",
    ("facing", "half", "hinge", "open"): "oak_door",
    ("facing", "half", "open"): "oak_trapdoor",
    ("facing", "in_wall", "open"): "oak_fence_gate",
    ("thickness", "vertical_direction"): "pointed_dripstone",
}
_SLAB_TYPES = ("top", "bottom", "double")


def relative_of(state: BlockState) -> BlockState | None:
    """The known block whose shape an unknown one most likely has, with the properties to look it up by."""
    words = state.name.lower().rpartition(":")[2].rpartition("/")[2].split("_")
    properties = {key: value.lower() for key, value in state.properties.items()}
    relative = _by_name(words, properties) or _by_properties(properties)
    if relative == "oak_slab":  # before 1.13 a slab had a `half`, and a double one was a block of its own
        properties.setdefault("type", "double" if "double" in words else properties.get("half", "bottom"))
    return BlockState(relative, properties) if relative else None


def _by_name(words: list[str], properties: dict[str, str]) -> str | None:
    if words[0] == "potted":
        return "flower_pot"
    if words[-1] == "lantern":  # without this property it is likely a cube, as a sea lantern is
        return "lantern" if "hanging" in properties else None
    if "snowy" in properties or "vertical" in words:  # soil with grass on it, and upright slabs or stairs
        return None
    endings = ("_".join(words[-count:]) for count in (3, 2, 1))
    found = next((_BY_ENDING[ending] for ending in endings if ending in _BY_ENDING), None)
    return found or (_PLANT if words[-1].endswith("flower") else None)


def _by_properties(properties: dict[str, str]) -> str | None:
    if properties.get("type") in _SLAB_TYPES and properties.keys() <= {"type", "waterlogged"}:
        return "oak_slab"
    if properties in ({"half": "lower"}, {"half": "upper"}):  # a plant that is two blocks tall
        return _PLANT
    if "up" in properties and all(
        properties.get(side) in ("none", "low", "tall") for side in ("north", "east", "south", "west")
    ):
        return "cobblestone_wall"
    return next((block for keys, block in _BY_PROPERTIES.items() if properties.keys() >= {*keys}), None)
