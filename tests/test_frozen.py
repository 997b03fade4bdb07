"""A game frozen by PyInstaller into one file, with no option but that."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import voxelcollide

GAME = """
import sys
import warnings

warnings.simplefilter("error", RuntimeWarning)
from voxelcollide.world import Character, Input, World, load

world = World()
world.fill((-8, -1, -8), (8, -1, 8), "oak_slab[type=bottom]")
world.save("level.vcw")
world = load("floor.stl", into=load("level.vcw"), offset=(20, 0, 0))
player = Character(world, (0, 0, 0))
for _ in range(20):
    player.tick(Input(forward=1))
print(sys.frozen, "voxelcollide.kernels._compiled" in sys.modules, player.position.y, len(world.solids))
"""
STL = "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n"


@pytest.mark.slow
def test_a_frozen_game_runs_compiled_and_loads_blocks_and_files(tmp_path):
    pytest.importorskip("PyInstaller")
    if not Path(voxelcollide.__file__).with_name("world").is_dir():
        pytest.skip("an editable install cannot be frozen")
    (tmp_path / "game.py").write_text(GAME)
    (tmp_path / "floor.stl").write_text(STL)
    subprocess.run([sys.executable, "-m", "PyInstaller", "--onefile", "game.py"], cwd=tmp_path, check=True)
    variables = os.environ | {"PATH": "", "VOXELCOLLIDE_KERNELS": ""}
    output = subprocess.check_output([tmp_path / "dist" / "game"], cwd=tmp_path, env=variables, text=True)
    assert output.split() == ["True", "True", "-0.5", "1"]
