"""Saved games: they resume bit for bit, keep opening, and refuse bad input."""

import dataclasses
import enum
import inspect
import math
import os
import random
import subprocess
import sys
import threading

import numpy as np
import pytest

import voxelcollide
from tests.support import file_builders as build
from tests.support import saved_world
from tests.support.game_files import GameFile, everything
from tests.support.kernel_mode import INTERPRETED
from tests.support.scenes import DATA
from voxelcollide import AABB, ConvexShape, Sphere, rotation_matrix
from voxelcollide.kernels.entities import crowd
from voxelcollide.kernels.runtime import dtype_of
from voxelcollide.kernels.scene.records import SolidPose
from voxelcollide.world import MINECRAFT, Entities, FormatError, Input, Profile, World, load, load_game, save_game
from voxelcollide.world._character.clock import Clock
from voxelcollide.world._entities.table import ROW_TYPES
from voxelcollide.world._formats.vcw import game_layout
from voxelcollide.world._formats.vcw.fields import part_of

FIXTURE = DATA / "version-2.vcw"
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
    game = load_game(FIXTURE)
    entities = game.entities
    assert game.data == saved_world.VERSION_2_DATA
    assert entities.world is game.world
    assert list(entities) == [*range(1, 11), *range(12, 33)]
    assert [entities.get(id).collider for id in range(1, 11)] == saved_world.VERSION_2_SHAPES
    assert (entities.get(18).profile, entities.get(31).profile) == (MINECRAFT, saved_world.VERSION_2_PROFILE)
    assert entities.get(18).input == Input(left=-0.25, yaw=30, sneak=True)
    item = entities.get(13)
    assert (item.gravity, item.drag, item.bounce, item.friction, item.buoyancy) == (0.04, 0.98, 0.5, 0.3, 2)
    assert (entities.get(12).layer, entities.get(12).mask, item.world_mask, entities.get(15).owner) == (6, 5, 3, 12)
    assert entities.get_status([21, 22]).in_water.tolist() == [True, False]
    assert (entities.character(18).pose, entities.character(18).ground_solid.id) == ("crouching", 6)
    assert [solid.entity for solid in game.world.solids] == [None] * 5 + [1, 3, 5, 7, 9, 14, 20]

    save_game(path, game.world, entities=entities, data=game.data)
    old, new = GameFile(FIXTURE.read_bytes()), GameFile(path.read_bytes())
    assert [len(fields) for fields in old.tables.values()] == [62, 5, 1]
    for table, fields in old.tables.items():
        for name, values in fields.items():
            assert new.tables[table][name].tobytes() == values.tobytes(), name
    assert is_within([old.index["entities"], old.index["solids"]], [new.index["entities"], new.index["solids"]])
    assert entities.create((0, 0, 0)) == 34
    entities.step()


def is_within(old, new):
    """Whether they are equal, but for keys that were added since."""
    if isinstance(old, dict):
        return all(is_within(value, new[key]) for key, value in old.items())
    return len(old) == len(new) and all(map(is_within, old, new)) if isinstance(old, list) else old == new


def test_load_gives_the_world_of_the_version_2_file_alone():
    world, original = load(FIXTURE), saved_world.version_2_world()
    original.place_solid(original.solids[3], position=(20.1, 0.05, 10), rotation=world.solids[3].rotation)
    assert np.allclose(world.solids[3].rotation, rotation_matrix((0, 1, 0), 30))
    assert build.snapshot(world) == build.snapshot(original)
    for solid, same in zip(world.solids, original.solids, strict=True):
        assert (solid.material, solid.layer) == (same.material, same.layer)
        assert (solid.rotation == same.rotation).all()
    assert (world.block_type("belt").surface_velocity, world.block_type("belt").layer) == ((0.1, 0, -0.05), 2)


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


# The table of names


def unsaved(arrays, fields):
    """The parts of these arrays that no field has as its place."""

    def leaves(name, array):
        if array.dtype.names is None:
            yield name, array
        for part in array.dtype.names or ():
            yield from leaves(f"{name}.{part}", array[part])

    for field in fields.values():
        part_of(arrays, field)[...] = 1
    return [name for column, array in arrays.items() for name, leaf in leaves(column, array) if not leaf.all()]


def test_every_column_and_each_of_its_fields_is_saved_or_a_cache():
    """If this fails, give what you added a name in game_layout.py and in docs/vcw.md."""
    arrays = {name: np.zeros(1, dtype_of(row)) for name, row in ROW_TYPES.items()}
    assert unsaved(arrays, game_layout.ENTITY_FIELDS) == list(game_layout.CACHE_COLUMNS)
    assert unsaved({"poses": np.zeros(1, dtype_of(SolidPose))}, game_layout.POSE_FIELDS) == []
    places = [(field.place, field.bit) for field in game_layout.ENTITY_FIELDS.values()]
    assert len(set(places)) == len(places)


def test_every_flag_is_saved_implied_or_a_cache():
    known = game_layout.IMPLIED_FLAGS | game_layout.CACHE_FLAGS
    known |= sum(field.bit for field in game_layout.ENTITY_FIELDS.values())
    flags = {name: bit for name, bit in vars(crowd).items() if name.isupper() and type(bit) is int and bit > 0}
    assert [name for name, bit in flags.items() if bit & ~known] == []


def test_every_field_of_a_profile_an_input_a_clock_and_a_shape_is_saved():
    assert {*game_layout.PROFILE_FIELDS.values()} == {field.name for field in dataclasses.fields(Profile)}
    assert {*game_layout.INPUT_FIELDS.values()} == {field.name for field in dataclasses.fields(Input)}
    assert {*game_layout.CLOCK_FIELDS.values()} == {*Clock._fields}
    shapes = [kind for kind in vars(voxelcollide).values() if inspect.isclass(kind) and issubclass(kind, ConvexShape)]
    arguments = {kind: tuple(inspect.signature(kind).parameters) for kind in shapes if kind is not ConvexShape}
    assert dict(game_layout.SHAPES.values()) == arguments


def test_every_saved_name_is_documented():
    page = (DATA.parent.parent / "docs" / "vcw.md").read_text(encoding="utf-8")
    names = [*game_layout.ENTITY_FIELDS, *game_layout.POSE_FIELDS, *game_layout.PROFILE_FIELDS, *game_layout.SHAPES]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_a_missing_name_has_its_default_and_an_unknown_one_is_ignored(path):
    file = GameFile(FIXTURE.read_bytes())
    saved = file.tables["entities"]
    file.tables["entities"] = {"mood": saved["position"], "id": saved["id"], "position": saved["position"]}
    file.tables["entities"]["profile"] = saved["profile"]
    file.tables["weather"] = {"rain": np.ones((2, 1))}
    file.index["entities"].update(profiles=[{"mood": 1}] * 2, clocks=[])
    path.write_bytes(file.to_bytes())
    loaded = load_game(path).entities
    fresh = Entities(World())
    for id, profile in (13, None), (31, MINECRAFT):
        same = fresh.get(fresh.create(loaded.get(id).position, profile=profile))
        assert loaded.get(id) == dataclasses.replace(same, id=id)


# Bad input


class Mood(enum.IntEnum):
    CALM = 1


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize("data", [0, False, "", [], {}, -0.0, 1e308, "\ud800 é", Mood.CALM, nested(100)], ids=type)
def test_data_comes_back_equal(path, data):
    save_game(path, World(), data=data)
    assert load_game(path).data == data


def test_tuples_come_back_as_lists(path):
    shared = (1, 2)
    save_game(path, World(), data={"a": shared, "b": [shared]})
    assert load_game(path).data == {"a": [1, 2], "b": [[1, 2]]}


class Ball(Sphere):
    pass


class Hero(Profile):
    pass


def with_one(world, **components):
    entities = Entities(world)
    entities.create((0, 0, 0), **components)
    return entities


CYCLE = {"bag": []}
CYCLE["bag"].append(CYCLE)
BAD_ARGUMENTS = [
    (ValueError, r"data\['a'\]\[1\] is nan", lambda world: {"data": {"a": [0, math.nan]}}),
    (ValueError, "data is -inf", lambda world: {"data": -math.inf}),
    (TypeError, r"data\[0\] has the key 1", lambda world: {"data": [{1: 2}]}),
    (TypeError, "data is of type set", lambda world: {"data": {1}}),
    (TypeError, "data is of type bytes", lambda world: {"data": b""}),
    (TypeError, r"data\[0\] is of type int64", lambda world: {"data": [np.int64(1)]}),
    (ValueError, "contains itself", lambda world: {"data": CYCLE}),
    (ValueError, "more than 100 deep", lambda world: {"data": nested(101)}),
    (ValueError, "surrogates", lambda world: {"data": {chr(0xD83D) + chr(0xDE00): 1}}),
    (ValueError, "digits", lambda world: {"data": 10**5000}),
    (ValueError, "must belong to the world", lambda world: {"entities": Entities(World())}),
    (ValueError, "must belong to the world", lambda world: {"entities": Entities()}),
    (TypeError, "entities must be of type Entities", lambda world: {"entities": []}),
    (TypeError, "collider of type Ball", lambda world: {"entities": with_one(world, collider=Ball((0, 0, 0), 1))}),
    (TypeError, "profile of type Hero", lambda world: {"entities": with_one(world, profile=Hero())}),
]


@pytest.mark.parametrize(("error", "message", "options"), BAD_ARGUMENTS)
def test_bad_input_raises_and_leaves_the_old_file(path, error, message, options):
    path.write_bytes(b"old")
    world = World()
    with pytest.raises(error, match=message):
        save_game(path, world, **options(world))
    assert [(file, file.read_bytes()) for file in path.parent.iterdir()] == [(path, b"old")]


def test_bad_paths_and_worlds_are_named(path):
    with pytest.raises(TypeError, match="world must be of type World"):
        save_game(path, Entities())
    with pytest.raises(ValueError, match=r"only the \.vcw format"):
        save_game(path.with_suffix(".schem"), World())
    with pytest.raises(TypeError, match="path"):
        load_game(3)
    with pytest.raises(FileNotFoundError):
        load_game(path)
    path.write_bytes(build.binary_stl(build.FLOOR))
    with pytest.raises(FormatError, match=r"game\.vcw: it is no \.vcw file"):
        load_game(path)


def test_a_game_too_large_to_load_is_not_saved(path, monkeypatch):
    monkeypatch.setattr(game_layout, "MAX_ENTITIES", 0)
    world = World()
    with pytest.raises(ValueError, match="too many entities"):
        save_game(path, world, entities=with_one(world))
    with pytest.raises(FormatError, match="too many entities"):
        load_game(FIXTURE)
    assert not path.exists()


def test_a_full_disk_leaves_the_old_file(path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    world = World()
    with pytest.raises(OSError, match="No space"):
        save_game(path, world, entities=with_one(world))
    assert [(file, file.read_bytes()) for file in path.parent.iterdir()] == [(path, b"old")]


@pytest.mark.slow
def test_the_reader_and_the_writer_are_imported_on_first_use():
    code = "import sys, voxelcollide.world; print(*sys.modules)"
    assert ".vcw" not in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
