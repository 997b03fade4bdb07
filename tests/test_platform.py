"""What differs from one system to the next in compiled code: stack frames, the way out after an error, and objects."""

import os
import threading

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.compiled.kernel_mode import CHECKED, INTERPRETED
from voxelcollide.kernels.runtime import loader
from voxelcollide.world import MINECRAFT, Body, Entities, Input, World, look_angles


@pytest.mark.skipif(INTERPRETED, reason="nothing is compiled")
def test_the_kernels_are_compiled():
    module = loader.compiled_module()
    assert module.is_checked() == CHECKED
    if expected := os.environ.get("VOXELCOLLIDE_EXPECT_AVX2"):
        assert module.uses_avx2() == (expected == "1")


def test_a_large_frame_on_a_stack_that_has_not_grown_yet():
    cones, depths = [vc.Cone((0, 1, 0), (0, -1, 0), 1, 1), vc.Cone((0, -0.75, 0), (0, 1, 0), 1, 1)], []
    thread = threading.Thread(target=lambda: depths.append(vc.penetration(*cones).depth))
    thread.start()
    thread.join()
    assert depths == [pytest.approx(0.25, abs=1e-6)]


def test_errors_leave_a_kernel_cleanly():
    world, body = World(), Body()
    world.fill((-2, -1, -2), (2, -1, 2), "stone")
    for _ in range(100):
        with pytest.raises(ValueError, match="motion"):
            world.move(body, (0, 1, 0), (0, np.nan, 0))
        with pytest.raises((TypeError, ValueError), match="position"):
            world.move(body, None, (0, -2, 0))
        assert world.move(body, (0, 1, 0), (0, -2, 0)).position == (0, 0, 0)


@pytest.mark.parametrize("count", [2, 300])
def test_a_frame_of_native_calls(count):
    world = World()
    world.fill((-2, -1, -2), (2 * count, -1, 9), "stone")
    entities, places = Entities(world), np.arange(count)[:, None] * (2.0, 0, 0)
    mobs = entities.create_many(places, profile=MINECRAFT)
    entities.set_inputs(np.array(mobs), Input(forward=1), jump=np.zeros(count, bool))
    assert [entities.step(threads=2) for _ in range(10)] == [[]] * 10
    view = entities.character(mobs[1])
    assert view.tick() is None
    assert entities.get_status(mobs).on_ground.all()
    assert entities.get(mobs[1]).position == view.position == (2, 0, pytest.approx(1.6, abs=0.3))
    assert entities.raycast(view.eye, (-1, 0, 0), 5, exclude=mobs[1]).entity == mobs[0]
    assert look_angles(vc.Vec3(0, 0, 1) - (1, 0, 0)) == pytest.approx((45, 0))
