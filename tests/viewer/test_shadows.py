"""The shadow maps, which are redrawn in part. Run as a module, this draws the pictures that the tests compare."""

import random

import numpy as np
import pytest

from tests.support.viewer.rig import ROOT, Desktop
from tests.support.viewer.screen import Screen
from voxelcollide import AABB, rotation_matrix
from voxelcollide.viewer._gl.display import prepare_display
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.world import MINECRAFT, Entities, World

pytestmark = pytest.mark.slow

EYE = 0.5, 14, -14.5
STAGES = ["start", "single edits", "scattered edits", "chunks come and go", "solids come and go", "things move"]
STAGES += ["a ship sails", "the ship is gone"]


def changes(play):
    """Yields after each frame's changes: None, or the name of the stage that they complete."""
    world, chance = play.world, random.Random(1)
    blocks = ["air", "air", "stone", "oak_leaves", "oak_fence", "glass", "oak_stairs", "overhang"]

    def edit(reach):
        cell = chance.randrange(-reach, reach), chance.randrange(-1, 3), chance.randrange(-reach, reach)
        world.set_block(cell, chance.choice(blocks))

    yield "start"
    play.player.teleport(np.add(EYE, (3.3, -1.2, 2.6)))  # not so far that the maps move
    for _ in range(25):
        yield edit(2)
    for block in "overhang", "air":
        yield world.set_block((7, 6, 7), block)
    play.player.teleport(EYE)
    yield "single edits"
    for count in 2, 3, 5, 60:
        for _ in range(count):
            edit(24)
        yield None
    yield "scattered edits"
    yield world.fill((-9, 17, 3), (-1, 17, 9), "stone")
    yield world.set_block((15, 16, 15), "overhang")
    yield world.fill((-9, 17, 3), (-1, 17, 9), "air")
    yield "chunks come and go"
    beam = AABB((-6, 0, -0.5), (6, 0.5, 0.5))
    first, second = world.add_box(beam, (0, 5, 0)), world.add_box(beam, (1, 7, 0))
    yield None
    yield edit(2)
    yield world.remove_solid(first)
    yield "solids come and go"
    walker = play.entities.create((-8, 0, -8), profile=MINECRAFT.replace(width=3, height=2))
    play.entities.set_inputs(walker, forward=1, yaw=30)
    for tick in range(1, 9):
        yield world.place_solid(second, rotation=rotation_matrix((1, 2, 0), 20 * tick))
    yield "things move"
    blocks = World()
    blocks.fill((-3, 0, -2), (3, 0, 2), "oak_planks")
    ship = world.add_blocks(blocks, (-20, 6, 5))
    for tick in range(1, 9):
        ship.blocks.set_block((tick - 4, 1, 0), "glass" if tick % 2 else "oak_leaves")
        yield world.place_solid(ship, position=(3 * tick - 30, 6, 5), rotation=rotation_matrix((0, 3, 1), 9 * tick))
    yield "a ship sails"
    yield world.remove_solid(ship)
    yield "the ship is gone"


def draw_all():
    prepare_display(offscreen=True)
    world = World()
    world.define_block("overhang", boxes=[(-1, -1, -1, 2, 2, 2)])
    world.fill((-24, -2, -24), (23, -1, 23), "smooth_stone")
    world.fill((3, 0, -3), (4, 9, -2), "bricks")
    world.add_box(AABB((-3, 3, -2), (2, 3.5, 1)), rotation=rotation_matrix((0, 1, 0), 30))
    play = Play(world, Entities(world), Options(position=EYE, flying=True, pitch=40, hud=False, view_distance=64))
    screen, results = Screen(play), {}
    for stage in changes(play):
        play.player.flying = True
        play.update(play.tick_seconds)
        picture = screen.draw()
        if stage:
            maps, fresh = screen.maps(), Screen(play)
            results[stage] = [picture, fresh.draw()]
            results[f"{stage}, wrong texels"] = (maps != fresh.maps()).sum(axis=(1, 2))
            fresh.window.close()
    np.savez("pictures.npz", unshadowed=Screen(play, shadows=False).draw(), **results)


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shadows")
    desktop = Desktop(folder)
    try:
        result = desktop.python(ROOT / "tests" / "viewer" / "test_shadows.py", cwd=folder)
    finally:
        desktop.close()
    assert result.returncode == 0, result.stderr
    with np.load(folder / "pictures.npz") as saved:
        return dict(saved)


@pytest.mark.parametrize("stage", STAGES)
def test_a_partly_redrawn_map_gives_the_picture_of_a_new_renderer(pictures, stage):
    assert pictures[f"{stage}, wrong texels"].tolist() == [0, 0]
    assert np.array_equal(*pictures[stage])


def test_without_shadows_only_what_was_shaded_is_brighter(pictures):
    gain = pictures["unshadowed"].astype(int) - pictures[STAGES[-1]][0]
    assert gain.min() >= -1
    assert 0.01 < (gain.max(axis=2) > 20).mean() < 0.3


if __name__ == "__main__":
    draw_all()
