"""What `on_tick` receives."""

from __future__ import annotations

from collections.abc import Iterable

from voxelcollide._support import checks
from voxelcollide.viewer._play.play import Play
from voxelcollide.world import BlockType, Character, Entities, Hit, Impact, World


class Game:
    """The running game, as `run` hands it to `on_tick`: the same object on every tick. Do not make one yourself.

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
        """The character that the keys move. It is not one of `entities`."""
        return self._play.player

    @property
    def ticks(self) -> int:
        """How many ticks have run: 1 in the first call of `on_tick`."""
        return self._play.ticks

    @property
    def yaw(self) -> float:
        """Where the player faces, from -180 to 180 degrees. Settable."""
        return self._play.controls.yaw

    @yaw.setter
    def yaw(self, degrees: float) -> None:
        self._play.controls.yaw = (checks.number(degrees, "yaw") + 180) % 360 - 180

    @property
    def pitch(self) -> float:
        """How far the player looks down, from -90 to 90 degrees. Settable."""
        return self._play.controls.pitch

    @pitch.setter
    def pitch(self, degrees: float) -> None:
        self._play.controls.pitch = checks.number(degrees, "pitch", -90, 90)

    @property
    def target(self) -> Hit | None:
        """The block or solid within reach that was under the crosshair in the last frame."""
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
        """Those that went down since the last tick, even if they are up again."""
        return frozenset(self._play.pressed)

    def notify(self, text: str) -> None:
        """Show a line of ASCII text above the hotbar for a few seconds."""
        checks.instance(text, str, "text")
        self._play.notify(text)

    def set_color(self, entity: int, color: str | Iterable[int]) -> None:
        """Draw an entity in a color: "#rrggbb", or three integers from 0 to 255."""
        self._play.interpolator.colors[self.entities.get(entity).id] = BlockType("entity", color=color).color

    def close(self) -> None:
        """Close the window after this tick, so that `run` returns."""
        self._play.is_over = True

    def __repr__(self) -> str:
        return f"<Game at tick {self.ticks:,}>"
