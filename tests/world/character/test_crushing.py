"""Which solid crushes a body, and what the others go on doing."""

import pytest

from tests.support.scenes import floor_world
from voxelcollide import AABB
from voxelcollide.world import MINECRAFT, Character, World


def standing(world, position, profile=MINECRAFT):
    character = Character(world, position, profile=profile)
    character.move((0, -0.1, 0))
    return character


@pytest.mark.parametrize("speed", [0.3, 1.2])
@pytest.mark.parametrize("seat_first", [False, True])
def test_a_rising_floor_still_holds_a_rider_that_another_part_crushes(speed, seat_first):
    world = World()
    world.add_box(AABB((0.3, -5, -5), (1, 9, 5)))
    boxes = [AABB((-4, -0.2, -2), (4, 0, 2)), AABB((-0.5, 0, -2), (-0.35, 2, 2))]
    parts = [world.add_box(box) for box in (boxes[::-1] if seat_first else boxes)]
    rider = standing(world, (-0.01, 0, 0))
    for part in parts:
        world.move_solid(part, (speed, 1, 0))
    rider.move((0, 0, 0))
    assert rider.crushed
    assert tuple(rider.position) == pytest.approx((0, 1, 0), abs=1e-5)


@pytest.mark.parametrize(("height", "climbs"), [(0.6, True), (0.62, False), (0.7, False)])
def test_a_pushed_body_steps_no_higher_than_a_walking_one(height, climbs):
    world = floor_world(reach=6)
    ledge = world.add_box(AABB((-4, 0, -2), (-0.5, height, 2)))
    body = standing(world, (0, 0, 0))
    world.move_solid(ledge, (1, 0, 0))
    body.move((0, 0, 0))
    assert not body.crushed
    assert tuple(body.position) == pytest.approx((0, height, 0) if climbs else (0.8, 0, 0), abs=1e-5)
