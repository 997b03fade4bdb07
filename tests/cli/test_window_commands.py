"""`run`, `view` and `demo` where no window can or should open."""

import argparse
import itertools
import subprocess
import sys

import numpy as np
import pytest

from tests.support.viewer_rig import environment
from voxelcollide._cli import view
from voxelcollide._cli.main import main
from voxelcollide.viewer import DisplayError, run
from voxelcollide.viewer._render.camera import Camera
from voxelcollide.world import Entities, World

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


@pytest.fixture(autouse=True)
def without_pyglet(monkeypatch, tmp_path):
    """So that no test here can open a window, even if a check is missing."""
    monkeypatch.setitem(sys.modules, "pyglet", None)
    monkeypatch.chdir(tmp_path)


def python(*arguments, **variables):
    return subprocess.run([sys.executable, *arguments], env=environment() | variables, capture_output=True, text=True)


def test_importing_the_viewer_does_not_import_pyglet():
    result = python("-c", "import sys, voxelcollide._cli.main; print('pyglet' in sys.modules)")
    assert result.stdout == "False\n"


def test_without_pyglet_the_remedy_is_named(capsys):
    with pytest.raises(DisplayError, match=r"pip install \"pyglet"):
        run(World())
    assert main(["view", "--terrain", "1"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "pip install" in line


@linux_only
def test_without_a_display_view_says_so_in_one_line():
    result = python("-m", "voxelcollide", "view", "--terrain", "1")
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert "no display" in line or "needs pyglet" in line


@pytest.mark.slow
def test_demo_falls_back_to_the_walk_unless_a_picture_was_wanted(capsys):
    assert main(["demo"]) == 0
    output = capsys.readouterr()
    assert "Running the headless walk" in output.err
    assert "moves per second" in output.out
    assert main(["demo", "--screenshot", "a.png"]) == 1


@pytest.mark.slow
def test_an_option_of_the_walk_skips_the_window(capsys):
    assert main(["demo", "--seed", "0"]) == 0
    assert "pyglet" not in capsys.readouterr().err


def test_save_may_not_name_the_imported_file(tmp_path, capsys):
    World().save("level.vcw")
    assert main(["view", "level.vcw", "--save", str(tmp_path / "level.vcw")]) == 1
    assert "never overwritten" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"), [("missing.vox", "No such file"), ("--terrain 1 --up z", "apply to files")]
)
def test_a_wrong_source_is_named_before_anything_compiles(words, cause, capsys):
    assert main(["view", *words.split()]) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("words", ["", "--size 200 800", "--fov 140", "--fov 10 --pitch 90"])
def test_the_overview_shows_every_corner_of_the_world(words):
    world, parser = World(), argparse.ArgumentParser()
    world.fill((0, 0, 0), (39, 19, 29), "stone")
    view.add_window_arguments(parser)
    options = view.window_options(world, parser.parse_args(["--overview", *words.split()]))
    camera = Camera(
        eye=options["position"] + (0, 1.62, 0),
        aspect=options["size"][0] / options["size"][1],
        reach=options["view_distance"],
        **{name: options[name] for name in ("yaw", "pitch", "fov")},
    )
    corners = np.array(list(itertools.product((0, 40), (0, 20), (0, 30))))
    assert camera.sees(corners, np.zeros(3)).all()


@pytest.mark.parametrize("words", ["--fov 500", "--pitch nan", "--size 10 10", "--eye 0 0 0 --overview"])
def test_bad_options_are_named(words, capsys):
    with pytest.raises(SystemExit):
        main(["view", "--terrain", "1", *words.split()])
    assert words.split()[0] in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("world", "level.vcw", TypeError),
        ("entities", [], TypeError),
        ("entities", Entities(World()), ValueError),
        ("on_tick", 3, TypeError),
        ("position", (0, 0), ValueError),
        ("position", (0, 0, float("nan")), ValueError),
        ("yaw", "north", TypeError),
        ("pitch", 100, ValueError),
        ("hotbar", "stone", TypeError),
        ("hotbar", [], ValueError),
        ("size", (640.5, 480), ValueError),
        ("view_distance", 0, ValueError),
        ("save_path", "house.schem", ValueError),
        ("screenshot", "missing/a.png", ValueError),
    ],
)
def test_run_names_a_bad_argument_before_anything_opens(name, value, error):
    with pytest.raises(error, match=name):
        run(**{"world": World()} | {name: value})
