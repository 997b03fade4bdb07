"""A slice of the soak, and proof that its referee can fail."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("numba", reason="the referee needs numba")

from tests.support import judge, soak
from tests.support.scenes import floor_world, strip, wall

pytestmark = pytest.mark.slow


@settings(max_examples=12)
@given(st.integers(0, 2**32))
def test_no_overlap_tunnelling_or_stall(seed):
    fine, *faults = soak.soak_scene(seed, walkers=200)
    assert fine > 5000
    assert faults == [0, 0, 0]


@pytest.mark.parametrize("seed", [182, 197], ids=["a pocket of steep faces", "a ledge that gives no footing"])
def test_scenes_that_trap_a_body_in_a_cycle(seed):
    assert not soak.soak_scene(seed)[1:].any()


@settings(max_examples=8)
@given(st.integers(0, 2**32))
def test_positions_rounded_to_float32_pass_through_nothing(seed):
    rng = np.random.default_rng(seed)
    world, center = soak.random_scene(rng, shifts=[0, 3000])
    counts = soak.wander(world, center, judge.index_world(world, center), soak.INSIDE, rng, walkers=200, rounded=True)
    assert counts[judge.FINE] > 5000
    assert counts[judge.TUNNELLED] == counts[judge.OVERLAPPED] == 0


@pytest.mark.parametrize(
    ("start", "wish", "end", "verdict"),
    [
        ((0, 0, 0), (0.2, -0.1, 0), (0.2, 0, 0), judge.FINE),
        ((1.7, 0, 0), (0.2, -0.1, 0), (1.7, 0, 0), judge.FINE),
        ((1, 0, 9.8), (2, 0, 0), (3, 0, 9.8), judge.FINE),
        ((0, 0, 0), (0, -0.1, 0), (0, -1e-6, 0), judge.OVERLAPPED),
        ((1.7, 0, 0), (0.2, 0, 0), (1.700001, 0, 0), judge.OVERLAPPED),
        ((1, 0, 0), (2, 0, 0), (3, 0, 0), judge.TUNNELLED),
        ((0, 0, 0), (0.2, -0.1, 0), (0, 0, 0), judge.STALLED),
        ((0, 1, 0), (0, -0.1, 0), (0, 1, 0), judge.STALLED),
        ((-2.7, 0, 0), (-0.2, -0.1, 0), (-2.7, 0, 0), judge.STALLED),
    ],
)
def test_the_referee(start, wish, end, verdict):
    world = floor_world(reach=12)
    world.add_mesh(wall((2, -10), (2, 10), top=20) + strip((-3, 0), (-9, 3)))
    rows = [np.array([row], float) for row in (start, wish, end)]
    assert judge.verdicts(judge.index_world(world, np.zeros(3, int)), 0.6, 1.8, 0.6, *rows, np.ones(1, bool)) == [
        verdict
    ]
