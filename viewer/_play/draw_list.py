"""What a game adds to the picture for a moment: lines in the world, and text and bars over it."""

from __future__ import annotations

from dataclasses import dataclass, field

from voxelcollide.viewer._render.hud import Bar, Caption
from voxelcollide.viewer._render.lines import Lines


@dataclass
class DrawList:
    lines: list[Lines] = field(default_factory=list)
    widgets: list[Bar | Caption] = field(default_factory=list)
