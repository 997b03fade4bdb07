"""Snapshots of worlds, states as bytes, and games that replay exactly."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import voxelcollide as vc
from tests.support.scenes import floor_world, height_field
from voxelcollide.world import MINECRAFT, Character, CharacterState, Entities, Input, World, load_game, save_game

CUBE = vc.AABB((-0.5, 0, -0.5), (0.5, 1, 0.5))
KINDS = [
    {"profile": MINECRAFT},
    {"profile": MINECRAFT.replace(width=0.9, speed=0.05)},
    {"collider": vc.Sphere((0, 0, 0), 0.2), "dynamic": True, "gravity": 0.04, "bounce": 0.4, "buoyancy": 2},
    {"collider": CUBE, "dynamic": True, "solid": True, "pushable": True, "gravity": 0.08},
    {"collider": CUBE, "solid": True},
    {"projectile": True, "gravity": 0.05},
]
BLOCKS = ["air", "air", "stone", "water", "ice", "oak_slab", "oak_fence"]


def act(world, entities, action, seed, threads=1):
    rng = np.random.default_rng(seed)
    place, some = rng.uniform((0, 0, 0), (5, 3, 5)), entities.ids[rng.random(len(entities)) < 0.3]
    own = [solid for solid in world.solids if solid.entity is None]
    if action == "block":
        world.fill(place // 1 - (0, 1, 0), place // 1 + (1, -1, 1), str(rng.choice(BLOCKS)))
    elif action == "create":
        kind = KINDS[rng.integers(len(KINDS))]
        ids = entities.create_many(rng.uniform(0, 5, (3, 3)), velocity=rng.normal(0, 0.1, (3, 3)), **kind)
        if "profile" in kind:
            entities.set_inputs(ids, forward=1, yaw=rng.uniform(0, 360, 3), jump=rng.random(3) < 0.3)
    elif action == "add":
        world.add_box(CUBE, place, material=str(rng.choice(["ice", "ladder", "stone"])))
    elif action == "remove" and own:
        world.remove_solid(own[rng.integers(len(own))])
    elif action == "move":
        for solid in own:
            turn = vc.rotation_matrix((0, 1, 0), 5) @ solid.rotation
            world.place_solid(solid, position=solid.position + rng.normal(0, 0.1, 3), rotation=turn)
    elif action == "destroy":
        entities.destroy(some)
    elif action == "freeze":
        entities.configure(some, frozen=rng.random() < 0.5)
    elif action == "step":
        return [
            (hit.projectile, hit.hit.point)
            for _ in range(rng.choice([1, 20]))
            for hit in entities.step(threads=threads)
        ]
    return None


def new_game(crowd=0):
    world = floor_world(reach=12)
    world.add_mesh(height_field(np.random.default_rng(0).uniform(0, 0.5, (4, 4))))
    entities = Entities(world)
    for kind in KINDS[0], KINDS[2]:
        entities.create_many(np.random.default_rng(0).uniform((-9, 0, -9), (9, 3, 9), (crowd, 3)), **kind)
    for seed in range(8):
        act(world, entities, "create", seed)
    return world, entities


def played(world, entities, actions, threads=1):
    seen = [act(world, entities, *action, threads) for action in [*actions, ("step", 1), ("step", 2)]]
    ids, names = world.get_blocks((0, -1, 0), (7, 3, 7))
    solids = [(solid.id, solid.entity, solid.position, solid.rotation.tolist()) for solid in world.solids]
    every = [entities.get(entity) for entity in entities]
    states = [entities.character(entity.id).state for entity in every if entity.profile]
    return seen, ids.tobytes(), names, solids, every, states, entities.poll_events().began.tolist()


NAMES = ["block", "create", "add", "remove", "move", "move", "destroy", "freeze", "step", "step", "step"]
ACTIONS = st.lists(st.tuples(st.sampled_from(NAMES), st.integers(0, 1000)), max_size=10)


@pytest.mark.slow
@settings(max_examples=40)
@given(ACTIONS, ACTIONS, ACTIONS, st.booleans())
def test_a_game_goes_on_alike_after_a_rollback_a_copy_or_a_save(tmp_path_factory, before, detour, after, world_first):
    world, entities = new_game()
    for action in before:
        act(world, entities, *action)
    twin = pickle.loads(pickle.dumps((world, entities)))
    path = tmp_path_factory.mktemp("game") / "game.vcw"
    save_game(path, world, entities=entities)
    loaded = load_game(path)
    saved = [(world, world.snapshot()), (entities, entities.snapshot())]
    expected = played(world, entities, after)
    played(world, entities, detour)
    for owner, state in saved[:: 1 if world_first else -1]:
        owner.restore(state)
    assert played(world, entities, after) == expected
    assert played(*twin, after) == expected
    assert played(loaded.world, loaded.entities, after) == expected


@pytest.mark.slow
@settings(max_examples=5)
@given(ACTIONS)
def test_a_game_does_not_depend_on_threads(actions):
    assert played(*new_game(crowd=520), actions, threads=2) == played(*new_game(crowd=520), actions)


def test_restore_brings_back_blocks_solids_and_spawn_and_tells_a_renderer():
    world = floor_world(reach=20)
    world.set_block((0, 0, 0), "dirt")
    lift, gone = world.add_box(CUBE), world.add_box(CUBE, (5, 0, 0))
    counts, first = world.block_counts(), world.snapshot()
    world.set_block((1, 0, 0), "glass")
    world.fill((-20, -1, -20), (-17, -1, -17), "air")
    world.set_block((99, 0, 0), "stone")
    world.place_solid(lift, position=(0, 3, 0), rotation=vc.rotation_matrix((1, 0, 0), 30))
    world.remove_solid(gone)
    added, world.spawn = world.add_box(CUBE, (9, 0, 0)), (1, 2, 3)
    chunks, revision, second = world.chunks(), world.revision, world.snapshot()
    for _ in range(2):  # a snapshot outlasts both its use and later edits
        world.restore(first)
        assert (world.block_counts(), world.solids, world.spawn, lift.bounds) == (counts, (lift, gone), None, CUBE)
        assert world.raycast((5, 5, 0), (0, -1, 0), 9).solid is gone
        assert {key for key, _ in world.chunks().items() ^ chunks.items()} == {(0, 0, 0), (-2, -1, -2), (6, 0, 0)}
        world.set_block((2, 0, 0), "sand")
    assert world.revision > revision
    with pytest.raises(ValueError, match="not in this world"):
        world.move_solid(added, (1, 0, 0))
    assert world.add_box(CUBE).id == added.id
    world.restore(second)
    assert (world.solids, world.get_block((1, 0, 0)), lift.position) == ((lift, added), "glass", (0, 3, 0))


def test_restoring_only_the_world_leaves_solid_entities_solid():
    world = floor_world()
    saved, entities = world.snapshot(), Entities(world)
    crate = entities.create((0, 0, 0), **KINDS[3])
    world.restore(saved)
    post = world.add_box(CUBE, (5, 0, 0))
    entities.step()
    assert [(solid.id, solid.entity) for solid in world.solids] == [(post.id, None), (post.id + 1, crate)]


@pytest.mark.parametrize("state", [World().snapshot(), Entities().snapshot(), None])
def test_a_snapshot_of_something_else_is_refused(state):
    world = floor_world()
    with pytest.raises((TypeError, ValueError), match="state"):
        world.restore(state)
    assert world.get_block((0, -1, 0)) == "stone"


def test_equal_characters_in_equal_worlds_have_equal_states():
    players = []
    for order in 1, -1:
        world = World()
        for z, block in list(enumerate(["stone", "dirt", "ice", "sand"]))[::order]:
            world.fill((-2, -1, 2 * z), (2, -1, 2 * z + 1), block)
        post = world.add_box(CUBE, (3, 0, order))
        world.place_solid(post, position=(3, 0, 1))
        players.append(Character(world, (0, 0, 0.5)))
    for _ in range(30):
        for player in players:
            player.tick(Input(forward=1))
        assert players[0].state == players[1].state
        assert players[0].state.to_bytes() == players[1].state.to_bytes()


def rider():
    world = World()
    lift = world.add_box(CUBE)
    player = Character(world, (0, 1, 0), profile=MINECRAFT.at_rate(30))
    player.advance(0.21, Input(sneak=True, yaw=20))
    player.advance(0.001, Input(jump=True))
    world.move_solid(lift, (0.5, 0, 0))
    return player


def test_a_state_goes_through_bytes():
    sender, receiver = rider(), rider()
    receiver.teleport((9, 9, 9))
    receiver.state = CharacterState.from_bytes(sender.state.to_bytes())
    for _ in range(3):
        assert receiver.state == sender.state
        sender.advance(0.05)
        receiver.advance(0.05)
    assert receiver.position.x == 0.5 + 3 * 0.5 / 6, "it rode for a frame of six ticks, and kept that speed for three"
    assert receiver.position.y > 1.1, "the tap of the jump key came along"


def test_damaged_bytes_are_refused():
    data = rider().state.to_bytes()
    flipped = [data[:at] + bytes([data[at] ^ 64]) + data[at + 1 :] for at in range(len(data))]
    for damaged in b"", data[:-1], data + b"\0", *flipped:
        with pytest.raises(ValueError, match="damaged"):
            CharacterState.from_bytes(damaged)
    with pytest.raises(TypeError, match="data"):
        CharacterState.from_bytes(data.hex())
