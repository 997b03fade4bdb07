"""A hot reloader drops the package from `sys.modules` and imports it again. Both imports must then work."""

import subprocess
import sys

import pytest

PROGRAM = """
import importlib, sys

def imported():
    vc, package = map(importlib.import_module, ("voxelcollide", "voxelcollide.world"))
    world = package.World()
    world.fill((-4, -1, -4), (4, -1, 4), "stone")
    return vc, package, world, world.move(package.Body(), (0, 1, 0), (0, -2, 0))

def forget():
    for name in [name for name in sys.modules if name.partition(".")[0] == "voxelcollide"]:
        del sys.modules[name]

def play(vc, package, world, early_move):
    hit = world.raycast((0.5, 3, 0.5), (0, -1, 0), 10)
    player, entities = package.Character(world, (0, 0, 0)), package.Entities(world)
    player.tick(package.Input(forward=1))
    entity = entities.create((2, 1, 2), profile=package.MINECRAFT)
    entities.step()
    path = package.Navigator(world).find_path((-3, 0, -3), (3, 0, 3))
    overlap = vc.penetration(vc.Sphere((0, 0, 0), 1), vc.Sphere((1, 0, 0), 1))
    vectors = [early_move.position, hit.point, player.position, entities.get(entity).position, overlap.normal]
    assert [type(vector) is vc.Vec3 for vector in vectors] == [True] * 5, vectors
    world.add_box(vc.AABB((0, 0, 8), (1, 1, 9)))
    world.add_mesh(vc.TriangleMesh([(0, 0, 0), (1, 0, 0), (0, 0, 1)], [(0, 1, 2)]))
    world.save("level.vcw")
    saved = importlib.import_module("voxelcollide.world").load("level.vcw")
    print(vectors, path.length, saved.block_counts(), len(saved.solids))
"""


@pytest.mark.slow
def test_each_import_works_and_gives_its_own_classes(tmp_path):
    def lines(code):
        return subprocess.check_output([sys.executable, "-c", PROGRAM + code], cwd=tmp_path, text=True).splitlines()

    (expected,) = lines("play(*imported())")
    # The first import does most things for the first time after it has been dropped.
    assert lines("a = imported(); forget(); b = imported(); play(*b); play(*a)") == [expected] * 2
    assert lines("a = imported(); forget(); play(*a); play(*imported())") == [expected] * 2
