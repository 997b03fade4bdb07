"""Declaring a field once: its range, default and meaning stand where its record gives its type.

Checks, reading, saving and the manual's tables all follow from the declaration, through `_support/fields.py`.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from voxelcollide.kernels.core.tolerances import MAX_COORDINATE

# The roles of a field. Snapshots and saved games hold all but the last two.
SETTING = "setting"  # a user gives it, and no tick changes it
STATUS = "status"  # a tick reports it
STATE = "state"  # a tick remembers it. A teleport clears STATUS and STATE, and a copy of a state takes them along
EFFECT = "effect"  # a setting that is part of a character's state
KEPT = "kept"  # anything else that a result depends on
DERIVED = "derived"  # it follows from other fields
CACHE = "cache"  # it only skips work

# Beyond the distance between any two points of any two things.
FAR = 16 * MAX_COORDINATE
UNIT = 1.001  # a component of a unit vector, with room for rounding
MAX_ID = 1 << 53
UNSET = -1.0  # in an optional field, whose range lies above it. Users see None


class Declaration(NamedTuple):
    meaning: str
    low: float  # of a number, or of each number of a vector
    high: float
    default: Any  # None: a block may leave it unset, and a saved table must have it
    role: str
    name: str  # as users and files know it, if not by the name in its record
    choices: tuple[Any, ...]  # what users call its values 0, 1 and so on
    applies: int  # bits: the sorts of entity that it has an effect on, or how a block's behaviour acts
    needs_world: bool
    tick_power: int  # its default is for ticks of 1/20 s, and is multiplied by this power of another length
    is_kept_share: bool  # it is a share that is kept in each tick, so `tick_power` applies to 1 minus it
    defaults_by_sort: Mapping[int, float]
    is_optional: bool
    is_single: bool  # Minecraft holds it as a float32, and a tick is exact only if it is rounded alike
    scene_flag: str  # set once any block of a world has another value than the default


def field(
    meaning: str,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    default: Any = 0,
    role: str = STATE,
    name: str = "",
    choices: tuple[Any, ...] = (),
    applies: int = 0,
    needs_world: bool = False,
    tick_power: int = 0,
    is_kept_share: bool = False,
    defaults_by_sort: Mapping[int, float] | None = None,
    is_optional: bool = False,
    is_single: bool = False,
    scene_flag: str = "",
) -> Any:
    """Stands where a default would: `bounce: float = field("How much speed comes back.", 0, 1)`."""
    low, high = (0, len(choices) - 1) if choices else (low, high)
    how = applies, needs_world, tick_power, is_kept_share, defaults_by_sort or {}, is_optional, is_single, scene_flag
    return Declaration(meaning, low, high, UNSET if is_optional else default, role, name, choices, *how)


def setting(meaning: str, low: float = -math.inf, high: float = math.inf, **options: Any) -> Any:
    return field(meaning, low, high, role=SETTING, **options)


class Parts(NamedTuple):
    prefix: str
    fields: dict[str, Declaration]


def parts(prefix: str = "", **fields: Declaration) -> Any:
    """Declares a field that has fields: those that its own type declares, or these. Their names get the prefix."""
    return Parts(prefix, fields)


class Bits:
    """Small fields that share one word. Kernels know each by its mask."""

    def __init__(self, prefix: str | None = None) -> None:
        self.prefix = prefix  # in place of that of the record that holds the word
        self.fields: dict[str, tuple[int, Declaration]] = {}
        self._used = 0

    def add(self, name: str, declared: Declaration) -> int:
        """One with no range is a flag. Returns its mask."""
        width = 1 if declared.high == math.inf else int(declared.high).bit_length()
        mask = (1 << width) - 1 << self._used
        self._used += width
        self.fields[name] = mask, declared
        return mask

    def word(self) -> Any:
        """Declares the word in a record."""
        return self


def declared_in(cls: Any) -> dict[str, Any]:
    """What a record or a NamedTuple declares, by the names of its fields."""
    found: dict[str, Any] = cls._field_defaults if issubclass(cls, tuple) else cls.declared
    return found
