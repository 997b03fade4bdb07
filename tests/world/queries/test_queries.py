"""Rays, sweeps, overlaps and free places."""

import itertools
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxelcollide as vc
from tests.support.references import oracles
from tests.support.scenes import BODY, FAR, floor_world, height_field, mesh_world, strip
from voxelcollide.world import Body, World

seeds = st.integers(0, 2**32).map(np.random.default_rng)
AXES = [tuple(row) for row in np.vstack([np.eye(3), -np.eye(3)])]  # the negative ones hold -0.0


def cluttered(rng):
    """A world, and the boxes and the triangles that are in it."""
    world, boxes, triangles = World(), [], rng.uniform(-3, 3, (2, 3, 3))
    world.define_block("beam", boxes=[(-0.75, 0.25, 0.25, 1.5, 1.75, 0.5)])
    for cell in np.unique(rng.integers(-3, 3, (12, 3)), axis=0):
        name = rng.choice(["stone", "beam", "oak_stairs"])
        world.set_block(cell, name)
        boxes += [np.tile(cell, 2) + box for box in world.block_type(name).boxes]
    corner = rng.uniform(-3, 2, 3)
    boxes.append(np.concatenate([corner, corner + 0.7]))
    world.add_box(vc.AABB((0, 0, 0), (0.7, 0.7, 0.7)), corner)
    world.add_mesh(triangles - 5, (5, 5, 5))
    return world, np.array(boxes), triangles


def first_time(low, high, motion, boxes, triangles):
    """By brute force over everything in the world."""
    ends = np.sort([(boxes[:, :3] - high) / motion, (boxes[:, 3:] - low) / motion], axis=0)
    enter, leave = np.maximum(ends[0].max(axis=1), 0), np.minimum(ends[1].min(axis=1), 1)
    times = [*enter[enter <= leave], oracles.earliest(low, high, motion, triangles)]
    return min((float(time) for time in times if time is not None), default=None)


@given(seeds, st.sampled_from([0, 0.1, 1.2]))
def test_rays_sweeps_and_overlaps_agree_with_brute_force(rng, size):
    world, boxes, triangles = cluttered(rng)
    low = rng.uniform(-5, 5, 3)
    motion, box = (rng.uniform(-2, 2, 3) - low) * rng.uniform(0.5, 2), vc.AABB(low, low + size)
    length, expected = np.linalg.norm(motion), first_time(low, low + size, motion, boxes, triangles)
    hit = world.sweep(box, motion) if size else world.raycast(low, motion * 3, length)
    many = world.sweep_many([low], [low + size], motion) if size else world.raycast_many([low], motion * 3, length)
    assert many[0] == hit
    assert (hit and hit.fraction) == pytest.approx(expected, abs=1e-9)
    assert world.overlaps(box) == world.overlaps_many([low], [low + size])[0] == (expected == 0)
    if expected:
        assert hit.distance == pytest.approx(expected * length)
        assert hit.normal.dot(motion) < 0
        assert vc.distance(vc.Sphere(hit.point, 0), box.translated(motion * expected)) < 1e-5


@pytest.mark.parametrize("shift", [0, -FAR])
def test_rays_from_whole_numbers_never_slip_through_a_shell_of_blocks(shift):
    world = World()
    world.fill((shift - 4,) * 3, (shift + 3,) * 3, "stone")
    world.fill((shift - 3,) * 3, (shift + 2,) * 3, "air")
    for direction in [*AXES, *(d for d in itertools.product((-1, 0, 1, 3), repeat=3) if any(d))]:
        hit = world.raycast((shift,) * 3, direction, 99)
        assert hit.distance == pytest.approx(3 * np.linalg.norm(direction) / np.abs(direction).max())
        assert world.get_block(hit.cell) == hit.block == "stone"
        assert np.array_equal(np.subtract(hit.adjacent_cell, hit.cell), hit.normal)
        if (np.abs(direction) == np.abs(direction).max()).sum() == 1:
            assert world.get_block(hit.adjacent_cell) == "air"


@given(seeds)
def test_rays_never_slip_through_the_edges_or_vertices_of_a_mesh(rng):
    triangles = height_field(rng.uniform(0, 0.3, (4, 4))) * 1.37 + rng.uniform(-99, 99, 3)
    a, b, c = triangles[8]
    targets = np.array([a, b, c, (a + b) / 2, (b + c) / 2, (a + 2 * c) / 3])
    origins = targets + rng.uniform((-2, 4, -2), (2, 9, 2), (6, 3))
    hits = mesh_world(triangles).raycast_many(origins, targets - origins, 50)
    assert hits.point == pytest.approx(targets, abs=1e-9)


def test_a_ray_down_a_seam_hits_the_top_of_the_cell_that_holds_it():
    hit = floor_world().raycast((-3, 10, 2), (-0.0, -5, 0), 20)
    assert (hit.distance, hit.fraction, hit.point, hit.normal) == (10, 0.5, (-3, 0, 2), (0, 1, 0))
    assert (hit.cell, hit.adjacent_cell, hit.block, hit.solid) == ((-3, -1, 2), (-3, 0, 2), "stone", None)


@pytest.mark.parametrize("direction", AXES, ids=str)
def test_touching_is_free_along_and_away_but_inside_hits_at_once(direction):
    world, normal = World(), np.array(direction)
    world.fill((-4, -4, -4), (3, 3, 3), "stone")
    surface, along = normal * 4, np.roll(normal, 1)
    box = vc.AABB(surface + normal / 2 - 0.5, surface + normal / 2 + 0.5)
    assert not world.overlaps(box)
    for motion in normal, along, normal + along:
        assert world.raycast(surface, motion, 9) is None
        assert world.sweep(box, motion * 9) is None
    assert world.raycast(surface, -normal, 9).distance == world.sweep(box, -normal).distance == 0
    assert world.raycast((0, 0, 0), normal, 9).distance == 0
    assert world.sweep(box.translated(-normal / 4), normal).distance == 0


@pytest.mark.parametrize("winding", [1, -1])
def test_a_ray_that_starts_on_a_mesh_floor_hits_only_going_down(winding):
    world = mesh_world(np.array(strip((-9, 0), (9, 0)))[:, ::winding])
    assert world.raycast((1, 0, 1), (0, -1, 0), 5).distance == 0
    assert world.raycast((1, 0, 1), (0, 1, 0), 5) is None
    assert world.raycast((1, 0, 1), (1, 0, 0), 5) is None
    assert world.raycast((1.5, 4, 1.5), (0, -1, 0), 5).adjacent_cell == (1, 0, 1)


def test_a_flat_box_does_not_slip_through_a_seam():
    assert floor_world().sweep(vc.AABB((0, 5, 0), (0, 5, 0)), (0, -9, 0)).distance == pytest.approx(5)


def test_rays_respect_a_shape_that_overhangs_into_an_empty_chunk():
    world = World()
    world.set_block((0, 15, 0), "oak_fence")
    assert world.raycast((-5, 16.25, 0.5), (1, 0, 0), 9).cell == (0, 15, 0)
    assert world.raycast((-5, 15.5, 0.1), (1, 0, 0), 9) is None


def test_rays_pick_passable_blocks_and_liquids_on_request():
    world = floor_world()
    world.set_blocks((0, 0, 0), [[[0], [1]]], ["kelp", "water"])
    options = {}, {"passable": True}, {"liquids": True}
    assert [world.raycast((0.5, 5, 0.5), (0, -1, 0), 9, **o).block for o in options] == ["stone", "kelp", "water"]


@pytest.mark.slow
def test_the_longest_diagonal_paths_end():
    world = World()
    world.set_block((0, 0, -9), "stone")
    world.set_block((57_000,) * 3, "stone")
    assert world.raycast((0.5,) * 3, (1, 1, 1), 1e5).cell == (57_000,) * 3
    assert world.sweep(vc.AABB((0, 0, 0), (1, 1, 1)), (57_700,) * 3).cell == (57_000,) * 3


def test_a_box_the_size_of_the_world():
    world, everything = World(), vc.AABB((-(2**25),) * 3, (2**25, 0, 2**25))
    world.set_block((FAR, 0, 5), "stone")
    assert not world.overlaps(everything)
    solid = world.add_mesh(strip((0, -1), (1, -1)))
    assert world.overlaps(everything)
    world.remove_solid(solid)
    world.set_block((FAR, -1, 5), "stone")
    assert world.overlaps(everything)


@given(seeds)
def test_no_free_place_is_nearer_than_the_one_found(rng):
    world, start, body = cluttered(rng)[0], rng.uniform(-2, 1, 3), Body(width=1.2)
    place = world.free_position(body, start)
    assert not world.overlaps(body.aabb(place))
    offsets = rng.normal(size=(40, 3))
    nearer = start + offsets / np.linalg.norm(offsets, axis=1)[:, None] * ((place - start).length() - 1e-4)
    assert place == tuple(start) or world.overlaps_many(nearer - (0.6, 0, 0.6), nearer + (0.6, 1.8, 0.6)).all()


def test_free_position_finds_a_cave_of_the_exact_size_or_nothing():
    world = World()
    world.fill((-9, -9, -9), (9, 9, 9), "stone")
    assert world.free_position(BODY, (0, 0, 0), max_distance=1.5) is None
    world.fill((1, 1, -1), (1, 2, -1), "air")
    assert world.free_position(Body(width=1, height=2), (0, 0, 0)) == (1.5, 1, -0.5)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda w: w.raycast((0, 0, 0), (0, 0, 0), 1), ValueError, "direction must not be zero"),
        (lambda w: w.raycast((0, 0, 0), (1, 0, 0), math.inf), ValueError, "max_distance"),
        (lambda w: w.raycast((0, math.nan, 0), (1, 0, 0), 1), ValueError, "origin"),
        (lambda w: w.raycast_many((0, 0, 0), [(1, 0, 0), (0, 0, 0)], 1), ValueError, r"directions\[1\]"),
        (lambda w: w.raycast_many([(0, 0, 0)] * 2, (1, 0, 0), [1, -1]), ValueError, "max_distance"),
        (lambda w: w.sweep(vc.AABB((0, 0, 0), (65, 1, 1)), (1, 0, 0)), ValueError, "at most 64"),
        (lambda w: w.overlaps(((0, 0, 0), (1, 1, 1))), TypeError, "shape"),
        (lambda w: w.free_position(BODY, (0, 0, 0), max_distance=99), ValueError, "max_distance"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call(World())


@pytest.mark.parametrize("step", [0.1, 0.3, 0.6, 1.2])
def test_a_path_traced_in_steps_does_not_slip_through_a_wall(step):
    world, x = mesh_world(strip((6, -9), (6, 9))), 0.0
    while x < 9 and not world.raycast((x, 0, 1), (1, 0, 0), step):
        x += step
    assert x + step == pytest.approx(6)


def test_pickled_results_carry_only_the_solids_that_they_name():
    world = World()
    floor = world.add_box(vc.AABB((-2, -1, -2), (2, 0, 2)))
    world.add_mesh(np.random.default_rng(0).uniform(100, 110, (500, 3, 3)))
    saved = pickle.dumps((world.move(BODY, (0, 1, 0), (0, -2, 0)), world.raycast_many([(0, 1, 0)], (0, -1, 0), 5)))
    move, hits = pickle.loads(saved)
    assert move.contacts[0].solid.box == hits[0].solid.box == floor.box
    assert len(saved) < 5000
    with pytest.raises(ValueError, match="read-only"):
        hits.distance[0] = 7


@pytest.mark.parametrize("beside", [2e-15, 1e-12, 1e-8, 1e-7])
@pytest.mark.parametrize("drift", [-5e-17, -1e-12, -1e-9, 5e-17])
def test_a_ray_that_runs_along_a_seam_meets_the_floor(beside, drift):
    hit = floor_world().raycast((beside, 2, 0.75), (drift, -0.6, 0.8), 6)
    assert (hit.distance, hit.normal) == (pytest.approx(2 / 0.6), (0, 1, 0))
