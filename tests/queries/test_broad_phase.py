import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxelcollide as vc


def by_numpy(lows, highs):
    touching = ((lows[:, None] <= highs) & (lows <= highs[:, None])).all(axis=2)
    return np.argwhere(np.triu(touching, 1))


@given(
    seed=st.integers(0, 2**32),
    count=st.integers(0, 150),
    sizes=st.lists(st.sampled_from([0, 0.01, 0.5, 1, 1, 2, 30, 5000]), min_size=1, max_size=4),
    spread=st.sampled_from([0, 2, 6, 40]),
    far=st.sampled_from([0, 30_000_000]),
    on_lattice=st.booleans(),
)
def test_equals_brute_force(seed, count, sizes, spread, far, on_lattice):
    rng = np.random.default_rng(seed)
    lows = rng.uniform(-spread, spread, (count, 3)) + far * rng.integers(-1, 2, (count, 1))
    lows = np.round(lows * 2) / 2 if on_lattice else lows
    highs = lows + rng.choice(sizes, (count, 3 if seed % 2 else 1))
    for method in "grid", "brute_force":
        assert vc.overlapping_pairs(lows, highs, method=method).tolist() == by_numpy(lows, highs).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("extent", [(40, 40, 40), (300, 0, 300), (0, 0, 9000)])
def test_many_boxes_with_a_few_huge_ones(extent):
    rng = np.random.default_rng(1)
    lows = rng.uniform(-1, 1, (8000, 3)) * extent
    highs = lows + np.where(np.arange(8000)[:, None] % 1000, (0.6, 1.8, 0.6), 200)
    assert np.array_equal(vc.overlapping_pairs(lows, highs), vc.overlapping_pairs(lows, highs, method="brute_force"))


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("far", [0, -30_000_000])
def test_a_chain_of_boxes_that_just_touch(axis, far):
    """It runs through every step of a cell, and around the end of the table of buckets."""
    lows = np.full((700, 3), float(far))
    lows[:, axis] += np.arange(700) * 0.75
    assert vc.overlapping_pairs(lows, lows + 0.75).tolist() == [[index, index + 1] for index in range(699)]


@pytest.mark.parametrize("method", ["grid", "brute_force"])
def test_more_pairs_than_one_batch_holds(method):
    lows = np.random.default_rng(2).uniform(0, 1.2, (220, 3))
    highs = lows + np.where(np.arange(220)[:, None] % 5, 1, 9)
    expected = by_numpy(lows, highs)
    assert len(expected) > 20_000
    assert np.array_equal(vc.overlapping_pairs(lows, highs, method=method), expected)


def test_touching_counts():
    assert vc.overlapping_pairs([(0, 0, 0), (1, 1, 1)], [(1, 1, 1), (2, 2, 2)]).tolist() == [[0, 1]]


@pytest.mark.slow
def test_a_pile_is_refused_at_the_stated_limit():
    with pytest.raises(ValueError, match="16,777,216"):
        vc.overlapping_pairs(np.zeros((200_000, 3)), np.ones((200_000, 3)))


@pytest.mark.parametrize(
    ("mins", "maxs", "options", "message"),
    [
        ([(0, 0, np.nan)], [(1, 1, 1)], {}, "mins"),
        ([(0, 0, 0)] * 2, [(1, 1, 1)] * 3, {}, "maxs"),
        ([(2, 0, 0)], [(1, 1, 1)], {}, "exceed"),
        ([(0, 0, 0)], [(1, 1, 1)], {"method": "magic"}, "method"),
    ],
)
def test_bad_input(mins, maxs, options, message):
    with pytest.raises(ValueError, match=message):
        vc.overlapping_pairs(mins, maxs, **options)
