"""`run`, `view` and `demo` where no window can or should open."""

import argparse
import itertools
import subprocess
import sys

import numpy as np
import pytest

from tests.support.viewer.rig import environment
from voxelcollide import AABB
from voxelcollide._cli import view
from voxelcollide._cli.main import main
from voxelcollide.viewer import DisplayError, run
from voxelcollide.viewer._render.camera import Camera
from voxelcollide.world import MINECRAFT, Entities, World

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


@pytest.fixture(autouse=True)
def without_pyglet(monkeypatch, tmp_path):
    """So that no test here can open a window, even if a check is missing."""
    monkeypatch.setitem(sys.modules, "pyglet", None)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def display_requests(monkeypatch):
    """The arguments of each request for a display, all of which are refused."""
    requests = []

    def refuse(**options):
        requests.append(options)
        raise DisplayError("there is no display")

    for module in "voxelcollide._cli.view", "voxelcollide.viewer._run":
        monkeypatch.setattr(f"{module}.prepare_display", refuse)
    return requests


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
def test_a_wrong_source_is_named_before_a_display_is_asked_for(words, cause, capsys, display_requests):
    assert main(["view", *words.split()]) == 1
    assert cause in capsys.readouterr().err
    assert display_requests == []


def test_a_good_source_gets_as_far_as_the_display(display_requests):
    assert main(["view", "--terrain", "1"]) == 1
    assert display_requests == [{"offscreen": False}]


@pytest.mark.parametrize("words", ["", "--size 200 800", "--fov 140", "--fov 10 --pitch 90"])
def test_the_overview_shows_every_corner_of_the_world(words):
    world = World()
    world.fill((0, 0, 0), (39, 19, 29), "stone")
    options = options_for(world, "--overview", *words.split())
    camera = Camera(
        eye=options["position"] + (0, 1.62, 0),
        aspect=options["size"][0] / options["size"][1],
        reach=options["view_distance"],
        **{name: options[name] for name in ("yaw", "pitch", "fov")},
    )
    corners = np.array(list(itertools.product((0, 40), (0, 20), (0, 30))))
    assert camera.sees(corners, np.zeros(3)).all()


def options_for(world, *words):
    parser = argparse.ArgumentParser()
    view.add_window_arguments(parser)
    return view.window_options(world, parser.parse_args(words))


@pytest.mark.parametrize(("width", "is_overview"), [(0.01, True), (2, True), (3, False)])
def test_a_model_too_small_to_walk_in_opens_in_the_overview(width, is_overview):
    world = World()
    world.add_mesh(AABB((0, 0, 0), (width, width, width)).to_triangles())
    options = options_for(world)
    assert (options == options_for(world, "--overview")) == is_overview
    assert options_for(world, "--eye", "0", "9", "0")["position"] == pytest.approx((0, 9 - 1.62, 0))
    if is_overview:
        feet = options["position"]
        assert not world.overlaps(AABB(feet - (0.3, 0, 0.3), feet + (0.3, 1.8, 0.3)))


def test_a_single_block_and_an_empty_world_do_not():
    world = World()
    assert not options_for(world)["flying"]
    world.set_block((0, 0, 0), "stone")
    assert not options_for(world)["flying"]


def test_shadows_are_on_unless_switched_off():
    assert [options_for(World(), *words)["shadows"] for words in ([], ["--no-shadows"])] == [True, False]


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
        ("on_draw", 3, TypeError),
        ("controller", 3, TypeError),
        ("player", 1, ValueError),
        ("player", "me", TypeError),
        ("shadows", "no", TypeError),
        ("data", {1, 2}, TypeError),
        ("bindings", ["fly"], TypeError),
        ("bindings", {"dance": "g"}, ValueError),
        ("bindings", {"throw": "G"}, ValueError),
        ("bindings", {"throw": ["g", "return"]}, ValueError),
        ("bindings", {"throw": "double_wheel_up"}, ValueError),
        ("bindings", {"throw": "mouse"}, ValueError),
        ("bindings", {"look": "g"}, ValueError),
        ("bindings", {"throw": 7}, TypeError),
        ("bindings", {"throw": [7]}, TypeError),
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


def test_the_player_must_be_a_living_walker_with_one_profile():
    entities = Entities(World())
    walker, gone = entities.create_many([(0, 0, 0)] * 2, profile=MINECRAFT)
    stone = entities.create((0, 0, 0))
    entities.destroy(gone)
    for player, cause in (gone, "no entity 2"), (stone, "no profile"), (walker, "has its own"):
        with pytest.raises(ValueError, match=cause):
            run(entities.world, entities, player=player, profile=MINECRAFT.at_rate(60))
    with pytest.raises(DisplayError):
        run(entities.world, entities, player=walker)


@pytest.mark.parametrize("corner", list(itertools.product((-(2**25), 2**25 - 1), repeat=3)))
def test_the_overview_of_a_world_at_the_limit_of_coordinates_stays_within_it(corner):
    world = World()
    world.set_block(corner, "stone")
    assert np.abs(options_for(world, "--overview")["position"]).max() <= 2**25
