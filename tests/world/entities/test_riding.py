"""What entities remember of the solids, against plain characters; teleports; and whose the solids are."""

import copy
import gc
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import voxelcollide as vc
from tests.support.files.game_files import everything
from tests.support.scenes import CRATE, CUBE, ITEM, floor_world, run_steps
from voxelcollide.world import (
    MINECRAFT,
    Character,
    Effects,
    Entities,
    World,
    load_game,
    save_game,
)

ORIGIN = (0, 0, 0)
DECK = vc.AABB((-2, -0.5, -2), (2, 0, 2))
VERBS = [
    "create",
    "create",
    "move",
    "move",
    "turn",
    "jump",
    "add",
    "remove",
    "teleport",
    "copy",
    "put",
    "state",
    "step",
    "step",
    "save",
]


@pytest.mark.slow
@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(VERBS), st.integers(0, 999)), max_size=25))
def test_walkers_ride_as_characters_do_whenever_they_came(tmp_path_factory, actions):
    """The characters walk in a world of their own, to which the same is done."""
    worlds, players = [World(), World()], {}
    for world in worlds:
        world.add_box(DECK)
    entities = Entities(worlds[0])
    for verb, seed in [*actions, ("step", 0)]:
        rng = np.random.default_rng(seed)
        number, shift = seed % len(worlds[0].solids), rng.normal(0, 0.4, 3)
        place = worlds[0].solids[number].position + shift * (1, 0, 1)
        id, other = rng.choice(list(players) or [0], 2).tolist()
        for world in worlds:
            solid = world.solids[number]
            if verb == "move":
                world.move_solid(solid, shift)
            elif verb == "turn":
                world.place_solid(solid, rotation=vc.rotation_matrix((0, 1, 0), seed))
            elif verb == "jump":
                world.place_solid(solid, position=9 * shift, teleport=True)
            elif verb == "add":
                world.add_box(DECK, 9 * shift)
            elif verb == "remove" and number > 0:
                world.remove_solid(solid)
        if verb == "create":
            players[entities.create(place, profile=MINECRAFT, mask=0)] = Character(worlds[1], place)
        elif verb == "teleport" and id:
            entities.teleport(id, place, velocities=shift), players[id].teleport(place, velocity=shift)
        elif verb == "put" and id:
            entities.set_positions(id, place)
            players[id].position = place
        elif verb in ("copy", "state") and id:
            players[id].state = state = players[other].state
            entities.copy_states(other, id) if verb == "copy" else setattr(entities.character(id), "state", state)
        elif verb == "save":
            path = tmp_path_factory.mktemp("game") / "game.vcw"
            save_game(path, worlds[0], entities=entities)
            entities = load_game(path).entities
            worlds[0] = entities.world
        elif verb == "step":
            entities.step()
            for player in players.values():
                player.tick()
            assert {id: entities.character(id).state for id in entities} == {
                id: each.state for id, each in players.items()
            }


@pytest.mark.parametrize("frames", [7, 13, 20, 45])
@pytest.mark.parametrize("velocity", [(0, 0.4, 0), (0.3, -0.5, 0.1)])
def test_a_driven_walker_is_carried_in_the_same_step_as_the_others(frames, velocity):
    entities = Entities(World())
    lift = entities.create(ORIGIN, collider=DECK, solid=True, velocity=velocity)
    hero, mob = entities.create_many([ORIGIN] * 2, profile=MINECRAFT, mask=1, trigger=True)
    player = entities.character(hero)
    for frame in range(frames):
        for _ in range(player.advance(1 / frames)):
            entities.step()
            assert player.position == pytest.approx(entities.get(lift).position, abs=1e-9)
            assert player.position == pytest.approx(entities.get(mob).position, abs=1e-9)
            assert not player.embedded
        if frame > 3:
            assert player.ground_velocity == pytest.approx(velocity)
        if frames >= 20:
            drawn = entities.get_positions(lift, share=player.tick_share)
            assert player.smooth_position == pytest.approx(drawn) == player.eye - (0, player.eye_height, 0)


@pytest.mark.parametrize("turns_before_the_step", [True, False])
def test_a_driven_walker_is_told_of_each_turn_once(turns_before_the_step):
    world = World()
    table, entities = world.add_box(DECK), Entities(world)
    player, turned, ticks = entities.character(entities.create((1, 0, 0), profile=MINECRAFT)), 0, 0
    for seconds in [0.02, 0.16, 0.01, 0.05] * 4 + [0]:
        due = player.advance(seconds or 0.05)
        turned += player.ground_turn
        for _ in range(due * (seconds > 0)):
            ticks += 1
            calls = [
                lambda ticks=ticks: world.place_solid(table, rotation=vc.rotation_matrix((0, 1, 0), 3 * ticks)),
                entities.step,
            ]
            for call in calls[:: 1 if turns_before_the_step else -1]:
                call()
    assert turned == pytest.approx(-3 * ticks)


def test_pushes_do_not_pile_up_on_a_driven_walker_that_is_left_alone():
    entities = Entities(floor_world())
    hero, _ = entities.create_many([ORIGIN, (0.2, 0, 0)], profile=MINECRAFT, frozen=[False, True])
    entities.character(hero).tick()
    run_steps(entities, 3)
    assert entities.get(hero).velocity.x == pytest.approx(-0.05 * 0.2**0.5)


def test_a_crush_in_a_step_is_reported_at_once_and_by_the_next_tick():
    entities = Entities(floor_world())
    entities.create((0, 3, 0), collider=DECK, solid=True, velocity=(0, -5, 0))
    player = entities.character(entities.create(ORIGIN, profile=MINECRAFT))
    reports = []
    for call in player.tick, entities.step, player.tick, player.tick:
        call()
        reports.append(player.crushed)
    assert reports == [False, True, True, False]


@pytest.mark.parametrize(
    ("kind", "call", "sweeps"),
    [
        ("lift", "set_positions", True),
        ("lift", "teleport", False),
        ("crate", "set_positions", False),
        ("crate", "teleport", False),
        ("solid", "move", True),
        ("solid", "teleport", False),
    ],
)
def test_only_what_travels_sweeps_a_bystander_and_carries_a_rider(kind, call, sweeps, tmp_path):
    world = floor_world()
    entities = Entities(world)
    thing = (
        world.add_box(CUBE)
        if kind == "solid"
        else entities.create(ORIGIN, collider=CUBE, solid=True, dynamic=kind == "crate")
    )
    ids = [entities.create((3, 0, 0.3), profile=MINECRAFT), entities.create((0, 1, 0), collider=ITEM, dynamic=True)]
    player = Character(world, (3, 0, -0.4))
    run_steps(entities, 0.2)
    if kind == "solid":
        world.place_solid(thing, position=(6, 0, 0), teleport=call == "teleport")
    else:
        getattr(entities, call)(thing, (6, 0, 0))
    save_game(tmp_path / "a.vcw", world, entities=entities)
    player.tick()
    for each in entities, load_game(tmp_path / "a.vcw").entities:
        run_steps(each, 1)
        assert each.get_positions(ids)[:, :2] == pytest.approx(
            np.array([(6.8, 0), (6, 1)] if sweeps else [(3, 0), (0, 0)])
        )
    assert player.position.x == pytest.approx(6.8 if sweeps else 3)


def test_a_raft_that_is_teleported_with_its_crew_goes_on_carrying_them():
    entities = Entities(World())
    ids = [entities.create(ORIGIN, **kind) for kind in ({"collider": DECK, "solid": True}, {"profile": MINECRAFT})]
    run_steps(entities, 0.2)
    entities.teleport(ids, (3, 0, 0), velocities=[(0.5, 0, 0), ORIGIN])
    run_steps(entities, 0.2)
    assert entities.get_positions(ids).tolist() == [[5, 0, 0]] * 2


@pytest.mark.parametrize(
    "kind", [{"collider": ITEM, "dynamic": True, "bounce": 0.5}, {"projectile": True, "gravity": 0.1}, {}]
)
@pytest.mark.parametrize("ticks", [3, 30])
def test_a_copy_of_any_kind_goes_on_as_its_source(kind, ticks):
    entities = Entities(floor_world())
    source, *targets = entities.create_many([(0, 3, 0), (9, 9, 9), (5, 0, 5)], velocity=(0.1, 0, 0), **kind)
    run_steps(entities, ticks / 20)
    entities.copy_states(source, targets)
    for _ in range(9):
        rows = [*vars(entities.get_status(entities.ids)).values(), entities.get_positions(entities.ids)]
        assert all((values == values[0]).all() for values in rows)
        assert len(entities.step()) in (0, 3)


def test_states_swap_and_unlike_kinds_are_refused():
    entities = Entities(floor_world())
    a, b = entities.create_many([ORIGIN, (5, 0, 0)], profile=MINECRAFT, effects=[Effects(speed=1), Effects()])
    coin = entities.create((9, 9, 9))
    for sources, targets, cause in (
        ([a, a], [b, coin], "a kinematic entity, cannot take"),
        ([a, b], [a], "sources must be"),
        (a, 99, "targets"),
    ):
        with pytest.raises(ValueError, match=cause):
            entities.copy_states(sources, targets)
    entities.copy_states([a, b], [b, a])
    assert [(entities.get(id).position.x, entities.get(id).effects.speed) for id in (a, b)] == [(5, 0), (0, 1)]


def test_positions_for_drawing_lie_between_the_last_two_steps():
    entities = Entities(floor_world())
    ids = [
        entities.create((0, 3, z), velocity=(0.5, 0, 0), **kind)
        for z, kind in enumerate(
            [{}, {"profile": MINECRAFT}, {"projectile": True}, {"collider": ITEM, "dynamic": True}]
        )
    ]
    ids.append(entities.create((0, 9, 9), collider=DECK, solid=True))
    assert (entities.get_positions(ids, share=0.3) == entities.get_positions(ids)).all()
    for tick in range(40):
        before = entities.get_positions(ids)
        entities.set_positions(ids[-1], (min(tick, 20), 9, 9))
        entities.step()
        for share in 0, 0.4, 1:
            assert entities.get_positions(ids, share=share) == pytest.approx(
                before + (entities.get_positions(ids) - before) * share
            )
    entities.teleport(ids[0], (7, 7, 7))
    for _ in range(2):
        assert entities.get_positions(ids[0], share=0.5).tolist() == [7, 7, 7]
        entities.step()


@pytest.mark.parametrize(
    "kind", [{"profile": MINECRAFT}, {"collider": ITEM, "dynamic": True}, CRATE, {"projectile": True}]
)
def test_what_is_remembered_grows_with_the_moves_and_not_with_entities_times_solids(kind):
    def size(solids):
        world = World()
        lifts = [world.add_box(CUBE, (2 * number, -9, 99)) for number in range(solids)]
        entities = Entities(world)
        for number in range(40):
            world.move_solid(lifts[0], (0, 0.01, 0))
            entities.create((2 * number, 0, 0), frozen=number % 2, **kind)
            if number % 4 == 0:
                entities.step()
        return len(pickle.dumps(entities.snapshot()))

    assert size(101) - size(1) < 100 * 400  # a pose and its share of the tree, once


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_no_result_depends_on_which_crates_sleep(seed):
    """The twin is restored before each step, which wakes everything."""
    rng, games = np.random.default_rng(seed), [Entities(floor_world()) for _ in range(2)]
    places = np.indices((5, 2, 2)).reshape(3, -1).T * (1 + seed % 2, 1, 1)
    for entities in games:
        entities.world.add_box(CUBE, (-2, 0, 0))
        entities.create_many(places, **CRATE)
        entities.create_many(places[::3] + np.array((0, 2, 0)), collider=ITEM, dynamic=True)
        entities.create((3, 0, -3), collider=CUBE, solid=True)
        entities.set_inputs(entities.create((4, 0, 4), profile=MINECRAFT), forward=1, yaw=180)
    changes = [
        lambda entities, id, to: entities.set_positions(id, to),
        lambda entities, id, to: entities.set_velocities(id, (to - 2) / 4),
        lambda entities, id, to: entities.configure(id, frozen=to[0] < 2),
        lambda entities, id, to: entities.configure(id, layer=1 + int(to[0] < 2), mask=1 + 2 * int(to[1] < 2)),
        lambda entities, id, to: entities.world.move_solid(entities.world.solids[0], (to[0] / 4, 0, 0)),
        lambda entities, id, to: entities.world.place_solid(entities.world.solids[0], position=to, teleport=True),
        lambda entities, id, to: entities.world.set_block(to // 1 - (0, 1, 2), "stone" if id % 2 else "air"),
        lambda entities, id, to: [entities.world.set_block((x, 0, int(to[2]) - 2), "water") for x in range(id)],
    ]
    for _ in range(150):
        choice, id, to = rng.integers(8 * len(changes)), int(rng.integers(1, 29)), rng.uniform(0, 4, 3)
        games[1].restore(games[1].snapshot())
        for entities in games:
            if choice < len(changes):
                changes[choice](entities, id, to)
            entities.step()
        assert everything(games[0]) == everything(games[1])


def test_what_falls_asleep_after_a_rollback_wakes_for_a_solid():
    world = World()
    lift, entities = world.add_box(DECK), Entities(world)
    item = entities.create(ORIGIN, collider=ITEM, dynamic=True)
    entities.step()
    entities.restore(entities.snapshot())
    run_steps(entities, 0.2)
    world.move_solid(lift, (1, 0, 0))
    entities.step()
    assert entities.get(item).position == (1, 0, 0)


def test_solids_go_when_their_entities_do():
    world = floor_world()
    entities = Entities(world)
    entities.create(ORIGIN, **CRATE)
    saved, with_crate, twin = entities.snapshot(), world.snapshot(), copy.copy(entities)
    view = entities.character(entities.create((5, 0, 5), profile=MINECRAFT))
    apart = copy.deepcopy(entities)
    assert (copy.deepcopy(world).solids, len(apart.world.solids)) == ((), 1)
    gc.disable()  # no cycle may keep them
    try:
        del entities, twin
        assert world.raycast((0, 5, 0), (0, -1, 0), 9).entity == 1
        del view
        assert world.raycast((0, 5, 0), (0, -1, 0), 9).block == "stone"
    finally:
        gc.enable()
    world.restore(with_crate)
    assert world.solids == ()
    entities = Entities(world)
    entities.restore(saved)
    run_steps(entities, 0.5)
    assert [solid.position for solid in world.solids] == [ORIGIN]
