"""What differs from one system to the next in compiled code: large stack frames, and the way out after an error."""

import os
import threading

import numpy as np
import pytest

import voxelcollide as vc
from voxelcollide.kernels.runtime import loader
from voxelcollide.world import Body, World


@pytest.mark.skipif(os.environ.get(loader.VARIABLE) == "python", reason="nothing is compiled")
def test_the_kernels_are_compiled():
    module = loader.compiled_module()
    assert module.is_checked() == (os.environ.get(loader.VARIABLE) == "checked")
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
