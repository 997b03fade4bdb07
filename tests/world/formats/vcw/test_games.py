"""Saved games: they resume bit for bit, and keep opening."""

import dataclasses
import math
import random
import sys
import threading

import numpy as np
import pytest

from tests.support.compiled.kernel_mode import INTERPRETED
from tests.support.files import file_builders as build
from tests.support.files import saved_world
from tests.support.files.game_files import VERSION_2, VERSION_3, VERSION_5, GameFile, everything
from tests.support.scenes import DATA
from voxelcollide import AABB, Sphere, rotation_matrix
from voxelcollide.world import MINECRAFT, Effects, Entities, Input, World, load, load_game, save_game

CRATE = AABB((-0.5, 0, -0.5), (0.5, 1, 0.5))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.vcw"


def reloaded(path, world, entities):
    save_game(path, world, entities=entities)
    game = load_game(path)
    return game.world, game.entities


def floor():
    world = World()
    world.fill((-16, -1, -16), (15, -1, 15), "stone")
    return world


# The version 2 file


def test_the_version_2_file_opens_whole(path):
    """Nothing here depends on what a step of this release does."""
    game = load_game(VERSION_2)
    entities = game.entities
    assert game.data == saved_world.VERSION_2_DATA
    assert entities.world is game.world
    assert list(entities) == [*range(1, 11), *range(12, 33)]
    assert [entities.get(id).collider for id in range(1, 11)] == saved_world.VERSION_2_SHAPES
    assert (entities.rate, entities.get(18).profile) == (60, MINECRAFT.at_rate(60)), "its player was at 60"
    assert dataclasses.astuple(entities.get(31).profile) == pytest.approx(
        dataclasses.astuple(saved_world.VERSION_2_PROFILE)
    )
    assert entities.get(18).input == Input(left=-0.25, yaw=30, sneak=True)
    item = entities.get(13)
    assert (item.gravity, item.drag, item.bounce, item.friction, item.buoyancy) == (0.04, 0.98, 0.5, 0.3, 2)
    assert (entities.get(12).layer, entities.get(12).mask, item.world_mask, entities.get(15).owner) == (6, 5, 3, 12)
    assert entities.get_status([21, 22]).in_water.tolist() == [True, False]
    assert (entities.character(18).pose, entities.character(18).ground_solid.id) == ("crouching", 6)
    assert [solid.entity for solid in game.world.solids] == [None] * 5 + [1, 3, 5, 7, 9, 14, 20]

    save_game(path, game.world, entities=entities, data=game.data)
    old, new = GameFile(VERSION_2.read_bytes()), GameFile(path.read_bytes())
    assert [len(fields) for fields in old.tables.values()] == [62, 5, 1]
    old.tables["entities"]["velocity"][old.tables["entities"]["profile"][:, 0] == 0] /= 3  # walkers that were at 20
    assert new.tables["entities"]["velocity"] == pytest.approx(old.tables["entities"]["velocity"], rel=1e-15)
    assert_keeps_entities(old, new, but={"velocity"})
    assert is_within(
        [{**solid, "material": None} for solid in old.index["solids"]],
        [{**solid, "material": None} for solid in new.index["solids"]],
    )
    assert entities.create((0, 0, 0)) == 34
    entities.step()


def assert_keeps_entities(old, new, but=()):
    """Profiles have other units since version 5, and pasts other numbers."""
    for table in old.tables.keys() - {"poses"}:
        for name in old.tables[table].keys() - {"watch.past", *but}:
            assert new.tables[table][name].tobytes() == old.tables[table][name].tobytes(), name
    for key in old.index["entities"].keys() - {"profiles", "pasts"}:
        assert is_within(old.index["entities"][key], new.index["entities"][key]), key
    assert watched_poses(new) == watched_poses(old)


def watched_poses(file):
    sizes = [past["poses"] for past in file.index["entities"]["pasts"]]
    poses = np.hstack([file.tables["poses"][name] for name in ("solid", "position", "axes", "bounds")])
    pasts = np.split(poses, np.cumsum(sizes))
    numbers = file.tables["entities"].get("watch.past", np.zeros_like(file.tables["entities"]["id"]))
    return [pasts[number].tolist() for number in numbers[:, 0]]


def profiles_of(file):
    """With the fields that were left out."""
    return [dataclasses.asdict(MINECRAFT) | profile for profile in file.index["entities"]["profiles"]]


def is_within(old, new):
    """Whether they are equal, but for keys that were added since."""
    if isinstance(old, dict):
        return all(is_within(value, new[key]) for key, value in old.items())
    return len(old) == len(new) and all(map(is_within, old, new)) if isinstance(old, list) else old == new


def test_load_gives_the_world_of_the_version_2_file_alone():
    world, original = load(VERSION_2), saved_world.version_2_world()
    original.place_solid(original.solids[3], position=(20.1, 0.05, 10), rotation=world.solids[3].rotation)
    assert np.allclose(world.solids[3].rotation, rotation_matrix((0, 1, 0), 30))
    assert build.snapshot(world) == build.snapshot(original)
    for solid, same in zip(world.solids, original.solids, strict=True):
        assert (solid.material, solid.layer) == (same.material, same.layer)
        assert (solid.rotation == same.rotation).all()
    assert (world.block_type("belt").surface_velocity, world.block_type("belt").layer) == ((0.1, 0, -0.05), 2)


def test_walkers_of_the_version_2_file_have_no_effects_and_keep_flying():
    entities = load_game(VERSION_2).entities
    assert (entities.get(32).effects, entities.character(32).flying) == (Effects(), True)


def test_built_in_blocks_of_an_older_file_gain_the_behaviours_that_it_could_not_hold(path):
    names = ["bubble_column[drag=false]", "water[level=8]", "powder_snow", "soul_sand", "glass"]
    world = World()
    world.set_blocks((0, 0, 0), [[range(len(names))]], names)
    world.define_block(world.block_type("soul_soil"))
    world.add_box(AABB((0, 0, 0), (1, 1, 1)), material="soul_sand")
    world.save(path)
    file = GameFile(path.read_bytes())
    file.header = VERSION_2.read_bytes()[:12]
    known = GameFile(VERSION_2.read_bytes()).index["blocks"][0].keys()
    for block in [*file.index["blocks"], file.index["solids"][0]["material"]]:
        whole = world.block_type(block["name"])
        saved = {key: block[key] if key in block else getattr(whole, key) for key in known if key != "built_in"}
        for key in block.keys() - {"built_in"}:
            del block[key]
        block.update(saved)
    path.write_bytes(file.to_bytes())
    loaded = load(path)
    assert [loaded.block_type(name) for name in names] == [world.block_type(name) for name in names]
    assert (loaded.solids[0].material.soul, loaded.block_type("soul_soil").soul) == (True, False)


# The version 3 file


def test_the_version_3_file_opens_whole(path):
    """Nothing here depends on what a step of this release does."""
    game = load_game(VERSION_3)
    entities = game.entities
    assert build.snapshot(game.world) == build.snapshot(saved_world.version_3_game()[0])
    assert (entities.get(1).effects, entities.get(1).input) == (saved_world.VERSION_3_EFFECTS, Input(use_item=True))
    assert entities.get(3).input == Input(jump=True, pitch=12.5)
    status = entities.get_status([2, 3, 4])
    assert np.array_equal([status.swimming, status.gliding, status.in_powder_snow], np.eye(3))

    save_game(path, game.world, entities=entities)
    old, new = GameFile(VERSION_3.read_bytes()), GameFile(path.read_bytes())
    assert len(old.tables["entities"].keys() - GameFile(VERSION_2.read_bytes()).tables["entities"].keys()) == 26
    assert_keeps_entities(old, new)
    assert is_within(old.index["entities"]["profiles"], profiles_of(new))


def test_swimmers_and_gliders_go_on_bit_for_bit(path):
    world, original = saved_world.version_3_game()
    loaded = reloaded(path, world, original)[1]
    for _ in range(10):
        original.step()
        loaded.step()
    assert everything(loaded) == everything(original)


# The version 5 file


def test_the_version_5_file_opens_whole(path):
    """Nothing here depends on what a step of this release does."""
    game = load_game(VERSION_5)
    entities = game.entities
    assert (entities.rate, entities.get(14).gravity, entities.get(5).gravity) == (40, 0.01, 0.01)
    assert entities.get_status(entities.ids).arrived.tolist() == [id == 6 for id in entities]
    save_game(path, game.world, entities=entities)
    old, new = GameFile(VERSION_5.read_bytes()), GameFile(path.read_bytes())
    assert_keeps_entities(old, new)
    assert {*old.index.pop("behaviours")} <= {*new.index["behaviours"]}
    new.index["entities"]["profiles"] = profiles_of(new)
    assert is_within(old.index, new.index)
    assert entities.poll_events().began.tolist()[:3] == [[1, 7], [1, 9], [1, 11]]
    entities.rate = 20
    assert (entities.get(14).gravity, entities.get(5).gravity) == (0.04, 0.01), "only the first was a default"


def test_things_of_an_older_game_at_60_ticks_a_second_keep_their_speeds():
    """data/version-4-at-60.vcw holds a game, and as its data where its release had everything a second later."""
    game = load_game(DATA / "version-4-at-60.vcw")
    for _ in range(60):
        game.entities.step()
    assert game.entities.rate == 60
    errors = np.abs(game.entities.get_positions(game.entities.ids) - game.data).max(axis=1)
    assert np.delete(errors, 2).max() < 1e-9
    assert errors[2] < 1e-3, "an item that slides to rest now stops at the same speed per second at any rate"


# Any file


@pytest.mark.parametrize("kind", ["version 1", "World.save", "save_game"])
def test_a_plain_world_is_a_game_with_no_entities_and_no_data(path, kind):
    world = saved_world.version_1_world()
    world.save(path) if kind == "World.save" else save_game(path, world)
    game = load_game(DATA / "version-1.vcw" if kind == "version 1" else path)
    assert build.snapshot(game.world) == build.snapshot(world)
    assert (len(game.entities), game.entities.world, game.data) == (0, game.world, None)
    with pytest.raises(dataclasses.FrozenInstanceError):
        game.data = 1


# Resuming


def play(world, entities, seed):
    """One tick of a game, with some of all that a game can do. Returns what it was told."""
    chance = random.Random(seed)
    place = chance.uniform(17, 56), chance.uniform(0, 3), chance.uniform(1, 13)
    victim = chance.choice(list(entities))
    walkers = [id for id in entities if entities.get(id).profile]
    walker = chance.choice(walkers)
    keys = {"forward": chance.choice([0, 1]), "yaw": chance.uniform(0, 360), "jump": chance.random() < 0.5}
    view = entities.character(walker)
    chance.choice(
        [
            lambda: entities.create(place, collider=CRATE, dynamic=True, solid=True, pushable=True, gravity=0.04),
            lambda: entities.create(place, collider=Sphere((0, 0, 0), 0.2), dynamic=True, gravity=0.04, bounce=0.6),
            lambda: entities.create(place, projectile=True, velocity=(0.3, -0.5, 0), gravity=0.05),
            lambda: entities.create(place, profile=MINECRAFT),
            lambda: entities.destroy(victim),
            lambda: entities.configure(victim, frozen=chance.random() < 0.3),
            lambda: entities.set_inputs(walker, **keys),
            lambda: view.advance(chance.uniform(0, 0.1), Input(**keys)),
            lambda: setattr(view, "state", view.state),
            lambda: world.set_block((int(place[0]), -1, int(place[2])), chance.choice(["air", "ice", "belt"])),
        ]
    )()
    impacts = [(each.projectile, each.hit.point, each.velocity) for each in entities.step()]
    events = entities.poll_events()
    world.place_solid(world.solids[3], position=(20, seed % 7 / 50, 10), rotation=rotation_matrix((0, 1, 0), seed))
    return impacts, events.began.tolist(), events.ended.tolist(), everything(entities)


@pytest.mark.slow
@pytest.mark.parametrize("start", [0, 1000, 2000])
def test_saving_and_loading_changes_nothing_that_follows(path, start):
    original = saved_world.version_2_game()
    original[1].configure(original[1].ids, frozen=False)
    twin = original
    for tick in range(start, start + 60):
        if tick % 4 == 0:
            twin = reloaded(path, *twin)
            assert everything(twin[1]) == everything(original[1])
        assert play(*twin, tick) == play(*original, tick)


def test_a_save_between_a_move_and_a_step_still_carries_riders(path):
    world = World()
    lift = world.add_box(AABB((-3, -1, -3), (3, 0, 3)))
    entities = Entities(world)
    riders = [
        entities.create((-1, 0, 0), profile=MINECRAFT),
        entities.create((1, 0, 0), collider=CRATE, dynamic=True, gravity=0.04),
    ]
    for _ in range(3):
        entities.step()
    world.move_solid(lift, (0.5, 0.25, 0))
    loaded = reloaded(path, world, entities)[1]
    loaded.step()
    assert np.allclose(loaded.get_positions(riders), [(-0.5, 0.25, 0), (1.5, 0.25, 0)])


def test_solids_that_are_gone_leave_no_trace_in_what_follows(path):
    """A world remembers for good which features it has used, and a loaded one knows only those that it still has."""
    world = floor()
    world.fill((3, 0, -16), (3, 0, 15), "oak_slab")
    gone = world.add_mesh(build.FLOOR, (0, 5, 0), material="ice")
    world.move_solid(gone, (0.1, 0, 0))
    world.remove_solid(gone)
    entities = Entities(world)
    entities.destroy(entities.create((0, 0, 0), collider=CRATE, solid=True))
    walkers = entities.create_many([(0.1, 0.3, z) for z in (0.2, 0.3, 4.7)], profile=MINECRAFT)
    entities.set_inputs(walkers, forward=1, yaw=[-80, -100, 13], jump=[False, True, False])
    entities.create((1.3, 2, 0.7), collider=CRATE, dynamic=True, gravity=0.04, velocity=(0.3, 0, 0.1), bounce=0.4)
    loaded = reloaded(path, world, entities)[1]
    for _ in range(3 if INTERPRETED else 40):
        entities.step()
        loaded.step()
        assert everything(loaded) == everything(entities)


def test_a_save_after_the_world_alone_was_rolled_back(path):
    world = floor()
    earlier = world.snapshot()
    entities = Entities(world)
    entities.create((0, 2, 0), collider=CRATE, dynamic=True, solid=True, gravity=0.04)
    world.restore(earlier)
    world.add_box(CRATE)  # which takes the id of the entity's solid
    loaded = reloaded(path, world, entities)[1]
    entities.step()
    loaded.step()
    assert everything(loaded) == everything(entities)


def test_saving_what_was_loaded_gives_the_same_bytes(path):
    game = reloaded(path, *saved_world.version_2_game())
    first = path.read_bytes()
    reloaded(path, *game)
    assert path.read_bytes() == first


def test_ids_go_on_when_no_entity_is_left(path):
    entities = Entities(World())
    entities.destroy(entities.create_many(np.zeros((5, 3))))
    assert reloaded(path, entities.world, entities)[1].create((0, 0, 0)) == 6


def test_the_sign_of_zero_is_kept(path):
    entities = Entities(World())
    entities.create((0, 0, 0), velocity=(-0.0, 0, 0))
    assert math.copysign(1, reloaded(path, entities.world, entities)[1].get(1).velocity.x) == -1


@pytest.mark.slow
def test_a_large_crowd_takes_no_more_calls_than_a_small_one(path):
    def calls(count):
        entities = Entities(World())
        entities.create_many(np.random.default_rng(0).uniform(-99, 99, (count, 3)), profile=MINECRAFT)
        events = []
        sys.setprofile(lambda *_: events.append(None))
        try:
            loaded = reloaded(path, entities.world, entities)[1]
        finally:
            sys.setprofile(None)
        assert len(loaded) == count
        return len(events)

    calls(1)  # which imports
    assert calls(20_000) < calls(10) + 1000


@pytest.mark.slow
def test_a_save_falls_between_two_steps_of_another_thread(path):
    world = World()
    entities = Entities(world)
    entities.create((0, 0, 0), collider=CRATE, solid=True, velocity=(1, 0, 0))
    entities.create((0, 9, 0), velocity=(1, 0, 0))
    stop = threading.Event()

    def run():
        while not stop.is_set():
            entities.step()

    thread = threading.Thread(target=run)
    thread.start()
    try:
        for _ in range(5):
            loaded_world, loaded = reloaded(path, world, entities)
            assert loaded_world.solids[0].position.x == loaded.get(1).position.x == loaded.get(2).position.x
    finally:
        stop.set()
        thread.join()
