"""Who meets whom, for any layers and masks, against the rule itself."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import voxelcollide as vc
from tests.support.scenes import CRATE, CUBE, ITEM, floor_world, run_steps
from voxelcollide.world import MINECRAFT, Character, Entities, World

bits = st.integers(0, 7).map(lambda few: few & 3 | few >> 2 << 31)
MOVERS = {
    "walker": {"profile": MINECRAFT},
    "driven": {"profile": MINECRAFT},
    "item": {"collider": ITEM, "dynamic": True},
    "crate": CRATE,
    "arrow": {"projectile": True, "gravity": 0.1},
    "ball": {"projectile": True, "gravity": 0.1, "collider": vc.Sphere((0, 0.1, 0), 0.1)},
}
SHELVES = [CUBE, vc.Cylinder((0, 0, 0), (0, 1, 0), 1)]


def meet(a, b):
    return bool(a[0] & b[1] and b[0] & a[1])


@settings(max_examples=120)
@given(
    st.sampled_from(sorted(MOVERS)),
    st.tuples(bits, bits),
    bits,
    st.tuples(bits, bits),
    bits,
    st.sampled_from(SHELVES),
    st.booleans(),
)
def test_a_fall_ends_on_the_first_thing_that_it_meets(kind, own, world_mask, other, ground, shape, is_late):
    world = World()
    world.add_box(vc.AABB((-2, -1, -2), (2, 0, 2)), layer=ground)
    entities = Entities(world)
    shelf = entities.create(
        (0, 2, 0), collider=shape, solid=True, **{} if is_late else {"layer": other[0], "mask": other[1]}
    )
    entities.configure(shelf, layer=other[0], mask=other[1])
    mover = entities.create((0, 3.2, 0), layer=own[0], mask=own[1], world_mask=world_mask, **MOVERS[kind])
    for _ in range(16):
        if kind == "driven":
            entities.character(mover).tick()
        entities.step()
    expected = 3 if meet(own, other) else 0 if world_mask & ground else -1
    assert max(entities.get(mover).position.y, -1) == pytest.approx(expected, abs=1e-4)


@given(bits, bits, st.tuples(bits, bits), bits, st.booleans(), st.booleans())
def test_queries_and_plain_characters_go_by_the_layer(mask, world_mask, other, ground, is_solid, triggers):
    world = World()
    world.add_box(vc.AABB((-2, -1, -2), (2, 0, 2)), layer=ground)
    entities = Entities(world)
    entities.create((0, 2, 0), collider=CUBE, solid=is_solid, layer=other[0], mask=other[1])
    entities.create((0, 4, 0), collider=CUBE, trigger=True, layer=other[0])
    ray, ball = ((0, 6, 0), (0, -1, 0), 9), (vc.Sphere((0, 6.1, 0), 0.1), (0, -9, 0))
    options = {"mask": mask, "world_mask": world_mask, "with_world": True, "triggers": triggers}
    expected = (1 if triggers else 3) if mask & other[0] else 6 if world_mask & ground else None
    for hit in (
        entities.raycast(*ray, **options),
        entities.sweep(*ball, **options),
        entities.raycast_many(*ray, **options)[0],
    ):
        assert (hit and round(hit.distance, 5)) == expected
    expected = 3 if is_solid and mask & other[0] else 6 if mask & ground else None
    for hit in world.raycast(*ray, mask=mask), world.sweep(*ball, mask=mask):
        assert (hit and round(hit.distance, 5)) == expected
    player = Character(world, (0, 6, 0), profile=MINECRAFT.replace(mask=mask), velocity=(0, -9, 0))
    player.tick()
    assert 6 - player.position.y == (expected or 9)


@given(st.tuples(bits, bits), st.tuples(bits, bits), st.booleans(), st.booleans())
def test_walkers_push_and_report_each_other(first, second, is_frozen, is_trigger):
    entities = Entities(floor_world(reach=2))
    layers, masks = zip(first, second, strict=True)
    options = {"frozen": [False, is_frozen], "trigger": [False, is_trigger]}
    ids = entities.create_many([(0, 0, 0), (0.1, 0, 0)], profile=MINECRAFT, layer=layers, mask=masks, **options)
    assert len(entities.collisions()) == len(entities.poll_events().began) == meet(first, second)
    entities.step()
    pushes = meet(first, second) and not is_trigger
    assert (entities.get_velocities(ids)[:, 0] != 0).tolist() == [pushes, pushes and not is_frozen]


def test_a_lift_carries_only_what_it_meets():
    entities = Entities(floor_world())
    entities.create((0, -1, 0), collider=vc.AABB((-3, 0, -3), (3, 1, 3)), solid=True, velocity=(0, 0.1, 0), layer=2)
    kinds = MOVERS["walker"], MOVERS["item"], CRATE
    ids = [
        entities.create((x, 0, z), mask=mask, **kind)
        for x, mask in ((-1, 3), (1, 1))
        for z, kind in zip((-2, 0, 2), kinds, strict=True)
    ]
    run_steps(entities, 1)
    assert entities.get_positions(ids)[:, 1] == pytest.approx([2, 2, 2, 0, 0, 0])
