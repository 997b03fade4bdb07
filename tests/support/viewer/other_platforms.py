"""pyglet's own code for macOS and Windows, over mocks of those systems' libraries. OpenGL is still X11's.

Run as a module, in a process of its own. It prints what it saw as JSON.
"""

import ctypes
import importlib
import json
import os
import signal
import sys
import threading
import traceback
import types
from pathlib import Path
from unittest.mock import MagicMock, patch

import pyglet

from tests.support.viewer.playing import start
from tests.support.viewer.rig import scene
from voxelcollide.viewer import _signals, run
from voxelcollide.viewer._gl import display

PYGLET = Path(pyglet.__file__).parent


class Application:
    """NSApplication: its loop calls Python through ctypes, and `terminate:` exits on the spot unless it is refused."""

    def __init__(self):
        self.added_methods = {}
        self.between_timers = iter(())

    def __getattr__(self, name):
        return MagicMock(return_value=False)

    def setDelegate_(self, delegate):
        self.delegate = delegate

    def run(self):
        self.is_stopped = False
        while not self.is_stopped:
            try:
                self.delegate.updatePyglet_()
                next(self.between_timers, None)
            except BaseException:
                traceback.print_exc()

    def stop_(self, sender):
        self.is_stopped = True

    def may_terminate(self):
        method = self.added_methods.get((type(self.delegate).__name__, "applicationShouldTerminate:"))
        return method is None or method(None, None, None) == 1

    def terminate_(self, sender):
        if self.may_terminate():
            os._exit(0)


def mock_cocoa(application):
    """Objective-C classes that pyglet defines become plain Python ones."""
    classes = {"NSApplication": MagicMock(sharedApplication=lambda: application)}

    def subclass(base, name):
        kind = classes[name] = type(name, (), {"alloc": classmethod(lambda kind: kind())})
        return types.SimpleNamespace(method=lambda _: lambda method: setattr(kind, method.__name__, method))

    cocoa = MagicMock(ObjCSubclass=subclass, ObjCClass=lambda name: classes.get(name, MagicMock()))
    cocoa.cocoapy = cocoa.runtime = cocoa
    cocoa.send_super = lambda receiver, *_: receiver
    cocoa.ObjCInstance = cocoa.cfstring_to_string = cocoa.get_class = lambda value: value
    cocoa.add_method = lambda kind, selector, method, _: application.added_methods.update({(kind, selector): method})
    cocoa.NSLeftAlternateKeyMask = 0x20
    for name in "libs.darwin", "libs.darwin.cocoapy", "window.cocoa":
        package = sys.modules[f"pyglet.{name}"] = types.ModuleType(name)
        package.__path__ = [str(PYGLET / name.replace(".", "/"))]
        package.__getattr__ = lambda attribute: getattr(cocoa, attribute)


def macos(ending, pyglet_use):
    """An M1 with a Retina screen and a Russian keyboard."""
    pyglet.options.shadow_window = False
    importlib.import_module("pyglet.window")
    application, games, seen = Application(), [], {"keys": {}, "turns": []}
    mock_cocoa(application)
    app, cocoa = (importlib.import_module(name) for name in ("pyglet.app", "pyglet.app.cocoa"))
    codes = importlib.import_module("pyglet.libs.darwin.quartzkey")
    view = importlib.import_module("pyglet.window.cocoa.pyglet_view").PygletView()
    view.convertPoint_fromView_ = view.convertRectToBacking_ = MagicMock()
    pyglet.window.Window._nswindow = MagicMock(backingScaleFactor=lambda: 2.0)
    importlib.import_module("pyglet.display")
    cocoa.CocoaPlatformEventLoop.select_devices = set()  # for X11's display
    pyglet.compat_platform = "darwin"

    def start_cocoa():
        """What importing pyglet.app does on a Mac, which the first window does."""
        if not isinstance(app.event_loop, cocoa.CocoaAlternateEventLoop):
            app.event_loop, app.platform_event_loop = cocoa.CocoaAlternateEventLoop(), cocoa.CocoaPlatformEventLoop()

    def event(code=0, flags=0):
        values = {"keyCode": code, "modifierFlags": flags, "isARepeat": False, "deltaX": 10, "deltaY": 0}
        values["charactersIgnoringModifiers"] = "\N{CYRILLIC SMALL LETTER ZHE}"
        return MagicMock(**{f"{name}.return_value": value for name, value in values.items()})

    def user():
        while not games:
            yield
        game, (view._window,) = games[0], app.windows
        view._window._mouse_in_window, view._window._mouse_ignore_motion = True, False
        for _ in range(2):
            view.mouseDown_(event())
            view.mouseUp_(event())
        while game.world.get_block((0, 1, 3)) != "air":
            yield
        view.mouseMoved_(event())
        for move in view.mouseMoved_, view.mouseDragged_:
            before = game.yaw
            move(event())
            seen["turns"].append(game.yaw - before)
        keys = {name: getattr(codes, f"QZ_{name}") for name in "abcdefghijklmnopqrstuvwxyz0123456789"}
        for name, code in (keys | {"space": codes.QZ_SPACE, "unknown": 0x0A}).items():
            view.keyDown_(event(code))
            seen["keys"][name] = " ".join(game.held)
            view.keyUp_(event(code))
        view.flagsChanged_(event(codes.QZ_LOPTION, 0x20))
        seen["keys"]["alt"] = " ".join(game.held)
        if ending == "quit":
            application.terminate_(None)
        elif ending != "mistake":
            signal.raise_signal(signal.Signals[ending])

    def on_tick(game):
        games.append(game)
        if ending == "mistake" and "alt" in game.held:
            raise RuntimeError("a mistake")

    if pyglet_use == "earlier":
        start_cocoa()
    application.between_timers = user()
    open_window = display.open_window
    with patch.object(display, "open_window", lambda *given, **named: start_cocoa() or open_window(*given, **named)):
        try:
            run(scene(), on_tick=on_tick, size=(64, 64), view_distance=16)
            seen["outcome"] = "returned"
        except BaseException as error:
            seen["outcome"] = repr(error)
    return seen | {
        "ctrl_c": signal.getsignal(signal.SIGINT).__name__,
        "may_quit_afterwards": application.may_terminate(),
    }


def windows():
    """A screen at 200% and a French keyboard."""
    with patch.object(display, "sys", types.SimpleNamespace(platform="win32", modules=sys.modules)):
        display.prepare_display(offscreen=False)
    ctypes.WinDLL = ctypes.OleDLL = ctypes.windll = ctypes.oledll = ctypes.WinError = MagicMock()
    ctypes.HRESULT, ctypes.WINFUNCTYPE = ctypes.c_long, ctypes.CFUNCTYPE
    sys.getwindowsversion = lambda: (10, 0, 22000)
    sys.modules["pyglet.libs.win32.com"] = MagicMock(pIUnknown=ctypes.c_void_p, GUID=ctypes.c_int)
    pyglet.compat_platform = "win32"
    return {"pixel_formats": windows_pixel_formats(), **windows_input(), **windows_console()}


def windows_pixel_formats():
    """Which way pyglet would choose one for the window that follows `prepare_display`."""
    for name in "wgl", "wgl_info", "wglext_arb":
        setattr(pyglet.gl, name, MagicMock())
    win32 = importlib.import_module("pyglet.gl.win32")
    config = win32.Win32Config()
    config._get_arb_pixel_format_matching_configs = lambda _: "ARB"
    config._get_pixel_format_descriptor_matching_configs = lambda _: "legacy"
    return config.match(MagicMock(win32.Win32Canvas))


def windows_input():
    win32 = importlib.import_module("pyglet.window.win32")
    win32._user32.GetKeyState.return_value = 0
    pyglet.window.Window = win32.Win32Window
    from voxelcollide.viewer._gl.platforms import window_class
    from voxelcollide.viewer._gl.window import EventHandler

    with patch.object(pyglet.window.BaseWindow, "__init__", lambda _: None):
        window = window_class()()
    window._allow_dispatch_event, window._dpi = True, 192
    play, held = start(), []
    handler = EventHandler(window, play)  # pyglet holds it weakly
    window.push_handlers(handler)
    send, names = window._get_window_proc(window._event_handlers), win32.constants
    for message, virtual_key, details in [
        (names.WM_KEYDOWN, ord("Z"), 0x11 << 16),
        (names.WM_KEYDOWN, ord("6"), 0x07 << 16),
        (names.WM_KEYUP, names.VK_MEDIA_NEXT_TRACK, 0xC107 << 16),  # extended, with the scan code of 6
        (names.WM_SYSKEYUP, ord("Z"), 0xC011 << 16),
        (names.WM_KEYDOWN, names.VK_F5, 0x3F << 16),
    ]:
        send(None, message, virtual_key, details)
        held.append(sorted(play.controls.held))
    return {"held": held, "drag_factor": window.drag_factor}


def windows_console():
    """Windows calls the handler on a thread of its own, and ends the process when that returns."""
    signal.SIGBREAK = signal.SIGUSR1
    with patch.object(sys, "platform", "win32"):
        importlib.reload(_signals)
        endings = []
        with _signals.ending_on_signals(endings.append):
            handler, _ = ctypes.windll.kernel32.SetConsoleCtrlHandler.call_args.args
            console = threading.Thread(target=handler, args=[2], daemon=True)
            console.start()
            while console.is_alive() and not endings:
                console.join(0.01)
            return {"ended_while_the_console_waited": console.is_alive() and isinstance(endings[0], SystemExit)}


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts a background job with it ignored
    print(json.dumps({"macos": macos, "windows": windows}[sys.argv[1]](*sys.argv[2:])))
