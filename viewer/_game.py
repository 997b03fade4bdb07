"""What a prototype's callbacks receive."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import VectorLike
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._render.arrays import Array, Color
from voxelcollide.viewer._render.hud import Bar, Caption
from voxelcollide.viewer._render.lines import Lines, path_edges
from voxelcollide.viewer._render.models import own_model
from voxelcollide.world import BlockType, Character, Entities, Hit, Impact, World

_AnyColor: TypeAlias = str | Iterable[int]

_LINE_WIDTH = 3.0


class _HasPoints(Protocol):
    @property
    def points(self) -> ArrayLike: ...


class Hud:
    """A game's own part of the overlay, as `Game.hud`. What is put on it lasts until the next tick.

    `x` and `y` run from 0 to 1: (0, 0) puts a thing in the top left corner, (0.5, 0.5) in the middle, and (1, 1) in the
    bottom right corner.
    """

    __slots__ = ("_play",)

    def __init__(self, play: Play) -> None:
        self._play = play

    def text(self, text: str, x: float, y: float, *, color: _AnyColor = "#ffffff") -> None:
        """Show ASCII text, of one line or several."""
        caption = Caption(checks.instance(text, str, "text"), *_place(x, y), _color(color))
        if text:
            self._play.draw_list.widgets.append(caption)

    def bar(self, fraction: float, x: float, y: float, *, color: _AnyColor = "#e0483c") -> None:
        """Show a gauge that is empty at 0 or less, and full at 1 or more."""
        filled = min(max(checks.number(fraction, "fraction"), 0.0), 1.0)
        self._play.draw_list.widgets.append(Bar(filled, *_place(x, y), _color(color)))


class Game:
    """The running game, as `run` hands it to its callbacks: always the same object. Do not make one yourself.

    Later releases may add attributes.
    """

    __slots__ = ("__weakref__", "_play")

    def __init__(self, play: Play) -> None:
        self._play = play

    @property
    def world(self) -> World:
        """The world given to `run`. Change it freely; the picture follows."""
        return self._play.world

    @property
    def entities(self) -> Entities:
        """The entities given to `run`, or else its own. It steps them, and adds the balls that the player throws."""
        return self._play.entities

    @property
    def player(self) -> Character:
        """The character that the keys move. Unless `run` was given `player`, mobs and arrows pass through it."""
        return self._play.player

    @property
    def ticks(self) -> int:
        """How many ticks have run: 1 in the first call of `on_tick`."""
        return self._play.ticks

    @property
    def paused(self) -> bool:
        """While it is true, nothing ticks and the picture holds still.

        Only `on_draw` is called then, so that is where a game reads `pressed` and resumes.
        """
        return self._play.controls.is_paused

    @paused.setter
    def paused(self, value: bool) -> None:
        self._play.controls.is_paused = checks.flag(value, "paused")

    @property
    def yaw(self) -> float:
        """Where the player faces, from -180 to 180 degrees. It turns with the ground, also in a jump."""
        return self._play.controls.yaw

    @yaw.setter
    def yaw(self, degrees: float) -> None:
        self._play.controls.yaw = (checks.number(degrees, "yaw") + 180) % 360 - 180

    @property
    def pitch(self) -> float:
        """How far the player looks down, from -90 to 90 degrees."""
        return self._play.controls.pitch

    @pitch.setter
    def pitch(self, degrees: float) -> None:
        self._play.controls.pitch = checks.number(degrees, "pitch", -90, 90)

    @property
    def aim(self) -> Vec3:
        """The unit vector from `player.eye` to what is under the crosshair, in third person too."""
        return self._play.aim_from(self.player.eye)

    @property
    def third_person(self) -> bool:
        """Whether the camera is behind the player."""
        return self._play.is_third_person

    @third_person.setter
    def third_person(self, value: bool) -> None:
        self._play.is_third_person = checks.flag(value, "third_person")

    @property
    def selected_block(self) -> str:
        """The block in the hotbar's selected slot. Setting it selects that block's slot, or else fills this one."""
        return self._play.hotbar[self._play.slot]

    @selected_block.setter
    def selected_block(self, block: str) -> None:
        self._play.choose(self.world.block_type(checks.instance(block, str, "selected_block")).name)

    @property
    def size(self) -> tuple[int, int]:
        """The window's width and height, in the units in which `on_draw` draws with pyglet."""
        return self._play.size

    @property
    def hud(self) -> Hud:
        """For text and bars of the game's own: `hud.text(text, x, y)` and `hud.bar(fraction, x, y)`."""
        return Hud(self._play)

    @property
    def target(self) -> Hit | None:
        """The `Hit` on the block or solid within 6 blocks that was under the crosshair in the last frame, or None."""
        return self._play.target

    @property
    def impacts(self) -> tuple[Impact, ...]:
        """What projectiles hit during this tick."""
        return tuple(self._play.impacts)

    @property
    def held(self) -> frozenset[str]:
        """The keys and buttons that are down, by names such as "e", "space", "f6" and "mouse_left"."""
        return frozenset(self._play.controls.held)

    @property
    def pressed(self) -> frozenset[str]:
        """Those that went down since the last tick, even if they are up again. In `on_draw`: since the last frame."""
        controls = self._play.controls
        return frozenset(controls.pressed_in_frame if self._play.is_drawing else controls.pressed)

    def notify(self, text: str) -> None:
        """Show a line of ASCII text above the hotbar for a few seconds."""
        checks.instance(text, str, "text")
        self._play.notify(text)

    def draw_line(self, a: VectorLike, b: VectorLike, *, color: _AnyColor = "#ffffff") -> None:
        """Draw a line in the world until the next tick."""
        ends = np.array([(checks.point(a, "a"), checks.point(b, "b"))])
        self._play.draw_list.lines.append(Lines(ends, _color(color), _LINE_WIDTH))

    def draw_path(self, path: _HasPoints | None, *, color: _AnyColor = "#ffd866") -> None:
        """Draw a line through the (N, 3) `points` of a path until the next tick. None, for no path, draws nothing."""
        tint = _color(color)
        if path is None:
            return
        if not hasattr(path, "points"):
            raise TypeError(f"path must have `points`, as a Path has, but it is {reprlib.repr(path)}")
        edges = path_edges(checks.points(path.points, "path.points"))
        self._play.draw_list.lines.append(Lines(edges, tint, _LINE_WIDTH))

    def set_color(self, entity: int, color: str | Iterable[int]) -> None:
        """Draw an entity in a color: "#rrggbb", "#rrggbbaa", or three or four integers from 0 to 255.

        It tints a model's own colors. With an alpha below 255, the entity is see-through and casts no shadow.
        """
        self._play.interpolator.restyle(self.entities.get(entity).id, color=_color(color))

    def set_model(
        self, entity: int, triangles: ArrayLike | None, *, colors: _AnyColor | Iterable[_AnyColor] | None = None
    ) -> None:
        """Draw an entity as (N, 3, 3) triangles, relative to its position and facing +Z. None undoes that.

        `colors` is one color, or one for each triangle. Without it the model has the entity's color.
        """
        entity = self.entities.get(entity).id
        model = None
        if triangles is not None:
            faces = checks.triangles(triangles)
            model = own_model(faces, None if colors is None else _colors(colors, len(faces)))
        self._play.interpolator.restyle(entity, model=model)

    def set_yaw(self, entity: int, degrees: float | None) -> None:
        """Turn an entity's picture, but not its collider. After None, it turns by itself again."""
        yaw = None if degrees is None else math.radians(checks.number(degrees, "degrees") % 360)
        self._play.interpolator.restyle(self.entities.get(entity).id, yaw=yaw)

    def close(self) -> None:
        """Close the window after this tick, so that `run` returns."""
        self._play.is_over = True

    def __repr__(self) -> str:
        return f"<Game at tick {self.ticks:,}>"


def _place(x: float, y: float) -> tuple[float, float]:
    return checks.number(x, "x", 0, 1), checks.number(y, "y", 0, 1)


def _color(color: _AnyColor) -> Color:
    return BlockType("entity", color=color).color


def _colors(colors: Any, count: int) -> Array:
    """`count` rows of channels, from one color or as many."""
    if isinstance(colors, str):
        return np.full((count, 4), _color(colors))
    items = checks.listed(colors, "colors")
    if items and not isinstance(items[0], Iterable):
        return np.full((count, 4), _color(items))
    if len(items) != count:
        raise ValueError(f"colors must be one color, or one for each of the {count} triangles, not {len(items)}")
    keys = [item if isinstance(item, str) else checks.listed(item, "each of colors") for item in items]
    parsed = {key: _color(key) for key in set(keys)}
    return np.reshape([parsed[key] for key in keys], (count, 4))
