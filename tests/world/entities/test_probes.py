"""Queries through the grid, against a look at every entity."""

import dataclasses

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.scenes import floor_world
from voxelcollide.world import MINECRAFT, Entities, WalkerStatus

CUBE = vc.AABB((-0.5, 0, -0.5), (0.5, 1, 0.5))
SHAPES = [CUBE, CUBE, vc.Sphere((0, 2, 0), 0.4), vc.Capsule((0, 0, 0), (9, 3, 0), 0.5), None]


@pytest.fixture(params=[(40, 40, 40), (100, 0, 100), (900, 0, 0), (0, 0, 0)], ids=["volume", "plane", "line", "spot"])
def crowd(request):
    """Returns the entities, those that a query with mask=1 and exclude=[1, 2] may find, and some places."""
    rng, entities = np.random.default_rng(0), Entities()
    for shape in SHAPES:
        entities.create_many(
            rng.uniform(0, 1, (40, 3)) * request.param, collider=shape, layer=rng.choice([1, 2, 3], 40)
        )
    entities.destroy(entities.ids[5::7])
    wanted = [entity for entity in map(entities.get, entities) if entity.layer & 1 and entity.id > 2]
    return entities, wanted, entities.get_positions(entities.ids[::12]) + rng.normal(0, 1, (len(entities.ids[::12]), 3))


FILTER = {"mask": 1, "exclude": [2, 1]}


def placed(wanted):
    return [(entity.id, entity.collider.translated(entity.position)) for entity in wanted if entity.collider]


@pytest.mark.parametrize("size", [1, 30])
def test_overlapping(crowd, size):
    entities, wanted, points = crowd
    shapes = placed(wanted)
    expected = [
        [index, id]
        for index, p in enumerate(points)
        for id, shape in shapes
        if vc.intersects(vc.AABB(p - size, p + size), shape)
    ]
    assert expected
    assert entities.overlapping_many(points - size, points + size, **FILTER).tolist() == expected
    first = vc.AABB(points[0] - size, points[0] + size)
    assert entities.overlapping(first, **FILTER).tolist() == [id for index, id in expected if index == 0]


@pytest.mark.parametrize("limit", [0, 3, 1e5])
def test_nearest(crowd, limit):
    entities, wanted, points = crowd
    points[0], points[1] = wanted[0].position, (5000, 0, 0)
    best = [min(((entity.position - point).length(), entity.id) for entity in wanted) for point in points]
    expected = [id if distance <= limit else 0 for distance, id in best]
    assert entities.nearest(points, limit, **FILTER).tolist() == expected
    assert entities.nearest(points[0], limit, **FILTER) == expected[0] > 0


@pytest.mark.parametrize("reach", [8, 1e5])
def test_rays(crowd, reach):
    entities, wanted, points = crowd
    shapes = placed(wanted)
    directions = [shape.bounds.center for _, shape in shapes[: len(points)]] - points
    directions[::2] = [min((shape.bounds.center - p for _, shape in shapes), key=vc.Vec3.length) for p in points[::2]]
    hits = entities.raycast_many(points, directions, reach, **FILTER)
    for index, ray in enumerate(zip(points, directions, strict=True)):
        met = [(round(hit.distance, 6), id) for id, shape in shapes if (hit := vc.raycast(*ray, shape, reach))]
        distance, entity = min(met, default=(np.inf, 0))
        assert (hits.entity[index], hits.distance[index]) == (entity, pytest.approx(distance, abs=1e-5))
        single = entities.raycast(*ray, reach, **FILTER)
        assert (single and single.entity) == (hits[index] and hits[index].entity) == (entity or None)
    assert hits.hit.any()


def test_queries_follow_every_change():
    entities, point = Entities(), (9, 0, 0)
    assert (entities.nearest(point, 5), entities.raycast(point, (1, 0, 0), 5), len(entities.overlapping(CUBE))) == (
        0,
        None,
        0,
    )
    entity = entities.create(point, velocity=(9, 0, 0))
    saved, found = entities.snapshot(), []
    for change in (
        entities.step,
        lambda: entities.set_positions(entity, point),
        lambda: entities.destroy(entity),
        lambda: entities.restore(saved),
    ):
        found.append(entities.nearest(point, 5))
        change()
    assert [*found, entities.nearest(point, 5)] == [entity, 0, entity, 0, entity]


def test_with_world_gives_whichever_is_nearer():
    world = floor_world()
    world.fill((3, 0, -1), (3, 2, 1), "glass")
    entities = Entities(world)
    behind, before = entities.create_many([(6, 0, 0), (-4, 0, 0)], collider=CUBE)
    turret = entities.create((0, 0, 0), collider=CUBE, solid=True)
    eye, options = (0, 0.5, 0), {"exclude": turret, "with_world": True}
    assert entities.raycast(eye, (1, 0, 0), 9, exclude=turret).entity == behind
    many = entities.raycast_many(eye, [(1, 0, 0), (-1, 0, 0), (0, 1, 0)], 9, **options)
    for index, (way, expected) in enumerate(
        [((9, 0, 0), ("glass", None)), ((-9, 0, 0), (None, before)), ((0, 9, 0), None)]
    ):
        for hit in (
            many[index],
            entities.raycast(eye, way, 9, **options),
            entities.sweep(vc.Sphere(eye, 0.2), way, **options),
        ):
            assert (hit and (hit.block, hit.entity)) == expected
    assert many.distance.tolist() == pytest.approx([3, 3.5, np.inf])


@pytest.mark.parametrize(
    ("cause", "call"),
    [
        ("points", lambda e: e.nearest([(0, 0)], 1)),
        ("max_distance", lambda e: e.nearest((0, 0, 0), -1)),
        (r"directions\[1\]", lambda e: e.raycast_many((0, 0, 0), [(1, 0, 0), (0, 0, 0)], 1)),
        ("origins", lambda e: e.raycast_many([(np.nan, 0, 0)], (1, 0, 0), 1)),
        ("mins", lambda e: e.overlapping_many([(1, 1, 1)], [(0, 0, 0)])),
        ("with_world", lambda e: e.raycast((0, 0, 0), (1, 0, 0), 1, with_world="yes")),
    ],
)
def test_bad_arguments_are_named(cause, call):
    with pytest.raises((TypeError, ValueError), match=cause):
        call(Entities())


def test_the_status_of_walkers_is_what_their_characters_report():
    world = floor_world()
    table = world.add_box(vc.AABB((-2, 2, -2), (2, 3, 2)))
    entities = Entities(world)
    ids = [entities.create((x, 3 * (x == 1), 0), profile=MINECRAFT.replace(height=1 + x / 9)) for x in (1, 9, 12)]
    entities.set_inputs(ids, forward=[0, 1, 1], sprint=True, sneak=[False, False, True])
    for tick in range(4):
        world.place_solid(table, rotation=vc.rotation_matrix((0, 1, 0), 5 * tick))
        entities.step()
    status = entities.get_status(ids)
    for row, player in enumerate(map(entities.character, ids)):
        own = {
            **dict.fromkeys(["driven", "following", "arrived", "on_rail"], False),
            "on_block": player.ground_cell is not None,
            "ground_cell": player.ground_cell or (0, 0, 0),
            "ground_solid_id": player.ground_solid.id if player.ground_solid else 0,
        }
        for name in (field.name for field in dataclasses.fields(WalkerStatus)):
            assert getattr(status, name)[row].tolist() == pytest.approx(
                own[name] if name in own else getattr(player, name)
            )
    assert status.ground_turn.tolist() == pytest.approx([-5, 0, 0])
    assert status.pose.tolist() == ["standing", "standing", "crouching"]
