"""What `Entities.step` does to walkers, projectiles and the rest."""

import math

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.scenes import floor_world, mesh_world, wall
from voxelcollide.world import MINECRAFT, Character, Entities, Input, World, generate_terrain

ORIGIN = (0, 0, 0)
BALL = vc.Sphere(ORIGIN, 0.25)
PELLET = vc.AABB((-0.25, -0.25, -0.25), (0.25, 0.25, 0.25))


def run(entities, ticks, **options):
    return [impact for _ in range(ticks) for impact in entities.step(**options)]


def test_a_walker_is_a_character_bit_for_bit():
    world, rng = generate_terrain(3, size=32), np.random.default_rng(0)
    platform = world.add_box(vc.AABB((-2, 0, -2), (2, 0.4, 2)), world.spawn + (0, 2, 0))
    start = platform.position + (0, 1, 0)
    entities, player = Entities(world), Character(world, start)
    walker = entities.create(start, profile=MINECRAFT)
    for _ in range(120):
        keys = {
            "forward": 1,
            "yaw": rng.uniform(0, 200),
            **{k: rng.random() < 0.3 for k in ("jump", "sprint", "sneak")},
        }
        world.move_solid(platform, (0.02, 0.01, 0))
        entities.set_inputs(walker, **keys)
        entities.step()
        player.tick(Input(**keys))
        assert entities.character(walker).state == player.state
    assert entities.get_status([walker]).on_ground.tolist() == [player.on_ground]


def test_the_character_view_is_live():
    entities = Entities(floor_world())
    first, second = entities.create_many([ORIGIN, (5, 0, 0)], profile=MINECRAFT)
    view = entities.character(second)
    assert len(entities.collisions()) == 0
    view.position = (0.1, 0, 0)
    assert entities.collisions().tolist() == [[first, second]]
    entities.destroy(entities.create_many(np.zeros((200, 3))))
    view.tick(Input(sneak=True))
    assert entities.get_bounds(second)[1][1] == 1.5
    entities.destroy(second)
    with pytest.raises(ValueError, match="no entity"):
        view.tick()


def test_inputs_hold_until_set_again():
    entities = Entities(floor_world())
    walker = entities.create(ORIGIN, profile=MINECRAFT)
    entities.set_inputs(walker, forward=1)
    entities.set_inputs(walker, yaw=-90)
    run(entities, 30)
    assert entities.get_positions(walker)[0] > 5
    assert entities.get(walker).input == Input(forward=1, yaw=-90)


def test_others_move_by_velocity_gravity_and_drag():
    entities = Entities()
    thrown = entities.create(ORIGIN, velocity=(1, 2, 0), gravity=0.125)
    slowed = entities.create(ORIGIN, velocity=(1, 0, 0), drag=0.5)
    run(entities, 4)
    assert entities.get_positions([thrown, slowed]).tolist() == [[4, 8 - 0.125 * 6, 0], [1.875, 0, 0]]


@pytest.mark.parametrize("gap", [0, 0.2])
def test_walkers_push_apart_softly_and_never_into_a_wall(gap):
    world = floor_world()
    world.fill((-1, 0, -9), (-1, 2, 9), "stone")
    entities = Entities(world)
    ids = entities.create_many([(0.31 + gap * index, 0, 0) for index in range(4)], profile=MINECRAFT)
    for _ in range(80):
        before = entities.get_positions(ids)
        entities.step()
        assert np.linalg.norm(entities.get_positions(ids) - before, axis=1).max() < 0.5
        assert not world.overlaps_many(*entities.get_bounds(ids)).any()
    assert len(entities.collisions()) == 0


def test_a_trigger_reports_and_does_not_push():
    entities = Entities(floor_world())
    ghost = entities.create((0.1, 0, 2), profile=MINECRAFT, trigger=True)
    walker = entities.create(ORIGIN, profile=MINECRAFT)
    entities.set_inputs(walker, forward=1)
    log = []
    for _ in range(30):
        entities.step()
        events = entities.poll_events()
        log += [("began", *pair) for pair in events.began.tolist()] + [
            ("ended", *pair) for pair in events.ended.tolist()
        ]
    assert log == [("began", ghost, walker), ("ended", ghost, walker)]
    assert entities.get_positions([ghost, walker])[:, 0].tolist() == [0.1, 0]


@pytest.mark.parametrize(("collider", "reach"), [(None, 0), (PELLET, 0.25), (BALL, 0.25)])
@pytest.mark.parametrize("speed", [0.7, 500])
@pytest.mark.parametrize("on_mesh", [False, True])
def test_a_projectile_stops_at_a_thin_wall(collider, reach, speed, on_mesh):
    world = mesh_world(wall((10, -5), (10, 5))) if on_mesh else World()
    if not on_mesh:
        world.define_block("pane", boxes=[(0, 0, 0, 0.01, 1, 1)])
        world.set_block((10, 0, 0), "pane")
    entities = Entities(world)
    arrow = entities.create((0, 0.5, 0.5), collider=collider, velocity=(speed, 0, 0), projectile=True)
    (impact,) = run(entities, 20)
    assert (impact.projectile, impact.hit.entity, impact.hit.block) == (arrow, None, None if on_mesh else "pane")
    assert (impact.hit.point.x, *impact.hit.normal) == pytest.approx((10, -1, 0, 0), abs=1e-6)
    assert entities.get(arrow).position == pytest.approx((10 - reach, 0.5, 0.5), abs=1e-6)
    assert entities.get(arrow).landed
    entities.set_velocities(arrow, (-1, 0, 0))
    assert run(entities, 1) == []
    assert entities.get(arrow).position.x == pytest.approx(9 - reach, abs=1e-6)


def test_a_ball_passes_the_edge_that_its_bounding_box_would_hit():
    world = World()
    world.set_block((5, 0, 0), "stone")
    entities = Entities(world)
    offset = 0.25 / math.sqrt(2) + 0.01
    entities.create((0, 1 + offset, 1 + offset), collider=BALL, velocity=(9, 0, 0), projectile=True)
    box = entities.create((0, 1 + offset, 1 + offset), collider=PELLET, velocity=(9, 0, 0), projectile=True)
    assert [impact.projectile for impact in entities.step()] == [box]


def test_a_projectile_hits_the_nearest_of_entity_and_world_and_spares_its_owner():
    world = floor_world()
    world.fill((8, 0, -1), (8, 3, 1), "stone")
    entities = Entities(world)
    archer, mob, _behind_wall = entities.create_many([ORIGIN, (5, 0, 0), (10, 0, 0)], profile=MINECRAFT)
    entities.create((2, 1, 0), collider=BALL, trigger=True)
    entities.create_many([(0, 1.5, 0.1)] * 2, velocity=(20, 0, 0), projectile=True, owner=archer, mask=[1, 2])
    at_mob, at_wall = entities.step()
    assert (at_mob.hit.entity, at_mob.hit.distance) == (mob, pytest.approx(4.7))
    assert (at_wall.hit.cell, at_wall.hit.distance) == ((8, 1, 0), pytest.approx(8))


def test_a_projectile_meets_a_target_that_crosses_it_within_the_tick():
    entities = Entities()
    target = entities.create((2.25, 0, 0), collider=BALL, velocity=(-4, 0, 0))
    entities.create(ORIGIN, velocity=(4, 0, 0), projectile=True)
    (impact,) = entities.step()
    assert (impact.hit.entity, impact.hit.point.x) == (target, pytest.approx(1))


def crowd(count):
    rng, entities = np.random.default_rng(5), Entities(generate_terrain(1, size=32))
    ids = entities.create_many(rng.uniform((-12, 14, -12), (12, 16, 12), (count, 3)), profile=MINECRAFT)
    entities.set_inputs(ids, forward=1, yaw=rng.uniform(0, 360, count), jump=rng.random(count) < 0.5)
    arrows = rng.uniform((-12, 18, -12), (12, 25, 12), (count, 3))
    entities.create_many(arrows, velocity=rng.normal(0, 0.3, (count, 3)), gravity=0.05, projectile=True)
    return entities


@pytest.mark.slow
def test_threads_do_not_change_the_result():
    one, three = crowd(1000), crowd(1000)
    impacts = run(one, 30)
    assert {impact.hit.entity is None for impact in impacts} == {True, False}
    assert run(three, 30, threads=3) == impacts
    assert one.get_positions(one.ids).tobytes() == three.get_positions(three.ids).tobytes()


@pytest.mark.slow
def test_threads_do_not_change_the_pushes_in_a_large_crowd():
    def stepped(threads, asks_for_pairs):
        rng, entities = np.random.default_rng(1), Entities(floor_world())
        ids = entities.create_many(rng.uniform((-99, 0, -99), (99, 0, 99), (50_000, 3)), profile=MINECRAFT)
        entities.configure(ids[::1000], profile=MINECRAFT.replace(width=4))
        entities.configure(ids[1::7], profile=None, collider=BALL, velocity=(0.1, 0, 0))
        entities.set_inputs(ids[2::7], sneak=True)
        entities.destroy(ids[3::7])
        for _ in range(3):
            if asks_for_pairs:  # those of all entities, which the step then uses
                entities.collisions()
            entities.step(threads=threads)
        return entities.get_positions(entities.ids).tobytes()

    assert stepped(1, True) == stepped(1, False) == stepped(3, False)


@pytest.mark.parametrize("seed", range(4))
def test_sleepers_that_are_not_copied_lose_nothing(seed):
    """The twin is restored before each step, so it has no sleepers and no draft to reuse."""
    rng = np.random.default_rng(seed)
    games = [Entities(floor_world()) for _ in range(2)]
    for entities in games:
        entities.create((8, 0, 8), profile=MINECRAFT)
        entities.world.add_box(vc.AABB((1.5, 0, 0), (4, 0.04, 1)))
        items = entities.create_many([(x, 0.3, 0.5) for x in range(4)], collider=PELLET, dynamic=True, gravity=0.3)
        crate = entities.create((-3, 0.3, 0), collider=PELLET, dynamic=True, solid=True, gravity=0.3)
    changes = [
        lambda entities, item: entities.set_positions(item, (item, 0.25, 2)),
        lambda entities, item: entities.set_velocities(item, (0, 0, 0.01)),
        lambda entities, _: entities.world.move_solid(entities.world.solids[0], (0.01, 0, 0)),
        lambda entities, _: entities.set_velocities(crate, (0, 0, 0.01)),
        lambda entities, item: entities.configure(item, frozen=not entities.get(item).frozen),
        lambda entities, item: entities.world.set_block((item - 2, 0, 0), "stone"),
        lambda entities, item: entities.world.set_block((item - 2, 0, 0), "air"),
    ]
    for _ in range(70):
        choice, item = rng.integers(4 * len(changes)), int(rng.choice(items))
        games[1].restore(games[1].snapshot())
        for entities in games:
            if choice < len(changes):
                changes[choice](entities, item)
            entities.step()
        assert [games[0].get(entity) for entity in games[0]] == [games[1].get(entity) for entity in games[1]]


@pytest.mark.parametrize("change", [{}, {"layer": 2}, {"mask": 2}, {"collider": BALL}])
@pytest.mark.parametrize("odd", [0, 50, 99])
def test_one_entity_that_differs_from_a_crowd_of_like_ones(change, odd):
    entities = Entities()
    ids = entities.create_many(np.arange(100)[:, None] * (0.45, 0.45, 0.45), collider=PELLET, mask=1)
    entities.configure(ids[odd], **change)
    chain = [[entity, entity + 1] for entity in range(1, 100)]
    assert entities.collisions().tolist() == [pair for pair in chain if not change or ids[odd] not in pair]


def test_a_view_sees_every_change_to_its_row():
    entities = Entities(floor_world())
    walker = entities.create((0, 5, 0), profile=MINECRAFT)
    view, saved = entities.character(walker), entities.snapshot()
    for change in (
        lambda: entities.set_velocities(walker, (0.5, 0, 0)),
        entities.step,
        lambda: entities.set_positions(walker, (1, 2, 3)),
        entities.character(walker).tick,
        lambda: entities.restore(saved),
    ):
        before = view.position, view.velocity
        change()
        assert (
            before != (view.position, view.velocity) == (entities.get(walker).position, entities.get(walker).velocity)
        )


def test_restoring_a_snapshot_replays_exactly():
    entities = crowd(6)
    run(entities, 5)
    snapshot = entities.snapshot()

    def play():
        entities.destroy(2)
        return entities.create(ORIGIN), run(entities, 25), [entities.get(e) for e in entities]

    first = play()
    for _ in range(2):
        entities.restore(snapshot)
        assert play() == first


@pytest.mark.parametrize("collider", [None, BALL])
def test_bouncing_projectiles_stay_inside_a_closed_mesh(collider):
    entities = Entities(mesh_world(vc.OBB.from_euler(ORIGIN, (3, 3, 3), (0, 0, 0)).to_triangles()))
    velocities = np.round(np.random.default_rng(0).normal(0, 0.6, (6, 3)), 1)  # round numbers end right on a wall
    ids = entities.create_many([ORIGIN] * 6, collider=collider, velocity=velocities, projectile=True)
    bounces = 0
    for _ in range(40):
        for impact in entities.step():
            row, normal = impact.projectile - ids[0], np.array(impact.hit.normal)
            velocities[row] -= 2 * normal * (velocities[row] @ normal)
            entities.set_velocities(impact.projectile, velocities[row])
            bounces += 1
    assert np.abs(entities.get_positions(ids)).max() <= 3
    assert 10 < bounces < 100


def test_a_walker_driven_through_its_view_moves_once():
    world = floor_world()
    entities, plain = Entities(world), Character(world, ORIGIN)
    player = entities.create(ORIGIN, profile=MINECRAFT)
    for frame in range(60):
        entities.character(player).advance(1 / 60, Input(forward=1))
        plain.advance(1 / 60, Input(forward=1))
        if frame % 3 == 0:
            entities.step()
            entities.restore(entities.snapshot())
    assert entities.character(player).state == plain.state
    entities.set_inputs({player: "any iterable will do"}.keys(), forward=1, jump=0.0)
    entities.step()
    plain.tick(Input(forward=1))
    assert entities.character(player).state == plain.state


def test_results_stay_within_the_limits_of_arguments():
    entities = Entities(World())
    rocket = entities.create((2**25 - 1, 0, 0), velocity=(50_000, 0, 0), gravity=90_000)
    run(entities, 3)
    entities.set_velocities(rocket, entities.get_velocities(rocket))
    assert entities.get_positions(rocket)[0] == 2**25
    assert World().move(MINECRAFT.body, (2**25 - 1, 0, 0), (5, 0, 0)).position.x == 2**25
