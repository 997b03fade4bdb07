"""A private X server with the viewer on it, driven by real key and mouse events.

Run as a module, this is the program under test: a small scene whose `on_tick` reports the game's state.
With a script as its argument, it runs that instead, in a window that fits the screen.
"""

import ctypes
import ctypes.util
import json
import os
import runpy
import shutil
import signal
import struct
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from voxelcollide import ConvexHull
from voxelcollide.viewer import run
from voxelcollide.world import World

WIDTH, HEIGHT = 480, 260
PATIENCE = 120  # seconds; reached only when a test fails
RED, BLUE, GREEN = (220, 20, 20), (20, 20, 220), (20, 200, 20)
RAMP_TOP = 3
CLIENT_MESSAGE = 33
ROOT = Path(__file__).parents[3]


def scene():
    """From the spawn, a red block with a blue wall behind it lies toward +Z, and a ramp up to a deck toward -X."""
    world = World()
    for name, color in ("red", RED), ("blue", BLUE), ("green", GREEN):
        world.define_block(name, color=color)
    world.fill((-16, -1, -8), (8, -1, 8), "stone")
    world.set_block((0, 1, 3), "red")
    world.fill((-2, 0, 4), (2, 3, 4), "blue")
    world.add_shape(ConvexHull([(x, y, z) for x, y in ((-3, 0), (-9, 0), (-9, RAMP_TOP)) for z in (-2, 3)]))
    world.fill((-12, 0, -2), (-10, RAMP_TOP - 1, 2), "stone")
    world.fill((-13, 0, -2), (-13, RAMP_TOP + 2, 2), "stone")
    world.spawn = (0.5, 0, 0.5)
    return world


def report(game):
    player = game.player
    state = {
        "ticks": game.ticks,
        "position": player.position,
        "speed": float(np.hypot(player.velocity.x, player.velocity.z)),
        "on_ground": player.on_ground,
        "pose": player.pose,
        "yaw": game.yaw,
        "pitch": game.pitch,
        "held": sorted(game.held),
        "block": game.world.get_block((0, 1, 3)),
        "entities": len(game.entities),
        "selected": game.selected_block,
    }
    Path("next.json").write_text(json.dumps(state))
    os.replace("next.json", "state.json")
    if "t" in game.pressed:
        game.yaw = 90
    if "x" in game.pressed:
        game.close()
    if "z" in game.pressed:
        raise RuntimeError("a mistake in on_tick")
    while "y" in game.pressed:
        Path("stuck").touch()
        time.sleep(0.1)


def control(game, keys):
    if "c" in game.pressed:
        raise RuntimeError("a mistake in controller")
    game.player.tick(keys)


def draw(game):
    import pyglet

    if "v" in game.held:
        raise RuntimeError("a mistake in on_draw")
    if "p" in game.pressed:
        game.paused = not game.paused
        Path("paused").write_text(f"{game.paused} {game.ticks}")
    if "b" in game.held:
        pyglet.shapes.Rectangle(game.size[0] - 20, 0, 20, 10, color=GREEN).draw()


def unavailable(reason):
    if os.environ.get("VOXELCOLLIDE_REQUIRE_DISPLAY") == "1":
        pytest.fail(f"{reason}, but VOXELCOLLIDE_REQUIRE_DISPLAY=1")
    pytest.skip(reason)


def environment(display=None):
    """This process's own, without any way to the developer's desktop."""
    kept = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY") and "PYGLET" not in k}
    return kept | {"PYTHONPATH": str(ROOT), "LP_NUM_THREADS": "1"} | ({"DISPLAY": display} if display else {})


class Desktop:
    def __init__(self, folder):
        for program in "Xvfb", "xdotool":
            if sys.platform != "linux" or shutil.which(program) is None:
                unavailable(f"{program} is not installed")
        self._pixels = folder / "Xvfb_screen0"
        options = ["-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", str(folder), "-nolisten", "tcp", "-noreset"]
        self._server = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", *options], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        self.name = f":{self._server.stdout.readline().strip()}"
        self.environment = environment(self.name)
        probe = "from voxelcollide.viewer._gl.display import prepare_display; prepare_display(offscreen=False)"
        failure = "Xvfb did not start" if self.name == ":" else None
        if not failure and (result := self.python("-c", probe)).returncode:
            failure = result.stderr.strip().splitlines()[-1]
        if failure:
            self.close()
            unavailable(failure)

    def python(self, *arguments, cwd=None):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, cwd=cwd, capture_output=True, text=True, timeout=600)

    def send(self, command):
        words = ["xdotool", *command.split()]
        return subprocess.run(words, env=self.environment, capture_output=True, text=True, timeout=PATIENCE).stdout

    def set_layout(self, layout, *options):
        if shutil.which("setxkbmap") is None:
            unavailable("setxkbmap is not installed")
        self.send("key shift")  # the server resets the layout at the first key that xdotool ever sends
        subprocess.run(["setxkbmap", layout, *options], env=self.environment, check=True, timeout=PATIENCE)

    def pixels(self):
        """The screen as [row, column, RGB], from the XWD file in which the server keeps it."""
        data = self._pixels.read_bytes()
        header = struct.unpack(">25I", data[:100])
        start = header[0] + 12 * header[19]
        return (
            np.frombuffer(data, np.uint8, HEIGHT * WIDTH * 4, start).reshape(HEIGHT, WIDTH, 4)[..., 2::-1].astype(int)
        )

    def take_focus_away(self):
        with self._xlib() as (xlib, display):
            nobody = now = ctypes.c_ulong(0)
            xlib.XSetInputFocus(display, nobody, 0, now)

    def press_close_button(self, window):
        """Send what a window manager would."""
        with self._xlib() as (xlib, display):
            protocols, delete = (xlib.XInternAtom(display, name, 0) for name in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW"))
            message = struct.pack("iLiPLLil", CLIENT_MESSAGE, 0, 0, 0, window, protocols, 32, delete)
            xlib.XSendEvent(display, ctypes.c_ulong(window), 0, ctypes.c_long(0), message.ljust(192, b"\0"))

    @contextmanager
    def _xlib(self):
        xlib = ctypes.CDLL(ctypes.util.find_library("X11"))
        xlib.XOpenDisplay.restype = ctypes.c_void_p
        display = ctypes.c_void_p(xlib.XOpenDisplay(self.name.encode()))
        yield xlib, display
        xlib.XCloseDisplay(display)

    def close(self):
        self._server.terminate()
        self._server.communicate()


def _heed_signals():
    """A child inherits what its parent ignores: SIGINT in a background job, and SIGHUP under nohup."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


class Viewer:
    """A process with a window on the desktop."""

    def __init__(self, desktop, folder, *arguments):
        self.desktop, self.folder, self.send = desktop, folder, desktop.send
        self._log = folder / "log.txt"
        with self._log.open("w") as log:
            command = [sys.executable, *map(str, arguments)]
            self.process = subprocess.Popen(
                command, env=desktop.environment, cwd=folder, stdout=log, stderr=log, preexec_fn=_heed_signals
            )

    @property
    def output(self):
        return self._log.read_text()

    @property
    def state(self):
        return json.loads((self.folder / "state.json").read_text())

    def focus(self):
        window = self.wait(lambda: self.send("search --onlyvisible --name voxelcollide").split(), "the window")[0]
        self.send(f"windowmove {window} 0 0 mousemove {WIDTH // 2} {HEIGHT // 2} windowfocus --sync {window}")
        self.window = int(window)

    def wait(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert self.process.poll() is None, f"the viewer ended before {what}:\n{self.output}"
            assert time.monotonic() < deadline, f"gave up waiting for {what}"
            time.sleep(0.02)
        return result

    def until(self, condition, what):
        """The first state that meets a condition."""
        return self.wait(lambda: condition(state := self.state) and state, what)

    def settle(self):
        """Return the state once all events sent so far have been handled: they arrive in order."""
        self.send("keydown m")
        self.until(lambda state: "m" in state["held"], "a marker key")
        self.send("keyup m")
        return self.until(lambda state: "m" not in state["held"], "its release")

    def until_center_is(self, color):
        """Wait for the hue of `color` just beside the crosshair, clear of the pointer that X draws there."""

        def matches():
            seen = self.desktop.pixels()[HEIGHT // 2 + 8, WIDTH // 2 - 14]
            return seen.argmax() == np.argmax(color) and seen.max() > 3 * np.median(seen)

        self.wait(matches, f"the color {color}")

    def finish(self):
        return self.process.wait(PATIENCE)

    def close(self):
        self.process.kill()
        self.process.wait()
        self.send("keyup w keyup shift keyup space keyup Left mouseup 1")


if __name__ == "__main__" and len(sys.argv) > 1:
    with mock.patch("voxelcollide.viewer.run", partial(run, size=(WIDTH, HEIGHT), shadows=False)):
        runpy.run_path(sys.argv[1], run_name="__main__")
elif __name__ == "__main__":
    callbacks = {"on_tick": report, "controller": control, "on_draw": draw}
    run(scene(), size=(WIDTH, HEIGHT), hotbar=["stone", "green", *["sand"] * 3, "ice"], view_distance=48, **callbacks)
