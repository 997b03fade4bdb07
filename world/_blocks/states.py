"""Block states as text: "oak_stairs[facing=east,half=top]". This is the one parser of that syntax."""

from __future__ import annotations

from typing import NamedTuple


class BlockState(NamedTuple):
    """A block's name, with its namespace if it was given one, and its properties."""

    name: str
    properties: dict[str, str]

    def __str__(self) -> str:
        """The text form, with the properties in alphabetical order."""
        listed = ",".join(f"{key}={value}" for key, value in sorted(self.properties.items()))
        return f"{self.name}[{listed}]" if listed else self.name


def parse_state(text: str) -> BlockState | None:
    """The state that `text` spells, or None if its bracket is not closed or a property lacks its "=".

    Only the syntax is checked, since mods and users name blocks freely. Case is kept, and spaces around each part are
    dropped. Of a repeated property, the last value counts.
    """
    name, bracket, rest = text.strip().partition("[")
    pairs = [pair.partition("=") for pair in rest.removesuffix("]").split(",") if pair.strip()]
    if bracket and not (rest.endswith("]") and all(sign for _, sign, _ in pairs)):
        return None
    return BlockState(name.strip(), {key.strip(): value.strip() for key, _, value in pairs})


def state_or_name(text: str) -> BlockState:
    """`parse_state` for the name of any block type. A user's may be malformed, and then has no properties."""
    return parse_state(text) or BlockState(base_name(text), {})


def base_name(text: str) -> str:
    """The text without its properties, whether or not they are well formed."""
    return text.partition("[")[0]
