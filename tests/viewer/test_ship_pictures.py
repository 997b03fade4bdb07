"""What OpenGL draws of ships. Run as a module, this draws the pictures that the tests compare."""

import numpy as np
import pytest

from tests.support.viewer.rig import ROOT, Desktop
from tests.support.viewer.screen import SIZE, Screen
from voxelcollide import Vec3, rotation_matrix
from voxelcollide.viewer._gl.display import prepare_display
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._render.camera import NEAR
from voxelcollide.world import Entities, World

pytestmark = pytest.mark.slow

FAR = Vec3(2**24, 0, -(2**24))


def meadow(middle):
    world = World()
    world.fill(np.add(middle, (-24, -6, -24)).astype(int), np.add(middle, (23, -6, 23)).astype(int), "smooth_stone")
    return world


def furnish(world, *blocks):
    world.fill((-5, -1, -4), (5, 0, 4), "smooth_stone")
    for x, block in enumerate(blocks, -3):
        world.fill((x, 1, -2), (x, 3, -2), block)
    return world


def screen_of(world, middle=(0, 0, 0), **options):
    eye = Vec3(0.3, 5, -12.4) + middle
    play = Play(world, Entities(world), Options(position=eye, flying=True, pitch=30, hud=False, view_distance=64))
    return Screen(play, **options)


def depth_errors(middle):
    """For each pixel, how far its depth is from that of the library's ray through it."""
    from pyglet import gl

    world = meadow(middle)
    world.add_blocks(furnish(World(), "bricks", "oak_stairs"), middle, rotation=rotation_matrix((1, 3, -1), 50))
    screen, depths = screen_of(world, middle), np.empty(SIZE[::-1], np.float32)
    screen.draw()
    gl.glReadPixels(0, 0, *SIZE, gl.GL_DEPTH_COMPONENT, gl.GL_FLOAT, depths.ctypes.data)
    camera = screen.composer.play.camera(SIZE[0] / SIZE[1])
    spots = (np.argwhere(depths >= 0)[:, ::-1] + 0.5) / SIZE * 2 - 1
    rays = np.column_stack([spots * camera.slopes, np.ones(len(spots))]) @ camera.axes
    hits = world.raycast_many(camera.eye, rays, 60)
    drawn = NEAR * camera.reach / (camera.reach - depths.ravel().astype(float) * (camera.reach - NEAR))
    return np.abs(drawn * np.linalg.norm(rays, axis=1) - hits.distance)[hits.hit]


def draw_all():
    prepare_display(offscreen=True)
    blocks = "bricks", "glass", "oak_leaves", "water", "oak_fence", "red_stained_glass", "short_grass"
    with_ship, turned = meadow((0, 0, 0)), meadow((0, 0, 0))
    with_ship.add_blocks(furnish(World(), *blocks))
    plain, cube = meadow((0, 0, 0)), World()
    for world in plain, cube:
        world.fill((-3, -3, -3), (2, 2, 2), "white_concrete")
    turned.add_blocks(cube, rotation=rotation_matrix((1, 1, 1), 120))
    np.savez(
        "pictures.npz",
        still=[screen_of(world).draw() for world in (with_ship, furnish(meadow((0, 0, 0)), *blocks))],
        turned=[screen_of(world).draw() for world in (turned, plain)],
        near=depth_errors(Vec3(0, 0, 0)),
        far=depth_errors(FAR),
    )


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ships")
    desktop = Desktop(folder)
    try:
        result = desktop.python(ROOT / "tests" / "viewer" / "test_ship_pictures.py", cwd=folder)
    finally:
        desktop.close()
    assert result.returncode == 0, result.stderr
    with np.load(folder / "pictures.npz") as saved:
        return dict(saved)


@pytest.mark.parametrize(("scene", "tolerance"), [("still", 1), ("turned", 20)])
def test_a_ship_is_painted_lit_and_shadowed_as_the_same_blocks_on_land(pictures, scene, tolerance):
    """The turned one is a cube that is turned onto itself, so only its faint pattern differs."""
    ship, land = pictures[scene].astype(int)
    assert (np.abs(ship - land).max(axis=2) > tolerance).mean() < 0.002


@pytest.mark.parametrize("where", ["near", "far"])
def test_a_tilted_ship_is_drawn_where_rays_hit_it(pictures, where):
    assert len(pictures[where]) > 20_000
    assert (pictures[where] > 0.02).mean() < 0.001


if __name__ == "__main__":
    draw_all()
