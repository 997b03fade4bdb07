"""The overlays of collision and of paths, and the outline of the target."""

import math
import time

import numpy as np
import pytest

from tests.support.viewer.playing import start, tap, wait
from tests.support.viewer.rig import PATIENCE
from voxelcollide import AABB, Vec3
from voxelcollide.viewer._play.composer import FrameComposer
from voxelcollide.viewer._play.inspector import block_shapes, inspect, sweep_both_ways
from voxelcollide.viewer._play.paths import COMPLETE, PARTIAL, PLACES, PathOverlay


def test_the_first_tick_has_a_target_and_the_overlay_finds_the_ground():
    play, seen = start(pitch=90), []
    play.on_tick = lambda: seen.append(play.target.block)
    wait(play, 1)
    assert seen == ["stone"]
    assert {row.label: row.text for row in inspect(play, 0.01, "").rows}["ground state"] == "on_ground, slope 0"


@pytest.mark.parametrize("x", [1 - 2**25, 2**25 - 1])
def test_the_overlay_works_at_the_edge_of_the_world(x):
    play = start(position=Vec3(x, 0, 0.5), yaw=math.copysign(90, -x), flying=True)
    play.world.fill((x - 1, -1, 0), (x, -1, 0), "stone")
    assert len(inspect(play, 0.01, "").lines[0].ends) == 2 * 12


@pytest.mark.parametrize("wall", ["blocks", "box", "mesh"])
def test_the_two_sweeps_differ_at_a_wall(wall):
    play, shape = start(), AABB((-8, 0, 0), (8, 4, 1))
    if wall == "blocks":
        play.world.fill((-8, 0, 3), (7, 3, 3), "stone")
    elif wall == "box":
        play.world.add_box(shape, (0, 0, 3))
    else:
        play.world.add_mesh(shape.to_triangles(), (0, 0, 3))
    wait(play, 1)
    per_axis, swept = sweep_both_ways(play, AABB((0, 1, 0), (1, 2, 1)), Vec3(3, 0, 4))
    assert (per_axis, swept) == (pytest.approx((3, 0, 2)), pytest.approx((1.5, 0, 2)))


def test_the_overlay_lists_the_floor_and_the_wall_that_the_player_leans_on():
    play = start()
    play.world.fill((0, 0, 1), (0, 1, 1), "bricks")
    play.controls.press("w")
    wait(play, 6)
    rows = {row.label: row.text.split() for row in inspect(play, 0.01, "").rows}
    assert (rows["stone"], rows["bricks"]) == (["0.00", "1.00", "0.00"], ["0.00", "0.00", "-1.00"])


@pytest.mark.slow
def test_the_overlay_of_paths_shows_the_standing_places_and_follows_edits():
    play = start(pitch=10)
    play.world.fill((-2, 0, 3), (2, 0, 3), "oak_fence[east=true,west=true]")
    composer, overlay = FrameComposer(play), PathOverlay(play)

    def eventually(condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < deadline
            wait(play, 1)
        return result

    def colors():
        return set(map(tuple, composer.compose((640, 360), 0.01, budget=0).lines["color"].tolist()))

    play.player.position, play.controls.pitch = (0.5, 0, -0.5), 0
    play.world.fill((0, 0, 9), (0, 1, 9), "stone")
    tap(play, "f3")
    assert not {PLACES, COMPLETE} & colors()
    tap(play, "f4")
    eventually(lambda: {PLACES, COMPLETE} <= colors())
    places, path = eventually(overlay.lines)
    centers = set(map(tuple, places.ends.mean(axis=1).round(1).tolist()))
    assert {(x + 0.5, 0, z + 0.5) for x in range(-7, 8) for z in range(-3, 3)} <= centers
    assert np.abs(path.ends[..., 0] - 0.5).max() > 2.5  # round the fence
    assert path.ends[..., 2].max() == pytest.approx(8.7, abs=0.31)
    play.world.fill((-8, 0, 3), (8, 0, 3), "oak_fence[east=true,west=true]")
    eventually(lambda: overlay.lines()[1].color == PARTIAL)
    eventually(lambda: overlay.lines()[0].ends[..., 2].max() < 4)  # the edit may land in the middle of a search
    tap(play, "f3")
    assert not {PLACES, PARTIAL} & colors()


@pytest.mark.parametrize("block", ["bamboo", "pointed_dripstone"])
def test_a_shifted_block_is_outlined_and_inspected_where_rays_hit_it(block):
    play = start(position=Vec3(0.5, 0, 0.5), pitch=39)
    play.world.set_block((0, 0, 2), block)
    (box,) = [box for box in block_shapes(play.world, AABB((0, 0, 2), (1, 1, 3)))[0] if box[0, 1] == 0]
    x, _, z = box.mean(axis=0)
    assert (x, z) != (0.5, 2.5)
    assert play.world.raycast((-1, 0.1, z), (1, 0, 0), 3).point.x == pytest.approx(box[0, 0])
    assert play.world.raycast((x, 0.1, 0), (0, 0, 1), 3).point.z == pytest.approx(box[0, 2])
    play.player.position = (x, 0, 0.5)
    play.update(0)
    frame = FrameComposer(play).compose((640, 360), 0.01, budget=0)
    outline = frame.lines["position"] + frame.camera.anchor
    assert np.array([outline.min(axis=0), outline.max(axis=0)]) == pytest.approx(box, abs=0.04)
