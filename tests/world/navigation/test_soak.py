"""A slice of the soak, and the scenes in which it has found faults."""

import pytest

from scripts.soak.navigation.trials import has_failed, soak_scene

pytestmark = pytest.mark.slow

HARD_SCENES = {
    "waiting followers push one aside": 53,
    "a landing on the edge of a door": 1045,
    "a bank that is one step high": 1068,
    "a way both through a hatch and over it": 1357,
    "a swimmer at the rim of a crowd": 1451,
    "a queue at a scramble": 1470,
    "a flyer that hovers off the height of its goal": 2093,
    "a goal on a gate": 2326,
    "a wide body beside shallow water": 2431,
    "a goal beside bubbles": 2464,
    "a swimmer that waits at the rim of the water": 2524,
    "a queue at a drop": 2982,
    "a goal on a brink": 3028,
    "a fast takeoff": 10330,
    "a lily pad on magma": 10395,
    "a shortcut past an open door": 10867,
    "a swimmer at a ridge": 10999,
    "a shortcut over the foot of an anvil": 11292,
    "a queue at a bank": 12915,
    "a swimmer that waits between two bricks": 20995,
    "a dive through a sheet of water": 21781,
    "a leap through a waterfall": 22045,
    "a goal on top of scaffolding": 32563,
    "a slab under water": 40512,
    "a low roof over a stream": 40907,
    "a goal over the corner of a block": 42691,
}


@pytest.mark.parametrize("seed", [*range(30), *(pytest.param(seed, id=name) for name, seed in HARD_SCENES.items())])
def test_a_scene_of_the_soak_has_no_fault(seed):
    counts, faults = soak_scene(seed)
    assert faults == []
    assert not has_failed(counts)
    assert counts["paths"] > 0
