"""Projectiles among solids that move and turn, against closed forms and finely sampled motions."""

import math
import pickle

import numpy as np
import pytest

import voxelcollide as vc
from voxelcollide.world import MINECRAFT, Entities, World, load_game, save_game

ORIGIN = (0, 0, 0)
WALL = vc.AABB((-4, -4, 0), (4, 4, 0.01))
SHEET = [[(-30, -20, 0), (30, -20, 0), (0, 30, 0)]]
SHAPES = [None, vc.Sphere(ORIGIN, 0.1), vc.AABB((-0.1, -0.1, -0.1), (0.1, 0.1, 0.1))]
KINDS = ["box", "mesh", "ship", "solid entity", "lift"]


def about_y(degrees):
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    return np.array([[cosine, 0, sine], [0, 1, 0], [-sine, 0, cosine]])


def blocks(low, high, block="stone"):
    world = World()
    world.fill(low, high, block)
    return world


def moving_wall(entities, kind, position, velocity):
    """Returns its solid, and what moves that before a step."""
    world = entities.world
    if kind in ("box", "mesh", "ship"):
        add = {"box": world.add_box, "mesh": world.add_mesh, "ship": world.add_blocks}[kind]
        wall = add({"box": WALL, "mesh": SHEET, "ship": blocks((-4, -4, 0), (3, 3, 0))}[kind], position)
        return wall, lambda: world.move_solid(wall, velocity)
    entity = entities.create(position, collider=WALL, solid=True, velocity=ORIGIN if kind == "lift" else velocity)
    if kind == "lift":
        return world.solids[-1], lambda: entities.set_positions(entity, entities.get(entity).position + velocity)
    return world.solids[-1], lambda: None


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("wall_speed", "speed"), [(-0.5, 1.5), (-900, 0), (-7, -2), (2, 5), (-40, 90)])
def test_a_projectile_meets_a_wall_when_and_where_their_paths_cross(kind, shape, wall_speed, speed):
    entities, closing = Entities(World()), speed - wall_speed
    wall, move = moving_wall(entities, kind, (0, 0, 10), (0.2, 0, wall_speed))
    times, radius = np.linspace(0.013, 2.96, 140), 0.1 * bool(shape)
    starts = [(1, 2, 10 - radius - closing * time) for time in times]
    arrows = entities.create_many(starts, projectile=True, collider=shape, velocity=(0, 0, speed))
    met = {}
    for tick in range(4):
        move()
        for impact in entities.step(threads=2):
            met[impact.projectile] = tick + impact.hit.fraction
            assert (impact.hit.solid, impact.hit.normal) == (wall, pytest.approx((0, 0, -1), abs=1e-4))
            assert impact.hit.point.z == pytest.approx(wall.position.z, abs=1e-5)
            assert entities.get(impact.projectile).position.z == pytest.approx(wall.position.z - radius, abs=1e-5)
    assert [met.get(arrow) for arrow in arrows] == pytest.approx(times, abs=1e-5)
    expected = [(1 - 0.2 * time, 2, -radius) for time in times]
    assert entities.get_positions(arrows) - wall.position == pytest.approx(np.array(expected), abs=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_a_wall_hits_nothing_that_keeps_ahead_of_it_or_behind(kind):
    entities = Entities(World())
    _, move = moving_wall(entities, kind, ORIGIN, (0, 0, 5))
    entities.create_many([(0, 0, z) for z in (-4, -0.2, 1.2, 4, 5.005)], projectile=True, velocity=(0, 0, 5))
    for _ in range(5):
        move()
        assert entities.step() == []


@pytest.mark.parametrize("kind", ["box", "mesh"])
@pytest.mark.parametrize("degrees", [3, -40, 120])
def test_a_turning_blade_meets_what_its_sampled_motion_meets(kind, degrees):
    """The blade turns about an axis that is far from its origin. A shot that only grazes it is left open."""
    world, generator, pivot = World(), np.random.default_rng(1), np.array([9.0, 0, 0])
    blade = vc.AABB((3, -1, -1e-4), (15, 1, 1e-4))
    solid = world.add_box(blade) if kind == "box" else world.add_mesh(blade.to_triangles())
    entities = Entities(world)
    starts, speeds = generator.uniform((4, -1, -4), (14, 1, 4), (300, 3)), generator.uniform(-3, 3, (300, 3))
    arrows = entities.create_many(starts, projectile=True, velocity=speeds)
    world.place_solid(solid, position=pivot - about_y(degrees) @ pivot, rotation=about_y(degrees))
    hits = {impact.projectile: impact.hit for impact in entities.step()}
    times = np.linspace(0, 1, 2001)
    half = math.radians(degrees) / 2  # the blend of two quaternions does not turn at an even pace
    angles = np.degrees(2 * np.arctan2(times * math.sin(half), 1 - times + times * math.cos(half)))
    turns = np.array([about_y(angle) for angle in angles])
    assert len(hits) > 20
    for arrow, start, speed in zip(arrows, starts, speeds, strict=True):
        own = np.einsum("ti,tij->tj", start + speed * times[:, None] - pivot, turns)
        crossings = np.flatnonzero(np.diff(np.sign(own[:, 2])))
        outside = (np.abs(own[crossings, :2]) - (6, 1)).max(axis=1)
        if (np.abs(outside) > 0.05).all() and np.abs(own[[0, -1], 2]).min() > 0.01:
            assert (arrow in hits) == (outside < 0).any()
            if arrow in hits:
                stuck = (entities.get_positions(arrow) - pivot) @ about_y(degrees)
                assert stuck == pytest.approx(own[crossings[outside < 0][0]], abs=0.03)
                assert abs(stuck[2]) == pytest.approx(1e-4, abs=1e-6)
                assert np.abs(hits[arrow].normal @ about_y(degrees)) == pytest.approx((0, 0, 1), abs=1e-6)


@pytest.mark.parametrize("degrees", [0, 1, 50])
@pytest.mark.parametrize("shape", SHAPES)
def test_no_shot_leaves_a_fast_cabin(degrees, shape):
    world, generator, velocity = World(), np.random.default_rng(2), np.array([30, 2, -11])
    cabin = world.add_mesh(vc.AABB((-2, -2, -2), (2, 2, 2)).to_triangles(), (3e6, 0, 0))
    entities = Entities(world)
    starts, speeds = generator.uniform(-1, 1, (50, 3)), generator.uniform(-0.4, 0.4, (50, 3))
    arrows = entities.create_many(starts + cabin.position, projectile=True, collider=shape, velocity=velocity + speeds)
    for tick in range(1, 30):
        world.place_solid(cabin, position=cabin.position + velocity, rotation=about_y(degrees * tick))
        impacts = entities.step()
        assert not impacts or tick > 2 or degrees > 1
        assert np.abs((entities.get_positions(arrows) - cabin.position) @ about_y(degrees * tick)).max() <= 2
    assert sum(entities.get(arrow).landed for arrow in arrows) > 45


@pytest.mark.parametrize("way", ["teleported", "created", "made like another", "put", "teleport", "thawed", "hidden"])
def test_a_solid_sweeps_nothing_that_was_not_there(way):
    world = World()
    wall, entities = world.add_box(WALL, (0, 0, -5)), Entities(world)
    victim = entities.create(ORIGIN, projectile=True)
    early = entities.create((99, 0, 0) if way in ("put", "teleport") else ORIGIN, projectile=True)
    entities.configure(early, frozen=way == "thawed", world_mask=2 if way == "hidden" else 1)
    entities.step()
    world.place_solid(wall, position=(0, 0, 5), teleport=way == "teleported")
    if way in ("created", "made like another"):
        entities.destroy(early)
        entities.create_many([ORIGIN], projectile=True) if way == "created" else entities.create(
            ORIGIN, projectile=True
        )
    elif way in ("put", "teleport"):
        (entities.set_positions if way == "put" else entities.teleport)(early, ORIGIN)
    elif way == "thawed":
        entities.configure(early, frozen=False)
    assert [impact.projectile for impact in entities.step()] == ([] if way == "teleported" else [victim])


@pytest.mark.parametrize("way", ["itself", "save", "pickle"])
def test_each_projectile_meets_the_part_of_the_motion_that_it_has_seen(way, tmp_path):
    world = World()
    wall, entities = world.add_box(WALL, (0, 0, -5)), Entities(world)
    for _ in range(3):
        entities.create_many([(0, 0, -3), (0, 0, 2), (0, 0, 7)], projectile=True)
        world.move_solid(wall, (0, 0, 5))
    if way == "save":
        save_game(tmp_path / "game.vcw", world, entities=entities)
        entities = load_game(tmp_path / "game.vcw").entities
    elif way == "pickle":
        entities = pickle.loads(pickle.dumps(entities))
    assert [impact.projectile for impact in entities.step()] == [1, 2, 3, 5, 6, 9]


def test_a_still_wall_in_front_shields_and_a_trigger_behind_the_impact_is_not_crossed():
    world = World()
    world.set_block((0, 0, 1), "stone")
    wall, entities = world.add_box(WALL, (0, 0, 8)), Entities(world)
    entities.create_many([(0.5, 0.5, 0), (2, 2, 0)], projectile=True, velocity=(0, 0, 4))
    gates = entities.create_many([(2, 2, 1.5), (2, 2, 3)], collider=SHAPES[1], trigger=True)
    world.move_solid(wall, (0, 0, -12))
    assert [(impact.hit.cell, impact.hit.solid) for impact in entities.step()] == [((0, 0, 1), None), (None, wall)]
    assert entities.poll_events().began.tolist() == [[2, gates[0]]]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("velocity", "degrees"), [(ORIGIN, 0), ((0.7, 0.1, 0), 0), ((0.3, 0, 0), 0.5)])
def test_a_projectile_sticks_in_a_ships_block_until_that_is_broken(shape, velocity, degrees):
    world, hull = World(), blocks((-6, 0, -6), (6, 0, 6))
    hull.fill((2, 3, 1), (3, 3, 1), "oak_planks")
    ship, entities = world.add_blocks(hull, (50, 9, 0), rotation=about_y(70)), Entities(world)
    start, speed = ship.to_world((2.5, 4.5, 1.5)), np.add(velocity, (0, -1, 0))
    arrow = entities.create(start, projectile=True, collider=shape, velocity=speed, gravity=0.05)
    yaws = iter(70 + degrees * np.arange(1, 100))

    def sail(ticks):
        hits = []
        for _ in range(ticks):
            world.place_solid(ship, position=ship.position + velocity, rotation=about_y(next(yaws)))
            hits += [impact.hit for impact in entities.step()]
        return [(hit.solid, hit.cell, hit.adjacent_cell, hit.block) for hit in hits]

    assert sail(20) == [(ship, (2, 3, 1), (2, 4, 1), "oak_planks")]
    ship.blocks.set_block((3, 3, 1), "air")
    assert sail(2) == []
    status = entities.get_status(arrow)
    assert (status.on_ground, status.on_block, status.ground_cell, status.ground_solid_id) == (1, 1, (2, 3, 1), ship.id)
    assert ship.to_local(entities.get(arrow).position) == pytest.approx((2.5, 4 + 0.1 * bool(shape), 1.5), abs=0.03)
    ship.blocks.set_block((2, 3, 1), "air")
    assert sail(20) == [(ship, (2, 0, 1), (2, 1, 1), "stone")]


def test_walkers_and_items_report_the_cell_of_the_ship_that_they_stand_on():
    world = World()
    ship, entities = world.add_blocks(blocks((0, 0, 0), (5, 0, 5)), (50, 9, 0), rotation=about_y(30)), Entities(world)
    mob = entities.create(ship.to_world((1.5, 1.2, 4.5)), profile=MINECRAFT)
    item = entities.create(ship.to_world((3.5, 1.2, 2.5)), collider=SHAPES[1], dynamic=True)
    for _ in range(10):
        entities.step()
    status = entities.get_status([mob, item])
    assert (status.ground_cell.tolist(), status.ground_solid_id.tolist()) == ([[1, 0, 4], [3, 0, 2]], [ship.id] * 2)


def test_the_entities_of_a_ships_blocks_cannot_be_solid():
    elsewhere, entities = Entities(World()), Entities(World().add_blocks(blocks(ORIGIN, ORIGIN)).blocks)
    elsewhere.create(ORIGIN, collider=WALL, solid=True)
    item = entities.create((0, 3, 0), collider=WALL)
    before = entities.get(item), entities.revision
    for call in (
        lambda: entities.create(ORIGIN, collider=WALL, solid=True),
        lambda: entities.create_many([ORIGIN] * 2, collider=WALL, solid=[False, True]),
        lambda: entities.configure(item, solid=True),
        lambda: entities.restore(elsewhere.snapshot()),
    ):
        with pytest.raises(ValueError, match="a ship holds no solids"):
            call()
        assert (len(entities), entities.get(item), entities.revision) == (1, *before)
    assert entities.create(ORIGIN) == item + 1


@pytest.mark.parametrize("is_new", [False, True])
def test_a_solid_entity_sweeps_its_first_step_from_where_it_was_created_or_teleported(is_new):
    entities = Entities(World())
    wall = None if is_new else entities.create((0, 0, -9), collider=WALL, solid=True)
    near, _ = entities.create_many([(0, 0, 2), (0, 0, -2)], projectile=True)
    if is_new:
        wall = entities.create(ORIGIN, collider=WALL, solid=True, velocity=(0, 0, 5))
    else:
        entities.teleport(wall, ORIGIN, velocities=(0, 0, 5))
    assert [(impact.projectile, impact.hit.entity) for impact in entities.step()] == [(near, wall)]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_crate_that_falls_past_a_projectile_hits_it(shape):
    entities = Entities(World())
    crate = entities.create((0, 3, 0), collider=SHAPES[2], dynamic=True, solid=True, velocity=(0, -9, 0))
    arrow = entities.create(ORIGIN, projectile=True, collider=shape)
    assert [impact.hit.entity for impact in entities.step()] == [crate]
    assert entities.get(crate).position.y - entities.get(arrow).position.y == pytest.approx(0.2 if shape else 0.1, 1e-4)
