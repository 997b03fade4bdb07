"""The status of every kind of entity."""

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.scenes import CUBE, ITEM, floor_world, run_steps
from voxelcollide.kernels.core.vector import Cell
from voxelcollide.world import (
    MINECRAFT,
    Entities,
    Navigator,
    World,
)


def test_an_item_reports_its_fall_its_ground_and_what_it_hits():
    world = floor_world()
    world.fill((3, 0, -1), (3, 5, 1), "stone")
    world.set_block((0, 3, 9), "stone")
    entities = Entities(world)
    ids = entities.create_many(
        [(0.5, 7, 5.5), (2, 1, 0), (0.5, 2, 9.5)],
        collider=ITEM,
        dynamic=True,
        velocity=[(0, 0, 0), (2, 0, 0), (0, 2, 0)],
    )
    entities.step()
    status = entities.get_status(ids)
    assert np.array_equal(
        [status.fall_distance > 0.03, status.hit_wall, status.hit_ceiling], [(1, 1, 0), (0, 1, 0), (0, 0, 1)]
    )
    landings = []
    for _ in range(40):
        entities.step()
        landings.append(entities.get_status(ids[0]).landed_fall)
    assert [fall for fall in landings if fall] == [pytest.approx(7)]
    one = entities.get_status(ids[0])
    assert (one.on_ground, one.on_block, *one.ground_cell, *one.ground_normal, one.fall_distance) == (
        True,
        True,
        0,
        -1,
        5,
        0,
        1,
        0,
        0,
    )


def test_an_item_reports_its_ride_and_a_crush():
    world = floor_world()
    table, press = world.add_box(vc.AABB((-2, 2, -2), (2, 3, 2))), world.add_box(CUBE, (9, 1, 9))
    entities = Entities(world)
    ids = entities.create_many([(0, 3, 0), (9, 0, 9)], collider=ITEM, dynamic=True)
    run_steps(entities, 0.2)
    world.place_solid(table, position=(0, 0.5, 0), rotation=vc.rotation_matrix((0, 1, 0), 5))
    world.move_solid(press, (0, -0.9, 0))
    entities.step()
    status = entities.get_status(ids)
    assert (status.ground_solid_id[0], status.ground_turn[0], *status.ground_velocity[0]) == pytest.approx(
        (table.id, -5, 0, 0.5, 0)
    )
    assert status.crushed.tolist() == [False, True]
    run_steps(entities, 0.2)
    assert not entities.get_status(ids).ground_velocity.any()


@pytest.mark.parametrize(
    "kind", [{}, {"projectile": True}, {"collider": ITEM, "dynamic": True}, {"profile": MINECRAFT}]
)
def test_anything_knows_the_liquid_that_it_is_in(kind):
    world = World()
    world.fill((0, 0, 0), (0, 3, 0), "water")
    world.fill((5, 0, 0), (5, 3, 0), "lava")
    entities = Entities(world)
    ids = entities.create_many([(x + 0.5, 1, 0.5) for x in (0, 5, 9)], **kind)
    entities.step()
    assert np.array_equal([entities.get_status(ids).in_water, entities.get_status(ids).in_lava], np.eye(3)[:2])


@pytest.mark.parametrize("frames", [7, 30, 144])
def test_each_landing_is_reported_in_one_step(frames):
    entities = Entities(floor_world(), rate=60)
    ids = entities.create_many([(x, 6, 0) for x in range(3)], profile=MINECRAFT).tolist()
    ids.append(entities.create((9, 6, 0), collider=ITEM, dynamic=True))
    falls, seen = np.zeros(4), 0
    for _ in range(2 * frames):
        for _ in range(entities.character(ids[0]).advance(1 / frames)):
            entities.step()
            falls += entities.get_status(ids).landed_fall
            entities.configure(ids[2:], frozen=falls[2:] > 0)
        seen += entities.character(ids[0]).landed_fall
    assert [*falls, seen] == pytest.approx([6] * 5)


def test_an_arrow_reports_where_it_has_landed_until_it_flies_again():
    entities = Entities(floor_world())
    arrow = entities.create((0.5, 1, 0.5), projectile=True, velocity=(0, -2, 0))
    run_steps(entities, 0.2)
    assert (entities.get_status(arrow).on_ground, *entities.get_status(arrow).ground_cell) == (True, 0, -1, 0)
    entities.set_velocities(arrow, (0, 1, 0))
    entities.step()
    assert not entities.get_status(arrow).on_ground


def test_who_moves_a_walker_and_whether_it_has_arrived():
    world = floor_world(reach=9)
    entities, path = Entities(world), Navigator(world, MINECRAFT).find_path((0.5, 0, 0.5), (5.5, 0, 0.5))
    walker = entities.create((0.5, 0, 0.5), profile=MINECRAFT)
    for change, expected in [
        (entities.character(walker).tick, (True, False, False)),
        (lambda: entities.follow(walker, path), (False, True, False)),
        (lambda: run_steps(entities, 0.8), (False, True, False)),
        (lambda: run_steps(entities, 1), (False, True, True)),
        (lambda: entities.teleport(walker, (0.5, 0, 0.5)), (False, True, False)),
        (lambda: run_steps(entities, 2), (False, True, True)),
        (lambda: entities.set_inputs(walker), (False, False, False)),
    ]:
        change()
        status = entities.get_status(walker)
        assert (status.driven, status.following, status.arrived) == expected


@pytest.mark.parametrize("form", [int, np.int64, np.array])
def test_one_id_gives_one_value(form):
    entities = Entities(floor_world())
    id = form(entities.create((0, 0, 0), profile=MINECRAFT))
    status = entities.get_status(id)
    assert [type(each) for each in (status.on_ground, status.landed_fall, status.ground_solid_id, status.pose)] == [
        bool,
        float,
        int,
        str,
    ]
    assert type(status.ground_cell) is Cell
    vectors = status.ground_normal, entities.get_positions(id), entities.get_velocities(id), *entities.get_bounds(id)
    assert {each.shape for each in vectors} == {(3,)}
    assert (type(entities.nearest((0, 0, 0), 1)), entities.get_status([]).pose.shape) == (int, (0,))
