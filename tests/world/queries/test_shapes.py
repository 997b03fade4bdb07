"""Any shape against the world, compared with each of its parts in turn; and cells."""

import pickle

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.references.shape_oracle import EVERY_SHAPE
from tests.support.scenes import CUBE, floor_world, mesh_world, run_steps, strip
from voxelcollide.world import (
    Cell,
    Character,
    Entities,
    World,
    break_block,
    place_block,
)

ORIGIN = (0, 0, 0)
SHAPES = [*EVERY_SHAPE[1:], vc.Sphere(ORIGIN, 0), vc.LineSegment((-1, 0, 0), (20, 0.5, 0))]


@pytest.mark.parametrize("shift", [0, 1_000_000])
@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: type(shape).__name__)
def test_sweeps_and_overlaps_agree_with_the_convex_queries(shape, shift):
    rng, world, parts = np.random.default_rng(0), World(), []
    for cell in rng.integers(-2, 2, (14, 3)) + shift:
        world.set_block(cell, "oak_slab")
        parts.append(vc.AABB(cell, np.add(cell, (1, 0.5, 1))))
    turn, corners = vc.rotation_matrix((1, 2, 3), 40), rng.uniform(-3, 3, (3, 3, 3)) + shift
    world.add_box(vc.AABB((-1, -1, -1), (1, 1, 1)), (shift,) * 3, rotation=turn)
    world.add_mesh(corners)
    parts += [vc.OBB((shift,) * 3, (1, 1, 1), turn), *(vc.Triangle(*each) for each in corners)]
    outcomes = set()
    for place in [(0.1, 0.2, 0.3), *rng.uniform(-3, 3, (25, 3))]:
        moved, motion = shape.translated(np.add(place, shift)), rng.normal(0, 1, 3) - place
        is_inside = any(vc.intersects(moved, part) for part in parts)
        assert world.overlaps(moved) == is_inside
        first = min((hit.fraction for part in parts if (hit := vc.shape_cast(moved, motion, part))), default=None)
        hit = world.sweep(moved, motion)
        assert (hit and hit.fraction) == pytest.approx(first, abs=1e-4)
        outcomes.add(is_inside)
    assert outcomes == {True, False}


def test_touching_is_no_overlap_and_filters_hold():
    world = floor_world()
    post = world.add_box(CUBE, (5, 0, 0), layer=2)
    world.set_block((9, 0, 0), "scaffolding")
    assert [world.overlaps(vc.Sphere((x, y, 0.5), 0.5)) for x, y in ((0, 0.5), (0, 0.499), (9.5, 0.9))] == [
        False,
        True,
        False,
    ]
    ball = vc.Sphere((0, 0.5, 0), 0.5)
    assert world.sweep(ball, (7, 0, 0)).solid is post
    assert world.sweep(ball, (7, 0, 0), mask=1) is world.sweep(ball, (7, 0, 0), exclude=post) is None
    assert world.overlaps(vc.Sphere((0, 9000, 0), 9001))
    assert not world.overlaps(vc.Sphere((0, 9000, 0), 8990))
    with pytest.raises(ValueError, match="at most 64"):
        world.sweep(vc.Sphere(ORIGIN, 40), (1, 0, 0))


@pytest.mark.parametrize("ground", ["blocks", "mesh"])
@pytest.mark.parametrize(
    "shape",
    [
        vc.LineSegment((5.2, 3, 5), (5.8, 3, 5)),
        vc.LineSegment((0, 3, 0), (0, 4, 0)),
        vc.Triangle((5, 3, 5), (6, 4, 5), (4, 4, 5)),
    ],
)
def test_a_thin_shape_does_not_slip_through_a_seam(shape, ground):
    world = floor_world() if ground == "blocks" else mesh_world(strip((-50, 0), (50, 0)))
    assert world.sweep(shape, (0, -9, 0)).distance == pytest.approx(3, abs=1e-5)
    assert world.overlaps(shape.translated((0, -3.5, 0))) == (ground == "blocks" or shape.bounds.max.y > 3)
    assert not world.overlaps(shape.translated((0, -3, 0)))
    assert world.sweep(shape.translated((0, -3, 0)), (7, 0, 0)) is None
    entities = Entities(world)
    arrow = entities.create(ORIGIN, collider=shape, projectile=True, gravity=0.1)
    run_steps(entities, 1)
    assert (entities.get(arrow).landed, entities.get(arrow).position.y) == (True, pytest.approx(-3, abs=1e-5))


def test_every_cell_is_a_cell():
    world = floor_world()
    hit, player = world.raycast((0.5, 5, 0.5), (0, -1, 0), 9), Character(world, (0.5, 0, 0.5))
    contact = player.move((0, -1, 0)).contacts[0]
    many = world.raycast_many([(0.5, 5, 0.5)], (0, -1, 0), 9)[0]
    cells = [
        hit.cell,
        hit.adjacent_cell,
        many.cell,
        many.adjacent_cell,
        contact.cell,
        player.ground_cell,
        pickle.loads(pickle.dumps(hit)).cell,
    ]
    cells += place_block(world, hit.cell + (0, 1, 0), "oak_door") + break_block(world, (0, 0, 0))
    assert {type(cell) for cell in cells} == {Cell}


def test_cells_add_as_vectors_and_stay_tuples():
    cell = Cell(1, 2, 300)
    assert str(cell) == f"{cell}" == "(1, 2, 300)"
    whole = [
        cell + (0, 1, 0),
        (0, 1, 0) + cell,
        cell - np.array([0, -1, 0], np.int8),
        (2, 5, 600) - cell,
        -(-cell * 1 - (0, 1, 0)),
    ]
    assert [(type(each), each, type(each.z)) for each in whole] == [(Cell, (1, 3, 300), int)] * 5
    assert [(type(each), each) for each in (cell + (0.5, 0, 0), vc.Vec3(0.5, 0, 0) + cell)] == [
        (vc.Vec3, (1.5, 2, 300))
    ] * 2
    assert ({(1, 2, 300): "found"}[cell], 2 * cell, cell * 0.5) == ("found", (2, 4, 600), (0.5, 1, 150))
    assert (-cell // 16, -cell % 16) == ((-1, -1, -19), (15, 14, 4))
    assert (cell + np.eye(3, dtype=int)).shape == (3, 3)
