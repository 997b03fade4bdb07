"""The command line, as a user meets it."""

import argparse
import itertools
import json
import os
import subprocess
import sys

import numpy as np
import pytest

import voxelcollide
from tests.support.files import file_builders as build
from tests.support.scenes import DATA
from tests.support.streamed import streamed_floor
from voxelcollide import AABB, rotation_matrix
from voxelcollide._cli import view
from voxelcollide._cli.main import main
from voxelcollide.viewer._playground import build_world
from voxelcollide.world import Entities, World, load, load_game, save_game

BRIEFLY = "--walkers", "4", "--ticks", "10"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds two files, and gives its status, its output and its lines of errors."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "floor.obj").write_bytes(build.obj(build.FLOOR))
    (tmp_path / "row.schem").write_bytes(build.row_of("stone", "oak_slab", "oak_slab[type=top]", "poppy"))

    def run_command(*arguments):
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return status, out, err.splitlines()

    return run_command


def test_commands_start_on_loaded_land(run):
    world = streamed_floor((2, 2))
    world.spawn = 8, 0, 8
    world.save("endless.vcw")
    assert run("walk", "endless.vcw", *BRIEFLY)[0] == 0
    assert json.loads(run("info", "endless.vcw", "--json")[1])["loaded_columns"] == 1
    parser = argparse.ArgumentParser()
    view.add_arguments(parser)
    assert world.is_loaded(view.window_options(world, parser.parse_args(["endless.vcw"]))["position"])


def test_walk_reports_and_repeats_with_its_seed(run):
    first, again = (json.loads(run("walk", "floor.obj", *BRIEFLY, "--json", "--seed", "1")[1]) for _ in range(2))
    assert (first["moves"], first["in_overlap"]) == (40, 0)
    assert 0 < first["distance"] == again["distance"] < 40 * 0.216
    assert first["moves_per_second"] == pytest.approx(40 / first["seconds"])


def test_walk_fails_when_a_walker_is_in_overlap(run):
    world = World()
    world.add_box(AABB((-200, -200, -200), (200, 200, 200)))
    world.spawn = (0, 0, 0)
    world.save("buried.vcw")
    status, out, _ = run("walk", "buried.vcw", *BRIEFLY, "--json")
    assert (status, json.loads(out)["in_overlap"]) == (1, 4)


@pytest.mark.slow
@pytest.mark.parametrize("command", [("walk", "--terrain", "3"), ("walk", "demo.vcw")])
def test_generated_worlds_are_walked_without_overlap(run, command):
    demo = build_world()
    assert demo.chunks()
    assert len(demo.triangles())
    demo.save("demo.vcw")
    status, out, errors = run(*command, "--ticks", "100")
    assert (status, errors, out.splitlines()[-1].split()) == (0, [], ["in", "overlap", "0"])


@pytest.mark.slow
def test_demo(run):
    status, out, _ = run("demo", *BRIEFLY, "--json")
    assert (status, json.loads(out)["in_overlap"]) == (0, 0)


def test_info(run):
    facts = json.loads(run("info", "row.schem", "--json", "--area", "0", "0", "2", "0")[1])
    assert facts["block_counts"] == {"stone": 1, "oak_slab": 1, "oak_slab[type=top]": 1}
    assert facts["bounds"] == {"min": [0, 0, 0], "max": [3, 1, 1]}
    assert facts["format"] == "schem"
    assert run("info", "floor.obj")[1].splitlines()[1].split() == ["format", "obj"]
    assert "oak_slab (2)" in run("info", "row.schem")[1]
    assert "12 x 1 x 16" in run("info", "floor.obj", "--scale", "2")[1]
    facts = json.loads(run("info", str(DATA / "version-1.vcw"), "--json")[1])
    assert (facts["meshes"], facts["triangles"], facts["boxes"]) == (2, 4, 1)


def test_control_characters_never_reach_the_terminal(run, tmp_path):
    (tmp_path / "odd").write_bytes(build.row_of("mod:\x1b]0;title\x07\x9b\u202e"))
    status, out, errors = run("info", "odd")
    assert (status, len(errors)) == (0, 1)
    assert errors[0].startswith("voxelcollide: warning: odd: unknown blocks")
    assert "mod:\\x1b]0;title" in out
    assert "".join([*out.splitlines(), *errors, *run("info", "no\x1b[2J\nfile")[2]]).isprintable()


def test_a_tiny_model_suggests_the_option(run):
    assert "try a larger --scale" in run("info", "floor.obj", "--scale", "0.01")[2][0]


def test_convert_to_vcw(run):
    assert run("convert", "row.schem", "row.VCW")[0] == 0
    assert build.snapshot(load("row.VCW")) == build.snapshot(load("row.schem"))


@pytest.fixture
def game(run, tmp_path):
    """The bytes of game.vcw, which has one block, one solid entity and data."""
    entities = Entities(World())
    entities.world.set_block((0, 0, 0), "stone")
    entities.create((5, 0, 0), collider=AABB((0, 0, 0), (1, 2, 1)), solid=True)
    save_game("game.vcw", entities.world, entities=entities, data={"gold": 99})
    return (tmp_path / "game.vcw").read_bytes()


def test_convert_carries_a_game_through_even_onto_another(run, game):
    save_game("out.vcw", World(), data="older")
    assert run("convert", "game.vcw", "out.vcw")[::2] == (0, [])
    copy = load_game("out.vcw")
    assert (copy.world.block_counts(), copy.entities.get(1).position) == ({"stone": 1}, (5, 0, 0))
    assert copy.data == {"gold": 99}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("row.schem game.vcw", "is a saved game"),
        ("game.vcw out.vcw --scale 2", "apply to meshes"),
        ("game.vcw out.vcw --area 0 0 9 9", "applies to Minecraft"),
    ],
)
def test_convert_refuses_what_would_lose_part_of_a_game(run, game, tmp_path, words, cause):
    status, _, (line,) = run("convert", *words.split())
    assert (status, cause in line) == (1, True)
    assert [file.read_bytes() for file in tmp_path.glob("*.vcw")] == [game]


@pytest.mark.parametrize("name", ["out.obj", "out.glb"])
def test_a_games_surface_has_its_solid_entities_and_says_what_it_lacks(run, game, name):
    status, _, (line,) = run("convert", "game.vcw", name)
    assert (status, "entities and data need a .vcw" in line) == (0, True)
    assert np.linalg.det(load(name).triangles()).sum() / 6 == pytest.approx(1 + 2)


def test_a_ship_is_converted_and_counted(run):
    world, blocks = World(), World()
    blocks.fill((0, 0, 0), (1, 0, 2), "stone")
    blocks.set_block((0, 3, 0), "oak_slab")
    ship = world.add_blocks(blocks, (5, 0, 0), rotation=rotation_matrix((0, 1, 0), 90))
    world.save("ship.vcw")
    assert [run("convert", "ship.vcw", name)[0] for name in ("out.obj", "out.vcw")] == [0, 0]
    assert load("out.vcw").solids[0].blocks.block_counts() == blocks.block_counts()
    assert np.linalg.det(load("out.obj").triangles()).sum() / 6 == pytest.approx(6.5)
    assert (load("out.obj").bounds.min, load("out.obj").bounds.max.y) == (ship.bounds.min, 3.5)
    assert ["ships", "1"] in [line.split() for line in run("info", "ship.vcw")[1].splitlines()]


@pytest.mark.skipif(os.name != "posix", reason="it needs file modes")
@pytest.mark.parametrize("name", ["out.vcw", "out.obj", "out.glb"])
def test_convert_respects_the_mode_of_an_old_file(run, tmp_path, monkeypatch, name):
    old = tmp_path / name
    old.write_bytes(b"\x89VCW old")
    old.chmod(0o400)
    monkeypatch.setattr(os, "access", lambda path, _: bool(os.stat(path).st_mode & 0o200))  # root may write anything
    status, _, (line,) = run("convert", "floor.obj", name)
    assert (status, old.read_bytes()) == (1, b"\x89VCW old")
    assert f"{name}: Permission denied" in line
    old.chmod(0o600)
    assert run("convert", "floor.obj", name)[0] == 0
    assert (old.stat().st_mode & 0o777, len(load(old).triangles())) == (0o600, 2)


@pytest.mark.parametrize("name", ["out.obj", "out.glb"])
def test_the_exported_surface_is_closed_and_has_no_inner_faces(run, name):
    world, far = World(), 20_000_000
    world.fill((far - 1, -1, -1), (far, 0, 0), "stone")
    world.set_block((far + 3, 0, 0), "oak_slab")
    world.set_block((far, 1, 0), "poppy")
    world.add_box(AABB((0, 0, 0), (0.25, 1, 3)), (far, 5, 0))
    world.add_mesh([[(0, 0, 0), (0, 0, 4), (4, 0, 0)]], (far + 8, 0, 0))
    world.save("in.vcw")
    assert run("convert", "in.vcw", name)[0] == 0
    triangles = load(name).triangles() - (far, 0, 0)
    assert len(triangles) == 48 + 12 + 12 + 1
    assert np.linalg.det(triangles).sum() / 6 == pytest.approx(8 + 0.5 + 0.75)


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("info missing.vox", 1, "missing.vox: No such file"),
        ("info .", 1, "no Minecraft save"),
        ("walk row.schem --scale 2", 1, "apply to meshes"),
        ("walk floor.obj --scale -1", 1, "scale must be"),
        ("walk --terrain 1 --up z", 1, "apply to files"),
        ("walk", 2, "FILE --terrain is required"),
        ("walk floor.obj --terrain 1", 2, "not allowed with"),
        ("walk floor.obj --walkers 0", 2, "from 1 to"),
        ("convert row.schem out.stl", 1, "must end in"),
        ("convert floor.obj floor.obj", 1, "same file"),
        ("convert row.schem nowhere/out.obj", 1, "No such folder"),
        ("walk floor.obj --walk 3", 2, "unrecognized arguments"),
        ("fly", 2, "invalid choice"),
    ],
)
def test_errors_are_one_line(run, tmp_path, command, status, cause):
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    found, out, (line,) = run(*command.split())
    assert (found, out) == (status, "")
    assert line.startswith("voxelcollide: error: ")
    assert cause in line
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_the_package_runs_as_a_program():
    result = subprocess.run([sys.executable, "-m", "voxelcollide", "--version"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, f"voxelcollide {voxelcollide.__version__}\n")


@pytest.fixture(params=["box", "mesh"])
def turned_corners(request, run):
    """Saves a slab that is tilted by 30 degrees about Z as turned.vcw, and gives its corners."""
    world, slab = World(), AABB((1, 0, -6), (13, 1, 6))
    add, form = (world.add_box, slab) if request.param == "box" else (world.add_mesh, slab.to_triangles())
    add(form, (100, 20, 0), rotation=rotation_matrix((0, 0, 1), 30))
    world.save("turned.vcw")
    corners = itertools.product((1, 13), (0, 1), (-6, 6))
    return np.array([(100 + x * 0.75**0.5 - y / 2, 20 + x / 2 + y * 0.75**0.5, z) for x, y, z in corners])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["out.obj", "out.glb"])
def test_convert_turns_solids(run, turned_corners, name):
    assert run("convert", "turned.vcw", name)[0] == 0
    triangles = load(name).triangles()
    gaps = np.linalg.norm(triangles.reshape(-1, 1, 3) - turned_corners, axis=2)
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 1e-5
    assert np.linalg.det(triangles - turned_corners[0]).sum() / 6 == pytest.approx(144)  # closed, and wound outward


def test_convert_keeps_the_faces_that_an_offset_moves_away_from_a_cube(run):
    world = World()
    world.define_block("crate", max_offset=0.25)
    world.set_block((0, 0, 0), "crate")
    world.fill((1, 0, 0), (3, 0, 0), "stone")
    world.save("in.vcw")
    assert run("convert", "in.vcw", "out.obj")[0] == 0
    assert np.linalg.det(load("out.obj").triangles()).sum() / 6 == pytest.approx(4)  # both are closed


def test_info_bounds_turned_solids(run, turned_corners):
    bounds = json.loads(run("info", "turned.vcw", "--json")[1])["bounds"]
    assert bounds == {
        "min": pytest.approx(turned_corners.min(axis=0)),
        "max": pytest.approx(turned_corners.max(axis=0)),
    }


def test_walkers_stay_on_turned_solids(run, turned_corners, monkeypatch):
    places = []
    monkeypatch.setattr("voxelcollide._cli.walk._overlap", lambda _, at: places.append(at) or np.zeros(len(at), bool))
    assert run("walk", "turned.vcw", "--walkers", "20", "--ticks", "3")[0] == 0
    x, y, _ = (np.concatenate(places) - (100, 20, 0)).T
    above_top = y * 0.75**0.5 - (x + 0.3) / 2 - 1
    assert np.abs(above_top[(x > 1) & (x < 10)]).max() < 1e-4


@pytest.mark.slow
def test_path_says_whether_a_level_can_be_crossed_and_walks_it(run):
    world = World()
    world.fill((0, -1, 0), (9, -1, 0), "stone")
    world.set_block((4, -1, 0), "air")
    world.save("gap.vcw")
    ends = "path", "gap.vcw", "--from", "0.5", "0", "0.5", "--to", "9.5", "-0.2", "0.5"
    status, out, _ = run(*ends)
    assert (status, "3.50 0.00 0.50, 6.0 blocks short" in out) == (1, True)
    assert json.loads(run(*ends, "--json")[1])["nearest"] == [3.5, 0, 0.5]
    status, out, _ = run(*ends, "--max-gap", "1", "--json")
    report = json.loads(out)
    assert (status, report["found"], report["arrived"], report["length"]) == (0, True, True, 9)
    assert 9 / 5.7 < report["seconds"] < 4
    assert "arrived in" in run(*ends, "--width", "2.5")[1]
    assert run(*ends, "--from", "0", "50", "0")[::2] == (
        1,
        ["voxelcollide: error: there is nowhere to stand near --from 0 50 0"],
    )
    assert run(*ends, "--to", "nan", "0", "0")[0] == 2
