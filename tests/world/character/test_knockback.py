"""Knockback, on a character and on walkers."""

import numpy as np
import pytest

from voxelcollide.world import MINECRAFT, Entities, World


@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize(
    ("on_ground", "strength", "velocity"),
    [(True, 0.4, (0.34, 0.35, -0.32)), (True, 1, (0.7, 0.4, -0.8)), (False, 1, (0.7, -0.1, -0.8)), (True, 0, None)],
)
def test_knockback(on_ground, strength, velocity, rate):
    entities, before = Entities(World(), rate=rate), np.array([0.2, -0.1, 0]) * 20 / rate
    entities.create((0, 0, 0), profile=MINECRAFT.replace(speed=1))
    ids = entities.create_many([(0, 0, 0), (9, 0, 0)], profile=MINECRAFT.at_rate(rate), velocity=before)
    for id in ids:
        entities.character(id).on_ground = on_ground
    entities.character(ids[0]).knock_back((3, 77, -4), strength=strength)
    entities.knock_back(ids[1:], [(3e-300, 0, -4e-300)], strength=strength)
    expected = before if velocity is None else np.multiply(velocity, 20 / rate)
    assert entities.get_velocities(ids) == pytest.approx(np.array([expected, expected]))


@pytest.mark.parametrize("count", [0, 1, 30])
def test_many_hits_in_one_call_are_taken_in_turn(count):
    rng, entities = np.random.default_rng(count), Entities(World())
    ids = entities.create_many(np.zeros((5, 3)), profile=MINECRAFT, velocity=rng.uniform(-1, 1, (5, 3)))
    entities.character(ids[0]).on_ground = entities.character(ids[3]).on_ground = True
    alone = {id: entities.character(id).copy() for id in ids}
    hits = rng.choice(ids, count), rng.normal(size=(count, 3)), rng.choice([0, 0.1, 0.4], count)
    entities.knock_back(*hits)
    for id, direction, strength in zip(*hits, strict=True):
        alone[id].knock_back(direction, strength)
    assert entities.get_velocities(ids).tolist() == [list(alone[id].velocity) for id in ids]
