"""Finding out whether a window can open, and saying in one line what to do if not."""

from __future__ import annotations

import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from voxelcollide._support import forks

_OLDEST, _TOO_NEW = "2.1.19", "3"  # pyglet, as in pyproject.toml
_INSTALL = f'run `pip install "pyglet>={_OLDEST},<{_TOO_NEW}"`'
_DRIVER = "update the graphics driver, or install Mesa (on Debian: libgl1 libglx-mesa0 libegl1 libgl1-mesa-dri)"
_NO_DISPLAY = "there is no display to open a window on; use a desktop, or draw a picture with --screenshot"


class DisplayError(OSError):
    """The viewer cannot open, because pyglet, a display or OpenGL 3.3 is missing. The message says what to do."""

    __module__ = "voxelcollide.viewer"


def prepare_display(*, offscreen: bool) -> bool:
    """Set pyglet up and try a hidden window. Return whether OpenGL runs in software."""
    try:
        with forks.importing:
            import pyglet
    except ImportError:
        raise DisplayError(f"the viewer needs pyglet; {_INSTALL}") from None
    if not _numbers(_OLDEST) <= _numbers(pyglet.version) < _numbers(_TOO_NEW):
        raise DisplayError(f"the viewer cannot use pyglet {pyglet.version}; {_INSTALL}")
    lacks_display = sys.platform == "linux" and not os.environ.get("DISPLAY")
    if not offscreen and (lacks_display or pyglet.options.headless):
        raise DisplayError(_NO_DISPLAY)
    if "pyglet.gl" not in sys.modules:  # which reads these once
        pyglet.options.debug_gl = False
        # Windows grants OpenGL 3.3 and multisampling only through a context that is live, as this hidden window's is.
        pyglet.options.shadow_window = sys.platform == "win32"
        pyglet.options.headless = pyglet.options.headless or lacks_display
    try:
        with _keeping_signal_handlers(), forks.importing:  # pyglet imports most of itself for its first window
            window = open_window((64, 64))
    except Exception as error:  # what pyglet raises depends on the platform, and on which library is missing
        if type(error).__name__ == "NoSuchDisplayException":
            raise DisplayError(_NO_DISPLAY) from error
        raise DisplayError(f"the viewer needs OpenGL 3.3; {_DRIVER}") from error
    info = window.context.get_info()
    is_recent = info.have_version(3, 3)
    renderer = info.get_renderer().lower()
    window.close()
    if not is_recent:
        raise DisplayError(f"the viewer needs OpenGL 3.3; {_DRIVER}")
    return any(name in renderer for name in ("llvmpipe", "softpipe", "swiftshader", "software"))


def open_window(size: tuple[int, int], caption: str = "", *, multisample: bool = False, kind: Any = None) -> Any:
    """A hidden window with a current context. `kind` is a subclass of pyglet's to make."""
    with forks.importing:
        import pyglet.gl
        import pyglet.window

    samples = {"sample_buffers": 1, "samples": 4} if multisample else {}
    platform_config: Any = pyglet.gl.Config  # abstract to a type checker
    config = platform_config(double_buffer=True, depth_size=24, major_version=3, minor_version=3, **samples)
    try:
        return (kind or pyglet.window.Window)(*size, caption=caption, resizable=True, visible=False, config=config)
    except pyglet.window.NoSuchConfigException:
        if not multisample:
            raise
        return open_window(size, caption, kind=kind)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


@contextmanager
def _keeping_signal_handlers() -> Iterator[None]:
    """On macOS, pyglet's first window hands Ctrl-C and SIGTERM to Cocoa, which exits with no `finally` run."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            if handler is not None and signal.getsignal(number) is not handler:
                signal.signal(number, handler)
