"""The options of `run`, checked before anything opens."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voxelcollide import Vec3
from voxelcollide.world import MINECRAFT, Profile

HOTBAR = (
    "stone_bricks",
    "oak_planks",
    "oak_stairs",
    "stone_slab",
    "oak_fence",
    "glass",
    "ladder",
    "ice",
    "slime_block",
)
MAX_VIEW_DISTANCE = 2048
MAX_SIZE = 4096


@dataclass(frozen=True, kw_only=True)
class Options:
    """`run` documents the fields."""

    position: Vec3 | None = None
    yaw: float = 0.0
    pitch: float = 0.0
    flying: bool = False
    profile: Profile = MINECRAFT
    hotbar: tuple[str, ...] = HOTBAR
    title: str = "world"
    size: tuple[int, int] = (1280, 720)
    fov: float = 70.0
    view_distance: float = 128.0
    hud: bool = True
    debug: bool = False
    save_path: Path | None = None
    autosave: bool = True
    screenshot: Path | None = None

    def __post_init__(self) -> None:
        number(self.yaw, "yaw")
        number(self.pitch, "pitch", -90, 90)
        number(self.fov, "fov", 10, 140)
        number(self.view_distance, "view_distance", 16, MAX_VIEW_DISTANCE)
        kinds = {"profile": Profile, "title": str} | dict.fromkeys(("flying", "hud", "debug", "autosave"), bool)
        for name, kind in kinds.items():
            instance(getattr(self, name), kind, name)
        if not 1 <= len(self.hotbar) <= len(HOTBAR):
            raise ValueError(f"hotbar must name 1 to {len(HOTBAR)} blocks, not {len(self.hotbar)}")
        if len(self.size) != 2 or not all(isinstance(n, numbers.Integral) and 64 <= n <= MAX_SIZE for n in self.size):
            raise ValueError(f"size must be a width and a height from 64 to {MAX_SIZE} pixels, not {self.size}")


def number(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not (math.isfinite(value) and low <= float(value) <= high):
        raise ValueError(f"{name} must be {f'from {low:g} to {high:g}' if high < math.inf else 'finite'}, not {value}")
    return float(value)


def instance(value: object, kind: type, name: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not a {type(value).__name__}")


def listed(values: Any, name: str) -> tuple[Any, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list, not {values!r}")
    return tuple(values)


def point(value: Any, name: str) -> Vec3:
    coordinates = [number(coordinate, f"each coordinate of {name}") for coordinate in listed(value, name)]
    if len(coordinates) != 3:
        raise ValueError(f"{name} must be three numbers, not {len(coordinates)}")
    return Vec3(*coordinates)


def output_path(value: Any, name: str, suffix: str) -> Path | None:
    """A place where a file can be written later, when it would be too late to complain."""
    if value is None:
        return None
    if not isinstance(value, (str, os.PathLike)):
        raise TypeError(f"{name} must be a string or a Path, not {value!r}")
    path = Path(value)
    if path.suffix.lower() != suffix or path.is_dir():
        raise ValueError(f"{name} must be a {suffix} file, not {str(path)!r}")
    if not path.parent.is_dir():
        raise ValueError(f"{name} lies in a folder that does not exist: {str(path.parent)!r}")
    return path.absolute()
