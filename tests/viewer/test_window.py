"""The real window, on an X server of its own, under real key and mouse events."""

import json
import signal
import struct
import zlib

import numpy as np
import pytest

from tests.support.viewer.rig import BLUE, GREEN, HEIGHT, RAMP_TOP, RED, WIDTH, Desktop, Viewer, scene
from voxelcollide.viewer._play.controls import DEGREES_PER_PIXEL
from voxelcollide.world import Entities, load, load_game, save_game

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    desktop = Desktop(tmp_path_factory.mktemp("screen"))
    yield desktop
    desktop.close()


@pytest.fixture
def launch(desktop, tmp_path):
    started = []

    def launch(*arguments):
        started.append(Viewer(desktop, tmp_path, "-m", *arguments))
        started[-1].focus()
        return started[-1]

    yield launch
    for viewer in started:
        viewer.close()


@pytest.fixture
def viewer(launch, tmp_path):
    viewer = launch("tests.support.viewer.rig")
    viewer.wait((tmp_path / "state.json").exists, "the first tick")
    return viewer


def read_png(path):
    data = path.read_bytes()
    width, height = struct.unpack(">II", data[16:24])
    rows = np.frombuffer(zlib.decompress(data[41:-16]), np.uint8).reshape(height, -1)
    assert (rows[:, 0] == 2).all()
    return rows[:, 1:].cumsum(axis=0, dtype=np.uint8).reshape(height, width, 3).astype(int)


def test_walks_to_a_wall_respawns_and_climbs_a_ramp(viewer):
    viewer.send("keydown w")
    state = viewer.until(lambda s: s["position"][2] > 2.69, "the red block")
    assert state["position"] == pytest.approx([0.5, 0, 2.7])
    viewer.send("keyup w key r key t")
    viewer.until(lambda s: s["yaw"] == 90 and s["position"][2] < 1, "the respawn and the turn")
    viewer.send("keydown w")
    state = viewer.until(lambda s: s["position"][0] < -11.69, "the wall beyond the ramp")
    assert state["position"][:2] == pytest.approx([-11.7, RAMP_TOP])
    assert state["on_ground"]
    viewer.send("keyup w key x")
    assert viewer.finish() == 0
    assert not list(viewer.folder.glob("*.vcw"))


def test_breaks_places_and_saves_on_closing(viewer):
    viewer.until_center_is(RED)
    viewer.send("click 1")
    assert viewer.settle()["block"] == "red"  # the first click only takes the mouse
    viewer.send("click 1")
    viewer.until(lambda s: s["block"] == "air", "the break")
    viewer.until_center_is(BLUE)
    viewer.send("keydown shift key 2 keyup shift")
    viewer.settle()
    viewer.until(lambda s: s["pose"] == "standing", "standing up")
    viewer.send("click 3")
    viewer.until(lambda s: s["block"] == "green", "the placing")
    viewer.until_center_is(GREEN)
    viewer.desktop.press_close_button(viewer.window)
    assert viewer.finish() == 0
    assert "world-edited.vcw" in viewer.output
    assert load(viewer.folder / "world-edited.vcw").get_block((0, 1, 3)) == "green"


def test_the_game_waits_for_the_first_click_and_pauses(viewer):
    def draw_some_frames():
        for _ in range(2):
            viewer.send("keydown b")
            viewer.wait(lambda: (viewer.desktop.pixels()[-10:, -20:] == GREEN).all(), "the rectangle")
            viewer.send("keyup b")
            viewer.wait(lambda: (viewer.desktop.pixels()[-10:, -20:] != GREEN).any(), "the rectangle to go")

    note = viewer.folder / "paused"
    viewer.until_center_is(RED)
    viewer.send("sleep 0.5")
    assert viewer.state["ticks"] == 1
    viewer.send("click 1")
    viewer.until(lambda s: s["ticks"] > 1, "the start")
    viewer.send("key p")
    ticks = viewer.wait(lambda: note.exists() and note.read_text(), "the pause").removeprefix("True ")
    viewer.send("click 1 mousemove_relative 20 0 mousemove_relative 20 0")
    draw_some_frames()
    viewer.send("key p")
    state = viewer.settle()
    assert (note.read_text(), state["block"], state["yaw"]) == (f"False {ticks}", "red", 0)


def test_the_mouse_looks_only_while_it_is_captured(viewer):
    def nudge(x, y):
        viewer.send(f"mousemove_relative -- {x} {y}")
        return viewer.settle()

    assert nudge(30, 0)["yaw"] == 0
    viewer.send("click 1")
    viewer.settle()
    before = nudge(1, 0)
    after = nudge(40, -20)
    assert after["yaw"] - before["yaw"] == pytest.approx(40 * DEGREES_PER_PIXEL)
    assert after["pitch"] - before["pitch"] == pytest.approx(-20 * DEGREES_PER_PIXEL)
    viewer.send("mousedown 2")
    dragged = nudge(-60, 0)
    assert dragged["yaw"] - after["yaw"] == pytest.approx(-60 * DEGREES_PER_PIXEL)
    viewer.send("mouseup 2 key Escape")
    viewer.settle()
    assert nudge(50, 0)["yaw"] == dragged["yaw"]
    viewer.send("keydown Left")
    viewer.until(lambda s: s["yaw"] < dragged["yaw"], "a turn by arrow key")


def test_losing_focus_lets_go_of_keys_and_mouse(viewer):
    viewer.send("click 1 keydown shift keydown w")
    viewer.until(lambda s: s["held"] == ["shift", "w"] and s["pose"] == "crouching", "sneaking")
    viewer.desktop.take_focus_away()
    viewer.until(lambda s: s["held"] == [] and s["speed"] == 0 and s["pose"] == "standing", "a halt")
    viewer.send("keyup w keyup shift")
    viewer.focus()
    viewer.send("mousemove_relative 20 0 mousemove_relative 20 0 keydown w")
    assert viewer.until(lambda s: s["held"] == ["w"], "the same key again")["yaw"] == 0


def test_overlays_appear_and_edits_outlive_a_crash(viewer):
    def panel_brightness():
        return viewer.desktop.pixels()[5:7, 10:100].mean()

    viewer.until_center_is(RED)
    sky = panel_brightness()
    viewer.send("key F3 key F5")
    viewer.wait(lambda: panel_brightness() < sky / 2, "the debug panel")
    viewer.send("key F1")
    viewer.wait(lambda: panel_brightness() > sky * 0.8, "the bare picture")
    viewer.send("key F5 click 1 click 1")
    viewer.until(lambda s: s["block"] == "air", "the break")
    viewer.send("key z")
    assert viewer.finish() == 1
    assert "a mistake in on_tick" in viewer.output
    assert load(viewer.folder / "world-edited.vcw").get_block((0, 1, 3)) == "air"


@pytest.mark.parametrize(("key", "callback"), [("c", "controller"), ("v", "on_draw")])
def test_edits_outlive_a_crash_in_any_callback(viewer, key, callback):
    viewer.send("click 1 click 1")
    viewer.until(lambda s: s["block"] == "air", "the break")
    viewer.send(f"keydown {key}")
    status = viewer.finish()
    viewer.send(f"keyup {key}")
    assert (status, viewer.output.splitlines()[-1]) == (1, f"RuntimeError: a mistake in {callback}")
    assert load(viewer.folder / "world-edited.vcw").get_block((0, 1, 3)) == "air"


def test_a_signal_breaks_into_a_callback_that_is_stuck(viewer):
    viewer.send("click 1 click 1")
    viewer.until(lambda s: s["block"] == "air", "the break")
    viewer.send("key y")
    viewer.wait((viewer.folder / "stuck").exists, "the endless loop")
    viewer.process.terminate()
    assert viewer.finish() == 128 + signal.SIGTERM
    assert load(viewer.folder / "world-edited.vcw").get_block((0, 1, 3)) == "air"


def test_on_draw_draws_with_pyglet_and_the_world_is_still_drawn(viewer):
    viewer.send("keydown b")
    viewer.wait(lambda: (viewer.desktop.pixels()[-10:, -20:] == GREEN).all(), "the rectangle")
    viewer.send("keyup b click 1 click 1")
    viewer.until_center_is(BLUE)
    viewer.wait(lambda: (viewer.desktop.pixels()[-10:, -20:] != GREEN).any(axis=2).all(), "the rectangle to go")


@pytest.mark.parametrize("layout", ["ru", "fr", "de"])
def test_keys_go_by_position_in_any_layout(desktop, launch, tmp_path, layout):
    """xdotool takes numbers for key codes: 25 and 38 are where a US keyboard has W and A, 15 is its 6, 50 is Shift."""
    desktop.set_layout(layout)
    try:
        viewer = launch("tests.support.viewer.rig")
        viewer.wait((tmp_path / "state.json").exists, "the first tick")
        viewer.send("keydown 25 keydown 38")
        state = viewer.until(lambda s: min(s["position"][0], s["position"][2]) > 0.6, "a walk ahead and to the left")
        assert (state["held"], state["entities"]) == (["a", "w"], 0)
        viewer.send("keydown 50 key 15 keyup 25 keyup 38 keyup 50")
        viewer.until(lambda s: s["selected"] == "ice" and s["held"] == [], "the sixth slot, and no key left down")
    finally:
        desktop.send("keyup 25 keyup 38 keyup 50")
        desktop.set_layout("us")


def test_on_a_server_with_other_key_codes_keys_go_by_what_they_type(desktop, launch, tmp_path):
    """These are the codes of XQuartz, in which W is 21."""
    desktop.set_layout("us", "-keycodes", "macintosh(old)")
    try:
        viewer = launch("tests.support.viewer.rig")
        viewer.wait((tmp_path / "state.json").exists, "the first tick")
        viewer.send("click 1 keydown 21")
        assert viewer.until(lambda s: s["held"], "the key")["held"] == ["w"]
    finally:
        desktop.send("keyup 21")
        desktop.set_layout("us")


@pytest.mark.parametrize(
    ("ending", "outcome", "pyglet_use"),
    [
        ("SIGINT", "KeyboardInterrupt()", "by the viewer"),
        ("SIGTERM", "SystemExit(143)", "earlier"),
        ("quit", "returned", "by the viewer"),
        ("mistake", "RuntimeError('a mistake')", "by the viewer"),
    ],
)
def test_on_a_mock_of_macos_every_ending_saves_and_leaves_run(desktop, tmp_path, ending, outcome, pyglet_use):
    result = desktop.python("-m", "tests.support.viewer.other_platforms", "macos", ending, pyglet_use, cwd=tmp_path)
    assert result.stderr.splitlines() == [f"voxelcollide: your edits are saved in {tmp_path / 'world-edited.vcw'}"]
    assert json.loads(result.stdout) == {
        "outcome": outcome,
        "keys": {name: name for name in [*"abcdefghijklmnopqrstuvwxyz0123456789", "alt", "space", "unknown"]},
        "turns": pytest.approx([20 * DEGREES_PER_PIXEL] * 2),
        "ctrl_c": "term_received" if pyglet_use == "earlier" else "default_int_handler",
        "may_quit_afterwards": True,
    }
    assert load(tmp_path / "world-edited.vcw").get_block((0, 1, 3)) == "air"


def test_on_a_mock_of_windows_keys_the_context_and_a_closing_console(desktop, tmp_path):
    result = desktop.python("-m", "tests.support.viewer.other_platforms", "windows", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == {
        "pixel_formats": "ARB",
        "held": [["w"], ["6", "w"], ["6", "w"], ["6"], ["6", "f5"]],
        "drag_factor": 0.5,
        "ended_while_the_console_waited": True,
    }


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_view_saves_to_a_new_file_even_when_terminated(launch, tmp_path, ending):
    scene().save(tmp_path / "level.vcw")
    original = (tmp_path / "level.vcw").read_bytes()
    viewer = launch("voxelcollide", "view", "level.vcw", "--yaw", 0, "--size", WIDTH, HEIGHT)
    viewer.until_center_is(RED)
    viewer.send("key Return")
    viewer.wait((tmp_path / "level-edited.vcw").exists, "the save")
    viewer.send("click 1 click 1")
    viewer.until_center_is(BLUE)
    viewer.process.send_signal(signal.Signals[ending])
    assert viewer.finish() == 128 + signal.Signals[ending]
    assert (tmp_path / "level.vcw").read_bytes() == original
    assert load(tmp_path / "level-edited.vcw").get_block((0, 1, 3)) == "air"


def test_view_carries_a_saved_game_through(launch, tmp_path):
    entities = Entities(scene())
    entities.create((0, 30, 0))
    save_game(tmp_path / "slot.vcw", entities.world, entities=entities, data={"gold": 99})
    viewer = launch("voxelcollide", "view", "slot.vcw", "--yaw", 0, "--size", WIDTH, HEIGHT)
    viewer.until_center_is(RED)
    viewer.send("key Return")
    viewer.wait((tmp_path / "slot-edited.vcw").exists, "the save")
    game = load_game(tmp_path / "slot-edited.vcw")
    assert (game.entities.get(1).position, game.data) == ((0, 30, 0), {"gold": 99})


def test_screenshot_of_the_demo(desktop, tmp_path):
    result = desktop.python("-m", "voxelcollide", "demo", "--screenshot", "a.png", "--size", 320, 180, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    pixels = read_png(tmp_path / "a.png")
    assert pixels.shape == (180, 320, 3)
    assert pixels[:15].mean(axis=(0, 1)).argmax() == 2  # sky
    assert (pixels[90:].argmax(axis=2) == 1).mean() > 0.2  # grass


PICTURES = """
from voxelcollide.viewer import run
from voxelcollide.world import World
for name, x, extra in ("plain", 0, "air"), ("far", 2**24, "air"), ("glass", 0, "glass"), ("roof", 0, "stone"):
    world = World()
    world.define_block("red", color=(220, 20, 20))
    world.fill((x - 8, -1, -8), (x + 8, -1, 8), "red")
    y = 6 if name == "roof" else 0
    world.fill((x - 8, y, -8), (x + 8, y, 8), extra)
    run(world, position=(x + 0.3, 2, 0.4), flying=True, pitch=80, hud=False, size=(96, 64), screenshot=name + ".png")
run(world, position=(0.3, 2, 0.4), flying=True, pitch=80, hud=False, size=(96, 64), screenshot="lit.png", shadows=False)
"""


def test_glass_shadows_and_far_worlds_in_pixels(desktop, tmp_path):
    result = desktop.python("-c", PICTURES, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    plain, far, glass, roof = (read_png(tmp_path / f"{name}.png") for name in ("plain", "far", "glass", "roof"))
    assert np.abs(plain - far).max() <= 2
    red, green, _ = glass.mean(axis=(0, 1))
    assert red > 2 * green > 3 * plain[..., 1].mean()
    assert roof[..., 0].mean() < 0.75 * plain[..., 0].mean()
    assert np.abs(read_png(tmp_path / "lit.png") - plain).max() <= 2  # the same roof, with no shadows


MOVING = """
from voxelcollide.viewer import run
from voxelcollide.viewer._play.play import Play
from voxelcollide.world import World
world = World()
world.define_block("belt", surface_velocity=(0.05, 0, -0.025))
world.fill((-8, -1, -8), (8, -1, 8), "belt")
options = dict(flying=True, pitch=90, fov=90, hud=False, size=(64, 64), shadows=False)
run(world, position=(0, 0.38, 0), screenshot="first.png", **options)
update = Play.update
Play.update = lambda play, seconds: [update(play, seconds) for _ in range(6)]
run(world, position=(0, 0.38, 0), screenshot="later.png", **options)
run(world, position=(0.25, 0.38, -0.125), screenshot="riding.png", **options)
"""


def test_the_pattern_of_a_conveyor_block_keeps_pace_with_what_it_carries(desktop, tmp_path):
    result = desktop.python("-c", MOVING, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    first, later, riding = (read_png(tmp_path / f"{name}.png") for name in ("first", "later", "riding"))
    assert np.abs(riding - first).mean() < np.abs(later - first).mean() / 4


SKETCHED = """
import pyglet
from voxelcollide import AABB
from voxelcollide.viewer import run
from voxelcollide.world import Entities, World
world = World()
entities = Entities(world)
thing = entities.create((0, 1.62, 4))

def on_tick(game):
    game.set_model(thing, AABB((-0.5, -0.5, 1), (0.5, 0.5, 2)).to_triangles(), colors="#ff0000")
    game.set_yaw(thing, 90)
    game.draw_line((-9, 0.62, 2), (9, 0.62, 2), color="#ff00ff")
    game.hud.bar(0.5, 0, 0, color="#00ff00")

def on_draw(game):
    game.hud.bar(1, 1, 0, color="#0000ff")
    pyglet.shapes.Rectangle(0, 0, 10, 10, color=(255, 255, 0)).draw()

run(world, entities, on_tick, on_draw=on_draw, position=(0, 0, 0), fov=90, size=(400, 720), screenshot="a.png")
"""


def test_models_lines_bars_and_pyglets_drawing_in_pixels(desktop, tmp_path):
    result = desktop.python("-c", SKETCHED, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    pixels = read_png(tmp_path / "a.png")

    def extent(is_there):
        rows, columns = np.nonzero(is_there)
        return pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=1.1)

    def colored(*color):
        return extent((pixels == color).all(axis=2))

    # With this field of view, a point at (x, y, z) from the eye is drawn at (200 - 360 x / z, 360 - 360 y / z).
    model = [200 + 360 / 4.5, 360 - 180 / 3.5, 400, 360 + 180 / 3.5]
    assert model == extent((pixels[..., 0] > 120) & (pixels[..., 1:].max(axis=2) < 40))
    assert colored(255, 0, 255) == [0, 539, 400, 541]
    assert (colored(0, 255, 0), colored(0, 0, 255)) == ([5, 5, 55, 12], [295, 5, 395, 12])
    assert colored(255, 255, 0) == [0, 710, 10, 720]


def test_an_old_opengl_is_reported_in_one_line(desktop, monkeypatch):
    monkeypatch.setitem(desktop.environment, "MESA_GL_VERSION_OVERRIDE", "2.1")
    result = desktop.python("-m", "voxelcollide", "view", "--terrain", 1)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert "OpenGL 3.3" in line
