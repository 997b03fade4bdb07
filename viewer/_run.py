"""`run`, from its arguments to the last save."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import partial

from voxelcollide._support import checks
from voxelcollide._support.files import output_path
from voxelcollide._support.terminal import say
from voxelcollide.viewer._game import Game
from voxelcollide.viewer._gl.display import prepare_display
from voxelcollide.viewer._play.options import HOTBAR, Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._signals import exiting_on_signals
from voxelcollide.world import MINECRAFT, Entities, Profile, World


def run(
    world: World,
    entities: Entities | None = None,
    on_tick: Callable[[Game], object] | None = None,
    *,
    position: Iterable[float] | None = None,
    yaw: float = 0.0,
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
) -> None:
    """Open a window in which a player walks through `world`, and return when it is closed.

    In each tick the player moves, `entities` are stepped, and then `on_tick` is called with the `Game`. Ticks come at
    the rate of the player's profile: twenty a second, unless it was made by `Profile.at_rate`.

    Args:
        position: Where the player's feet start. The default is `world.spawn`, or else any place to stand.
        yaw, pitch, flying, profile: How the player starts.
        hotbar: The names of 1 to 9 blocks to build with.
        title: Names the window, and the file that edits go to.
        size: Of the window or the screenshot, in pixels.
        fov: The vertical field of view, in degrees.
        view_distance: In blocks.
        hud, debug: Whether the overlay and the collision overlay are shown at first.
        save_path: The .vcw file to save to. The default is a new one in the current folder, such as world-edited.vcw.
        autosave: Save on closing, if the player has broken or placed a block since the last save.
        screenshot: A .png file. No window is shown: one tick runs, and one finished frame is written there.

    Raises:
        DisplayError: If pyglet, a display or OpenGL 3.3 is missing.
    """
    checks.instance(world, World, "world")
    if entities is not None:
        checks.instance(entities, Entities, "entities")
        if entities.world not in (None, world):
            raise ValueError("entities belong to another world")
    if on_tick is not None and not callable(on_tick):
        raise TypeError(f"on_tick must be a function that takes the Game, not {on_tick!r}")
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
    )
    is_software = prepare_display(offscreen=screenshot is not None)
    play = Play(world, Entities(world) if entities is None else entities, options)
    if on_tick is not None:
        play.on_tick = partial(on_tick, Game(play))

    from voxelcollide.viewer._gl.screenshot import take_screenshot
    from voxelcollide.viewer._gl.window import play_in_window

    if options.screenshot is not None:
        take_screenshot(play, options.screenshot)
        return
    with exiting_on_signals():
        try:
            play_in_window(play, multisample=not is_software)
        finally:
            if autosave and play.saver.has_edits:
                say(f"your edits are saved in {play.saver.save_with_fallback()}")
