"""Trigger events, against finely sampled paths."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import voxelcollide as vc
from tests.support.scenes import CRATE, CUBE, ITEM, floor_world, run_steps
from voxelcollide.world import (
    MINECRAFT,
    Entities,
    Input,
    World,
    load_game,
    save_game,
)

ORIGIN = (0, 0, 0)
SAMPLES = np.linspace(0, 1, 4001)[:, None]
# Rounded boxes: half extents and a radius. The last is a point.
SHAPES = [((0.5, 0.5, 0.5), 0), ((2, 0.05, 2), 0), (ORIGIN, 0.3), (ORIGIN, 1.5), (ORIGIN, 0)]
CHECKPOINT = vc.AABB((-3, 0, 0), (3, 9, 0.05))
vectors = st.tuples(*[st.floats(-3, 3)] * 3)
things = st.tuples(vectors, vectors, st.sampled_from([0, 0.3, 2, 6]), st.sampled_from(SHAPES), st.booleans())


def collider_of(half, radius):
    return vc.Sphere(ORIGIN, radius) if radius else vc.AABB(np.negative(half), half) if any(half) else None


def clearance(offsets, a, b):
    gaps = np.abs(offsets) - a[0] - b[0]
    return np.linalg.norm(np.maximum(gaps, 0), axis=1) + np.minimum(gaps.max(axis=1), 0) - a[1] - b[1]


def events(entities):
    found = entities.poll_events()
    return found.began.tolist(), found.ended.tolist()


@settings(max_examples=150)
@given(st.lists(things, min_size=2, max_size=5), st.sampled_from([0, 3e6]))
def test_events_are_those_of_the_sampled_paths(listed, shift):
    """Each thing passes its place in the middle of the second step. A pair that only grazes is left open."""
    entities, model = Entities(), {}
    for place, heading, speed, shape, is_trigger in listed:
        velocity, collider = np.multiply(heading, speed), collider_of(*shape)
        start, is_trigger = place - 1.5 * velocity, is_trigger and collider is not None
        model[entities.create(start + shift, collider=collider, velocity=velocity, trigger=is_trigger)] = (
            start,
            velocity,
            shape,
            is_trigger,
        )
    entities.poll_events()
    for tick in range(3):
        entities.step()
        began, ended = events(entities)
        for a, b in itertools.combinations(model, 2):
            (start, velocity, shape, is_trigger), (other_start, other_velocity, other_shape, other_is_trigger) = (
                model[a],
                model[b],
            )
            gaps = clearance(start - other_start + (tick + SAMPLES) * (velocity - other_velocity), shape, other_shape)
            if np.abs([gaps[0], gaps[-1], gaps.min()]).min() > 0.01:
                counts = is_trigger or other_is_trigger or SHAPES[-1] not in (shape, other_shape)
                was_in, is_in = counts and gaps[0] < 0, counts and gaps[-1] < 0
                has_met = gaps.min() < 0 if is_trigger or other_is_trigger else was_in or is_in
                assert ([a, b] in began, [a, b] in ended) == (has_met and not was_in, has_met and not is_in)
        assert events(entities) == ([], [])


@pytest.mark.parametrize(
    "shape", [CHECKPOINT, vc.AABB((-3, 0, 0), (3, 9, 0)), vc.Triangle((-5, 0, 0), (5, 0, 0), (0, 9, 0))]
)
@pytest.mark.parametrize("speed", [7, 9000])
@pytest.mark.parametrize(
    "kind", [{"profile": MINECRAFT}, {"collider": ITEM, "dynamic": True}, CRATE, {"projectile": True}, {}]
)
def test_nothing_skips_a_trigger_however_thin(kind, speed, shape):
    entities = Entities(World())
    entities.create(ORIGIN, collider=shape, trigger=True)
    entities.create((0, 2, -3), velocity=(0, 0, speed), **kind)
    entities.step()
    assert events(entities) == ([[1, 2]], [[1, 2]])


def test_a_ball_crosses_what_lies_along_its_bounce_and_not_what_lies_on_the_chord():
    entities = Entities(floor_world())
    plate, _ = entities.create_many([(4, 0, 0), (4, 4, 0)], collider=CUBE, trigger=True)
    entities.create((4, -1, 0), collider=CUBE, trigger=True)  # flush with the floor
    ball = entities.create((0, 4.2, 0), collider=ITEM, dynamic=True, bounce=1, velocity=(8, -8.4, 0))
    entities.step()
    assert entities.get(ball).position.y > 4
    assert events(entities) == ([[plate, ball]], [[plate, ball]])


def test_an_arrow_crosses_nothing_behind_the_wall_that_stops_it():
    world = World()
    world.set_block((0, 2, 5), "stone")
    entities = Entities(world)
    before, _ = entities.create_many([(0, 0, 4), (0, 0, 7)], collider=CHECKPOINT, trigger=True)
    arrow = entities.create((0.5, 2.5, 0), projectile=True, velocity=(0, 0, 9))
    entities.step()
    assert events(entities)[0] == [[before, arrow]]


@pytest.mark.parametrize("frames", [1, 4, 20, 60])
def test_a_jump_takes_the_coin_at_its_top_at_any_frame_rate_and_with_one_poll_a_frame(frames):
    entities = Entities(floor_world())
    coin = entities.create((0, 3, 0), collider=ITEM, trigger=True)
    gate = entities.create((9, 0, 0), collider=CHECKPOINT, trigger=True)
    hero = entities.create(ORIGIN, profile=MINECRAFT, velocity=(0, 0.42, 0))
    arrow = entities.create((9, 1, -7), projectile=True, velocity=(0, 0, 3))
    log = events(entities)[0]
    for _ in range(frames):
        for _ in range(entities.character(hero).advance(1 / frames)):
            entities.step()
        log += events(entities)[0]
    assert sorted(log) == [[coin, hero], [gate, arrow]]


def test_what_is_put_somewhere_crosses_nothing_but_keeps_the_crossing_before():
    entities = Entities(floor_world())
    gate = entities.create(ORIGIN, collider=CHECKPOINT, trigger=True)
    ids = entities.create_many([(x, 0, -3) for x in (-2, 0, 2)], profile=MINECRAFT)
    entities.step()
    entities.teleport(ids[0], (-2, 0, 3))
    entities.set_positions(ids[1], (0, 0, 3))
    entities.character(ids[2]).tick()
    entities.character(ids[2]).position = (2, 0, 3)
    entities.step()
    assert events(entities) == ([], [])
    entities.set_velocities(ids[:2], (0, 0, -6))
    entities.step()
    entities.teleport(ids[0], (20, 0, 20))
    entities.destroy(ids[1])
    entities.create((0, 0, 1), collider=CHECKPOINT, trigger=True)  # too late
    assert events(entities) == ([[gate, ids[0]]], [[gate, ids[0]]])


@pytest.mark.parametrize("order", ["tsp", "tps", "stp", "tpsp", "tp"])
@pytest.mark.parametrize("shape", [CHECKPOINT, vc.AABB((-3, 0, 0), (3, 9, 2))])
@pytest.mark.parametrize("speed", [0, 3])
def test_a_driven_walker_enters_and_leaves_once_in_any_order_of_tick_step_and_poll(order, shape, speed):
    entities, log = Entities(floor_world()), []
    entities.create(ORIGIN, collider=shape, trigger=True)
    player = entities.character(entities.create((0, 0, -1), profile=MINECRAFT, velocity=(0, 0, speed)))
    player.advance(0)
    calls = {"t": lambda: player.tick(Input(forward=1)), "s": entities.step, "p": lambda: log.append(events(entities))}
    for letter in order * 30:
        calls[letter]()
    assert [sum(len(each[part]) for each in log) for part in (0, 1)] == [1, 1]


@pytest.mark.parametrize("put", ["teleport", "set_positions", "view"])
def test_a_driven_walker_that_is_put_back_before_the_step_keeps_what_its_tick_crossed(put):
    entities = Entities(floor_world())
    entities.create(ORIGIN, collider=CHECKPOINT, trigger=True)
    player = entities.character(entities.create((0, 0, -1), profile=MINECRAFT, velocity=(0, 0, 3)))
    player.tick()
    player.teleport((9, 0, 9)) if put == "view" else getattr(entities, put)(2, (9, 0, 9))
    entities.step()
    assert events(entities) == ([[1, 2]], [[1, 2]])


@pytest.mark.parametrize("has_polled", [True, False])
@pytest.mark.parametrize(
    ("before", "change", "crosses"),
    [
        ({"mask": 0}, {"mask": 1}, False),
        ({"trigger": False}, {"trigger": True}, False),
        ({"collider": ITEM}, {"collider": CHECKPOINT}, False),
        ({}, {"mask": 0}, True),
        ({}, {"collider": ITEM}, True),
    ],
)
def test_a_step_is_judged_by_the_components_of_its_time(before, change, crosses, has_polled):
    entities = Entities()
    gate = entities.create(ORIGIN, **{"collider": CHECKPOINT, "trigger": True} | before)
    entities.create((0, 2, -1), velocity=(0, 0, 3))
    entities.create((99, 0, 0), collider=CUBE, trigger=True)
    if has_polled:
        entities.poll_events()
    entities.step()
    entities.configure(gate, **change)
    assert events(entities)[0] == [[1, 2]] * (crosses and has_polled)


@pytest.mark.parametrize("is_solid", [False, True])
def test_an_arrow_goes_with_a_teleported_target_and_crosses_nothing(is_solid):
    entities = Entities(World())
    target = entities.create((0, 0, -9), collider=CUBE, solid=is_solid)
    arrow = entities.create((0, 2, -9), projectile=True, velocity=(0, -2, 0))
    entities.create(ORIGIN, collider=CHECKPOINT, trigger=True)
    entities.step()
    entities.teleport(target, (0, 0, 9))
    entities.step()
    assert (events(entities), entities.get_positions(arrow, share=0.5)) == (
        ([], []),
        pytest.approx((0, 1, 9), abs=1e-6),
    )


def test_a_crossing_outlasts_a_rollback_and_a_save(tmp_path):
    entities = Entities(floor_world())
    entities.create((4, 0, 0), collider=CUBE, trigger=True)
    entities.create((0, 4.2, 0), collider=ITEM, dynamic=True, bounce=1, velocity=(8, -8.4, 0))
    entities.step()
    saved = entities.snapshot()
    save_game(tmp_path / "a.vcw", entities.world, entities=entities)
    first = events(entities)
    entities.restore(saved)
    assert first == events(entities) == events(load_game(tmp_path / "a.vcw").entities) == ([[1, 2]], [[1, 2]])


def test_a_walker_that_becomes_an_item_between_its_ticks_and_a_step_is_saved(tmp_path):
    entities = Entities(floor_world())
    entities.create((9, 0, 9), collider=CUBE, trigger=True)
    hero = entities.create((0, 1, 0), profile=MINECRAFT)
    entities.character(hero).advance(0.15)
    entities.configure(hero, profile=None, collider=ITEM, dynamic=True, velocity=(0, -2, 0))
    entities.step()
    save_game(tmp_path / "a.vcw", entities.world, entities=entities)
    assert load_game(tmp_path / "a.vcw").entities.get(hero) == entities.get(hero)


@pytest.mark.slow
def test_a_pile_of_triggers_steps():
    entities = Entities(floor_world(reach=2))
    ids = entities.create_many(np.ones((6000, 3)), profile=MINECRAFT, trigger=True)
    run_steps(entities, 0.5)
    assert (entities.get_positions(ids) == (1, 0, 1)).all()
