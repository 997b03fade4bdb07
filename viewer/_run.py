"""`run`, from its arguments to the last save."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from voxelcollide._support import checks, forks
from voxelcollide._support.files import output_path
from voxelcollide.viewer._game import Game
from voxelcollide.viewer._gl.display import prepare_display
from voxelcollide.viewer._play.bindings import bind
from voxelcollide.viewer._play.options import HOTBAR, Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._signals import ending_on_signals
from voxelcollide.world import MINECRAFT, Entities, Input, Profile, World


def run(
    world: World,
    entities: Entities | None = None,
    on_tick: Callable[[Game], object] | None = None,
    *,
    position: Iterable[float] | None = None,
    yaw: float | None = None,
    pitch: float = 0.0,
    flying: bool = False,
    profile: Profile = MINECRAFT,
    hotbar: Iterable[str] = HOTBAR,
    title: str = "world",
    size: tuple[int, int] = (1280, 720),
    fov: float = 70.0,
    view_distance: float = 128.0,
    hud: bool = True,
    debug: bool = False,
    save_path: str | os.PathLike[str] | None = None,
    autosave: bool = True,
    screenshot: str | os.PathLike[str] | None = None,
    player: int | None = None,
    bindings: Mapping[str, str | Iterable[str] | None] | None = None,
    controller: Callable[[Game, Input], object] | None = None,
    on_draw: Callable[[Game], object] | None = None,
    shadows: bool = True,
    data: Any = None,
) -> None:
    """Open a window in which a player walks through `world`, and return when it is closed.

    In each tick the player moves, `entities` are stepped, and then `on_tick` is called with the `Game`. Ticks come at
    the rate of the entities: twenty a second by default. A `profile` from `Profile.at_rate` sets theirs. After the
    first tick, the game waits for a click or a key.

    Args:
        position: Where the player's feet start. The default is `world.spawn`, or else any place to stand.
        yaw, pitch, flying, profile: How the player starts. The default yaw is that of `player`, or else 0.
        hotbar: The names of 1 to 9 blocks to build with.
        title: Names the window, and the file that edits go to.
        size: Of the window or the screenshot, in pixels.
        fov: The vertical field of view, in degrees.
        view_distance: In blocks.
        hud, debug: Whether the overlay and the collision overlay are shown at first.
        save_path: The .vcw file that the world, the entities and `data` are saved to. The default is a new one in the
            current folder, such as world-edited.vcw. Other work that is already there is kept in a copy beside it.
        autosave: Save on closing: with `save_path` if anything has changed, and otherwise if the player has broken or
            placed a block.
        screenshot: A .png file. No window is shown: one tick runs, and one finished frame is written there.
        player: The walker among `entities` that the keys move. It keeps its position, profile and effects.
        bindings: A key, several keys or None for each action that is to change, such as {"throw": "g", "fly": None}.
        controller: Called in each tick with the `Game` and the keys, in place of `game.player.tick(keys)`. It is not
            called while the player rides a vehicle.
        on_draw: Called with the `Game` in each frame, once the rest is drawn, also while `Game.paused` is true. It
            may draw with pyglet.
        shadows: Whether the sun casts them.
        data: Your own data, as for `save_game`. Callbacks may change it in place, and it is saved as it is then.

    Raises:
        DisplayError: If pyglet, a display or OpenGL 3.3 is missing.
    """
    checks.instance(world, World, "world")
    if entities is not None:
        checks.instance(entities, Entities, "entities")
        if entities.world not in (None, world):
            raise ValueError("entities belong to another world")
    for name, callback in ("on_tick", on_tick), ("controller", controller), ("on_draw", on_draw):
        if callback is not None and not callable(callback):
            raise TypeError(f"{name} must be a function that takes the Game, not {callback!r}")
    options = Options(
        position=None if position is None else checks.point(position, "position"),
        yaw=yaw,
        pitch=pitch,
        flying=flying,
        profile=profile,
        hotbar=tuple(world.block_type(name).name for name in checks.listed(hotbar, "hotbar")),
        title=title,
        size=checks.listed(size, "size"),
        fov=fov,
        view_distance=view_distance,
        hud=hud,
        debug=debug,
        save_path=output_path(save_path, "save_path", ".vcw"),
        autosave=autosave,
        screenshot=output_path(screenshot, "screenshot", ".png"),
        player=None if player is None else _checked_player(player, entities, profile),
        bindings=bind({} if bindings is None else bindings),
        shadows=shadows,
        data=data,
    )
    is_software = prepare_display(offscreen=screenshot is not None)
    play = Play(world, entities, options)
    game = Game(play)
    if on_tick is not None:
        play.on_tick = partial(on_tick, game)
    if controller is not None:
        play.controller = partial(controller, game)
    if on_draw is not None:
        play.on_draw = partial(on_draw, game)

    with forks.importing:
        from voxelcollide.viewer._gl.screenshot import take_screenshot
        from voxelcollide.viewer._gl.window import FrameLoop

    if options.screenshot is not None:
        take_screenshot(play, options.screenshot)
        return
    loop = FrameLoop(play)
    with ending_on_signals(loop.interrupt):
        try:
            loop.run(multisample=not is_software)
        finally:
            if autosave:
                play.save_on_closing()
    if loop.error is not None:
        raise loop.error


def _checked_player(player: int, entities: Entities | None, profile: Profile) -> int:
    entity = checks.integer(player, "player")
    if entities is None or entity not in entities:
        raise ValueError(f"player must be one of `entities`, which has no entity {entity}")
    own_profile = entities.get(entity).profile
    if own_profile is None:
        raise ValueError(f"player must be a walker, but entity {entity} has no profile")
    if profile not in (MINECRAFT, own_profile):
        raise ValueError("profile cannot go with player, which has its own; give it to the entity")
    return entity
