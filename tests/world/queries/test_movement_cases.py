"""Small scenes for the faults that movement engines commonly have. Their expectations are model-made."""

import numpy as np
import pytest

from tests.support.scenes import FAR, case_world, read_json
from voxelcollide.world import Body

CASES = read_json("movement-cases.json")


def variants(case):
    yield case
    if case["triangles"]:
        yield case | {"triangles": case["triangles"][::-1]}
        yield case | {"triangles": [triangle[::-1] for triangle in case["triangles"]]}


@pytest.mark.parametrize(
    "shift", [(0, 0, 0), (FAR, 0, FAR), pytest.param((-FAR, -FAR, FAR), marks=pytest.mark.slow)], ids=str
)
@pytest.mark.parametrize("case", CASES["cases"], ids=lambda case: case["name"])
def test_scene_in_any_triangle_order_and_winding(case, shift):
    for variant in variants(case):
        world, body, position = case_world(variant, shift), Body(**case["body"]), np.add(case["start"], shift)
        for step in case["steps"]:
            for _ in range(step["count"]):
                move = world.move(body, position, step["motion"])
                position = move.position
                assert case.get("starts_embedded") or not world.overlaps(body.aabb(position))
                assert move.on_ground or not case.get("always_on_ground")
        assert position - shift == pytest.approx(case["end"], abs=CASES["tolerance"])
        for flag in "on_ground", "hit_wall", "hit_ceiling":
            assert flag not in case or getattr(move, flag) == case[flag]
