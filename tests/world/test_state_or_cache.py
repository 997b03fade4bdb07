"""A result depends on what is near: never on a flag of the scene, on what lies far away, or on what once was there."""

import functools

import numpy as np
import pytest

from tests.support.scenes import BODY, floor_world, height_field, strip
from tests.support.ships import deck
from voxelcollide import AABB, rotation_matrix
from voxelcollide.kernels.scene.records import Scene
from voxelcollide.world import MINECRAFT, Entities, Navigator, World, load_game, save_game
from voxelcollide.world._navigation.navigator import cache_of
from voxelcollide.world._world import storage_of

pytestmark = pytest.mark.slow

REACH = 9
FLAGS = [name for name in Scene.__annotations__ if name.startswith("has_")]
RAMP = np.add(strip((0, 0), (1, 1), (1, 0), half_width=0.5), (0, 0, 0.5))
TRIANGLE = [[(0, 0, 0), (1, 0, 0), (0, 0, 1)]]
CRATE = AABB((-0.4, 0, -0.4), (0.4, 0.8, 0.4))
# Each of these sets a flag.
SPECIAL = ["oak_fence", "honey_block", "slime_block", "lava", "bubble_column", "far_ramp", "far_belt", "far_arm"]
CLUTTER = {
    "cubes": ["stone"],
    "shapes": ["stone", "oak_slab", "oak_stairs[facing=east]", "glass_pane[north=true]", "ladder", "vine", "water"],
    "ramps": ["stone", "ramp", "ramp"],
    "boxes": ["stone", "ladder[facing=west]"],
    "meshes": ["stone", "oak_slab"],
}


def scene(kind):
    rng, world = np.random.default_rng(len(kind)), floor_world(reach=REACH)
    if kind == "ramps":
        world.define_block("ramp", triangles=RAMP)
    world.fill((-REACH, 0, 3), (-4, 1, REACH), "stone")
    world.fill((2, -1, -REACH), (3, -1, -2), "air")
    for cell in rng.integers((-REACH, 0, -REACH), (REACH, 3, REACH), (110, 3)):
        world.set_block(cell, rng.choice(CLUTTER[kind]))
    for corner in rng.uniform((-REACH, -1, -REACH), (REACH, 2, REACH), (8 * (kind == "boxes"), 3)):
        world.add_box(AABB(corner, corner + rng.uniform(0.3, 2, 3)))
    if kind == "meshes":
        world.add_mesh(height_field(rng.uniform(-0.2, 1.2, (6, 6))), (2, 0, 2))
    return world


def add_distant_things(world):
    """Returns what takes them away again."""
    world.define_block("far_ramp", triangles=RAMP)
    world.define_block("far_belt", surface_velocity=(0.1, 0, 0))
    world.define_block("far_arm", boxes=[(-1, 0, 0, 1, 1, 1)])
    for x, name in enumerate(SPECIAL):
        world.set_block((9000 + x, 0, 0), name)
    solids = [
        world.add_mesh(TRIANGLE, (9000, 0, 9)),
        world.add_box(CRATE, (-9000, 0, 0), rotation=rotation_matrix((1, 1, 0), 20), material="ladder"),
        world.add_blocks(deck(1, "magma_block"), (0, 0, 9000)),
    ]
    world.move_solid(solids[1], (0, 1, 0))
    others = Entities(world)
    crate = others.create((0, 0, 9000), collider=CRATE, dynamic=True, solid=True)
    others.step()
    assert all(getattr(storage_of(world).scene(), flag) for flag in FLAGS)

    def remove():
        world.fill((9000, 0, 0), (9000 + len(SPECIAL), 0, 0), "air")
        others.destroy(crate)
        for solid in solids:
            world.remove_solid(solid)

    return remove


def force_flags(world):
    storage_of(world).scene().assign(**dict.fromkeys(FLAGS, True))


def come_and_go(world):
    add_distant_things(world)()
    for x, z in (0, 0), (-1, 0), (0, -1), (-1, -1):  # a chunk remembers that it had an overhang, and how high it was
        for name in "glass", "oak_fence", "far_arm", "air":
            world.set_block((x, 14, z), name)


def places(rng, count):
    """Half of them rest on a block, or touch one."""
    feet = rng.uniform((-REACH, 0, -REACH), (REACH, 3, REACH), (count, 3))
    feet[::2, 1] = feet[::2, 1].round()
    feet[::4, 0] = feet[::4, 0].round() + BODY.width / 2
    return feet


def moves(world):
    rng, count = np.random.default_rng(1), 6000
    wishes = rng.normal(0, 1, (count, 3)) * 10 ** rng.uniform(-2, 0.8, (count, 1))
    wishes = np.where(rng.random((count, 3)) < 0.2, rng.choice([0, 1e-17, -3e-8, 3e-8], (count, 3)), wishes)
    feet = places(rng, count)
    for guards in False, True:
        yield from vars(world.move_many(BODY, feet, wishes, edge_guard=guards)).values()
    for hits in world.raycast_many(feet, rng.normal(0, 1, (count, 3)), 20), world.sweep_many(feet, feet + 0.5, wishes):
        yield from (hits.distance, hits.point, hits.normal, hits.cell)


def ticks(world):
    rng, entities, count = np.random.default_rng(2), Entities(world), 1000
    ids = entities.create_many(places(rng, count), profile=MINECRAFT, mask=rng.integers(2, size=count))
    for tick in range(60):
        if tick % 5 == 0:
            yaw = np.where(rng.random(count) < 0.5, 90.0 * rng.integers(4, size=count), rng.uniform(0, 360, count))
            jump, sprint, sneak = rng.random((3, count)) < 0.3
            entities.set_inputs(ids, forward=1, yaw=yaw, jump=jump, sprint=sprint, sneak=sneak)
        entities.step()
        yield from (entities.get_positions(ids), entities.get_velocities(ids), entities.get_status(ids).on_ground)


def steps(world):
    """The crates start in a heap, where the order in which they are stepped matters."""
    rng, entities = np.random.default_rng(3), Entities(world)
    throws = rng.normal(0, 0.3, (30, 3))
    heap = rng.uniform((-2, 4, -2), (2, 7, 2), (25, 3))
    ids = np.concatenate(
        [
            entities.create_many(heap, collider=CRATE, dynamic=True, solid=True, pushable=True, velocity=throws[:25]),
            entities.create_many(places(rng, 30), collider=CRATE, dynamic=True, gravity=0.04, velocity=throws),
            entities.create_many(places(rng, 30), projectile=True, gravity=0.05, velocity=throws * 4),
            walkers := entities.create_many(places(rng, 30), profile=MINECRAFT),
        ]
    )
    entities.set_inputs(walkers, forward=1, yaw=rng.uniform(0, 360, 30))
    for _ in range(40):
        entities.step()
        yield from (entities.get_positions(ids), entities.get_velocities(ids))


def ways(world):
    rng = np.random.default_rng(4)
    for profile, max_gap in (MINECRAFT, 0), (MINECRAFT.replace(width=1.2, height=0.9, crouch_scale=1), 1):
        navigator = Navigator(world, profile, max_gap=max_gap)
        for start, goal in zip(places(rng, 20), places(rng, 20), strict=True):
            path = navigator.find_path(start, goal, partial=True)
            yield [] if path is None else path.points
        field = navigator.flow_field(places(rng, 3))
        assert len(field.points) > 50
        yield from (field.points, field.distances(field.points))


def bits(results):
    return [np.asarray(result).tobytes() for result in results]


@functools.cache
def undisturbed(kind, work):
    return bits(work(scene(kind)))


@pytest.mark.parametrize("disturb", [force_flags, add_distant_things, come_and_go])
@pytest.mark.parametrize("work", [moves, ticks, steps, ways])
@pytest.mark.parametrize("kind", CLUTTER)
def test_the_same_bits(kind, work, disturb):
    world = scene(kind)
    disturb(world)
    pairs = zip(bits(work(world)), undisturbed(kind, work), strict=True)
    assert [index for index, (got, expected) in enumerate(pairs) if got != expected] == []


def test_a_path_is_the_same_after_a_rollback_and_in_a_loaded_game(tmp_path):
    world = floor_world(reach=8)
    world.set_block((-2, 1, 1), "stone")
    navigator, ends = Navigator(world), ((0.5, 0, 6.5), (-5.5, 0, -5.5))
    snapshot, first = world.snapshot(), navigator.find_path(*ends).points.tolist()
    world.add_mesh(TRIANGLE, (500, 0, 0))
    world.restore(snapshot)
    save_game(tmp_path / "game.vcw", world)
    for each in navigator, Navigator(world), Navigator(load_game(tmp_path / "game.vcw").world):
        assert each.find_path(*ends).points.tolist() == first


@pytest.mark.parametrize("seed", range(4))
def test_a_kept_graph_agrees_with_a_new_one_as_triangles_come_and_go_nearby(seed):
    rng, world = np.random.default_rng(seed), scene("cubes")
    world.define_block("ramp", triangles=RAMP)
    world.define_block("arm", boxes=[(-1, 0, 0.4, 2, 2, 0.6)])
    world.fill((-REACH, 0, 0), (-2, 2, REACH), "stone")
    profile = MINECRAFT.replace(width=0.3 if seed == 0 else 0.6)
    kept, goals, solids = Navigator(world, profile, max_gap=seed % 2), [(5, 0, -5), (-6, 3, 6)], []
    for turn in range(12):
        cell = rng.integers((-4, 0, -3), (5, 3, REACH))
        if turn % 4 == 3:
            world.remove_solid(solids.pop(0))
        elif turn % 2 == 0:
            solids.append(world.add_mesh(strip((-1, 3), (1.5, 0), half_width=1), cell * (turn % 4 > 0, 0, 1)))
        else:
            world.set_block(cell, rng.choice(["ramp", "arm"]))
        fields = [each.flow_field(goals) for each in (kept, Navigator(world, profile, max_gap=seed % 2))]
        old, new = (bits([field.points, field.distances(field.points)]) for field in fields)
        assert old == new, turn


def test_a_distant_triangle_adds_nothing_to_the_graph():
    def size(world):
        navigator = Navigator(world)
        navigator.flow_field((0, 0, 0), max_distance=10)
        cache = cache_of(navigator)
        return cache.graph.node_count, cache.graph.link_count

    world = World()
    world.fill((-30, -1, -30), (30, -1, 30), "stone")
    before = size(world)
    world.add_mesh(TRIANGLE, (9000, 0, 0))
    assert size(world) == before
