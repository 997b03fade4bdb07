"""The options of `run`, checked before anything opens."""

from __future__ import annotations

import numbers
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from voxelcollide import Vec3
from voxelcollide._support import checks
from voxelcollide._support.game_data import checked_data
from voxelcollide.viewer._play.bindings import Bindings, bind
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
    yaw: float | None = None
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
    player: int | None = None
    bindings: Bindings = field(default_factory=lambda: bind({}))
    shadows: bool = True
    data: Any = None

    def __post_init__(self) -> None:
        checks.number(0 if self.yaw is None else self.yaw, "yaw")
        checks.number(self.pitch, "pitch", -90, 90)
        checks.number(self.fov, "fov", 10, 140)
        checks.number(self.view_distance, "view_distance", 16, MAX_VIEW_DISTANCE)
        checks.instance(self.profile, Profile, "profile")
        checks.instance(self.title, str, "title")
        checked_data(self.data)
        for name in "flying", "hud", "debug", "autosave", "shadows":
            checks.instance(getattr(self, name), bool, name)
        if not 1 <= len(self.hotbar) <= len(HOTBAR):
            raise ValueError(f"hotbar must name 1 to {len(HOTBAR)} blocks, not {len(self.hotbar)}")
        if len(self.size) != 2 or not all(isinstance(n, numbers.Integral) and 64 <= n <= MAX_SIZE for n in self.size):
            raise ValueError(f"size must be a width and a height from 64 to {MAX_SIZE} pixels, not {self.size}")
