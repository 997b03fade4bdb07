"""What is in unloaded land waits, and then goes on as if it never had."""

import numpy as np
import pytest

import voxelcollide as vc
from scripts.soak.streaming import FAULTS, soak_scene
from tests.support.scenes import CRATE, CUBE, ITEM, floor_world
from tests.support.streamed import load_all, streamed_floor
from voxelcollide.world import MINECRAFT, Character, Entities, Input, Navigator, load_game, save_game

KINDS = {
    "walker": {"profile": MINECRAFT},
    "item": {"collider": ITEM, "dynamic": True, "bounce": 0.5},
    "crate": CRATE,
    "arrow": {"projectile": True, "gravity": 0.02, "drag": 0.99},
    "ball": {"projectile": True, "collider": vc.Sphere((0, 0, 0), 0.3), "gravity": 0.02},
    "point": {"gravity": 0.001},
    "lift": {"collider": CUBE, "solid": True},
}
FLYERS = ["arrow", "ball", "point", "lift"]


def motion_of(entities, entity):
    return entities.get(entity).position, entities.get(entity).velocity


@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("method", ["tick", "advance", "move"])
def test_a_character_goes_on_to_the_bit_as_if_it_had_not_waited(rate, method):
    world = streamed_floor()
    load_all(world)
    player, twin = (Character(each, (14, 3, 8), profile=MINECRAFT.at_rate(rate)) for each in (world, floor_world()))
    keys = Input(forward=1, yaw=-90, sprint=True, jump=True)
    arguments = {"tick": [keys], "advance": [1 / rate, keys], "move": [(0.2, -0.3, 0)]}[method]
    for _ in range(40):
        before = player.position, player.velocity, player.fall_distance
        world.set_loaded((int(player.position.x // 16), 0), loaded=False)
        getattr(player, method)(*arguments)
        assert (player.position, player.velocity, player.fall_distance) == before
        assert (player.hit_unloaded, player.embedded, player.landed_fall) == (True, False, 0)
        load_all(world)
        for each in player, twin:
            getattr(each, method)(*arguments)
        assert (player.position, player.velocity, player.landed_fall) == (
            twin.position,
            twin.velocity,
            twin.landed_fall,
        )
        assert not player.hit_unloaded


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("others", [0, 200])
def test_an_entity_goes_on_to_the_bit_as_if_it_had_not_waited(kind, others):
    world = streamed_floor((2, 2))
    entities, twins = Entities(world), Entities(floor_world())
    for each in entities, twins:
        entity = each.create((8, 2, 8), velocity=(0.1, 0.2, 0), **KINDS[kind])
        each.create_many(np.full((others, 3), 40), profile=MINECRAFT, mask=0)
    for _ in range(30):
        before = motion_of(entities, entity)
        for _ in range(3):
            entities.step(threads=2)
            assert (motion_of(entities, entity), entities.get_status(entity).hit_unloaded) == (before, True)
        world.set_loaded((0, 0))
        entities.step()
        twins.step()
        assert motion_of(entities, entity) == motion_of(twins, entity)
        assert not entities.get_status(entity).hit_unloaded
        world.set_loaded((0, 0), loaded=False)


@pytest.mark.parametrize("kind", FLYERS)
@pytest.mark.parametrize("speed", [0.9, 2, 37])
def test_what_flies_waits_at_the_edge_and_then_keeps_its_course(kind, speed, tmp_path):
    world, whole = streamed_floor(), floor_world(reach=47)
    entities, twins = Entities(world), Entities(whole)
    for each in entities, twins:
        each.world.fill((40, 0, 0), (40, 30, 15), "stone")
        entity = each.create((8, 9, 8), velocity=(speed, 0.3, 0.01), **KINDS[kind])
    for i in 1, 2:
        while not entities.get_status(entity).hit_unloaded:
            assert entities.step() == []
        before = motion_of(entities, entity)
        assert entities.get_bounds(entity)[1][0] == pytest.approx(16 * i, abs=1e-6)
        for _ in range(5):
            assert (entities.step(), motion_of(entities, entity)) == ([], before)
        save_game(tmp_path / "game.vcw", entities.world, entities=entities)
        entities = load_game(tmp_path / "game.vcw").entities
        entities.world.set_loaded((i, 0))
        entities.world.set_loaded((3, 0), i == 2)
        impacts = entities.step()
    course = [(twins.step(), twins.get_positions(entity))[1] for _ in range(80)]
    assert np.abs(course - entities.get_positions(entity)).max(axis=1).min() < 1e-6
    if "projectile" in KINDS[kind]:
        impacts += [impact for _ in range(80) for impact in entities.step()]
        assert [impact.hit.block for impact in impacts] == ["stone"]
        assert entities.get_positions(entity) == pytest.approx(course[-1], abs=1e-6)


@pytest.mark.parametrize("kind", FLYERS)
def test_a_new_velocity_begins_a_whole_tick(kind):
    entities = Entities(streamed_floor())
    entity = entities.create((8, 9, 8), velocity=(10, 0, 0), **KINDS[kind])
    entities.step()
    edge = entities.get_positions(entity)
    entities.set_velocities(entity, (-1, 0, 0))
    entities.step()
    assert entities.get_positions(entity) - edge == pytest.approx((-1, 0, 0))
    assert not entities.get_status(entity).hit_unloaded


def test_an_arrow_hits_a_walker_before_the_edge_and_none_beyond_it():
    entities = Entities(streamed_floor())
    near, _ = entities.create_many([(15, 0, 4), (17, 0, 8)], profile=MINECRAFT)
    arrows = entities.create_many([(8, 1, 4), (8, 1, 8)], projectile=True, velocity=(20, 0, 0))
    assert [impact.hit.entity for impact in entities.step()] == [near]
    assert entities.get_status(arrows).hit_unloaded.tolist() == [False, True]
    assert entities.raycast((8, 1, 8), (1, 0, 0), 20, with_world=True).hit_unloaded


def test_an_arrow_stays_in_a_wall_whose_land_has_gone_and_come():
    world = streamed_floor((0, 0), (1, 0))
    world.set_block((16, 3, 8), "stone")
    entities = Entities(world)
    arrow = entities.create((8, 3.5, 8.5), projectile=True, velocity=(20, 0, 0), gravity=0.05)
    for block, loaded, is_landed in [("stone", 1, True), ("air", 0, True), ("stone", 1, True), ("air", 1, False)]:
        world.set_block((16, 3, 8), block)
        world.set_loaded((1, 0), loaded)
        entities.step()
        assert entities.get(arrow).landed == is_landed


def test_an_item_does_not_bounce_off_the_edge():
    entities = Entities(streamed_floor())
    item = entities.create((14, 5, 8), collider=ITEM, dynamic=True, bounce=1, velocity=(3, 0, 0))
    entities.step()
    assert (entities.get(item).position.x, entities.get(item).velocity.x) == (15.875, 0)
    assert entities.get_status(item).hit_unloaded


@pytest.mark.parametrize("kind", ["item", "crate", "lift"])
def test_what_is_at_rest_learns_that_land_has_gone_and_come(kind):
    world = streamed_floor()
    entities = Entities(world)
    entity = entities.create((8, 0, 8), **KINDS[kind])
    for loaded in True, False, True:
        world.set_loaded((0, 0), loaded)
        world.fill((0, -1, 0), (15, -1, 15), "stone" if loaded else "air")
        for _ in range(5):
            entities.step()
            assert (entities.get(entity).position, entities.get_status(entity).hit_unloaded) == ((8, 0, 8), not loaded)


def test_nothing_pushes_what_waits():
    entities = Entities(streamed_floor())
    waiting = [
        *entities.create_many([(15.9, 0, 4), (16, 0, 4.1)], profile=MINECRAFT),
        entities.create((16, 0, 8), **CRATE),
    ]
    entities.follow(waiting[0], Navigator(entities.world).flow_field((8, 0, 4)))
    before = entities.get_positions(waiting)
    entities.set_inputs(entities.create_many([(14, 0, 4), (14, 0, 8)], profile=MINECRAFT), forward=1, yaw=-90)
    for _ in range(40):
        entities.step()
    assert np.array_equal(entities.get_positions(waiting), before)
    assert not entities.get_velocities(waiting).any()


@pytest.mark.parametrize(
    ("block", "report"), [("lava", "in_lava"), ("water", "in_water"), ("powder_snow", "in_powder_snow")]
)
def test_what_waits_feels_no_block(block, report):
    world = streamed_floor()
    world.fill((0, 0, 0), (15, 3, 15), block)
    entities = Entities(world)
    walker, item = (entities.create((8, 0, 8), **KINDS[kind]) for kind in ("walker", "item"))
    for loaded in True, False, True:
        world.set_loaded((0, 0), loaded)
        entities.step()
        assert getattr(entities.get_status(walker), report) == bool(entities.character(walker).touched_blocks) == loaded
        assert getattr(entities.get_status(item), report) == (loaded and block != "powder_snow")


def test_water_in_unloaded_land_makes_no_current():
    world = streamed_floor()
    world.fill((0, 0, 0), (15, 0, 15), "water")
    world.fill((0, 0, 16), (15, 0, 16), "water[level=5]")
    player = Character(world, (8, 0, 15.5))
    for loaded in False, True:
        world.set_loaded((0, 1), loaded)
        for _ in range(20):
            player.tick()
        assert (player.position.z > 15.5) == loaded


def test_a_walker_goes_on_shoving_a_crate_as_if_neither_had_waited():
    world = streamed_floor()
    entities, twins = Entities(world), Entities(floor_world())
    for each in entities, twins:
        each.set_inputs(each.create((8, 0, 2), profile=MINECRAFT), forward=1)
        each.create((8, 0, 3.5), **CRATE)
    for _ in range(40):
        for loaded in False, True:
            world.set_loaded((0, 0), loaded)
            entities.step()
        twins.step()
        assert np.array_equal(entities.get_positions([1, 2]), twins.get_positions([1, 2]))
    assert entities.get(2).position.z > 4.5


def test_the_edge_holds_a_rider_back_as_its_platform_goes_on():
    world = streamed_floor()
    raft = world.add_box(vc.AABB((-2, 0, -2), (2, 0.5, 2)), (8, 2, 8))
    player = Character(world, (8, 2.5, 8))
    for _ in range(60):
        player.tick()
        world.move_solid(raft, (0.3, 0, 0))
        assert player.aabb.max.x <= 16 + 1e-6
        assert not player.crushed
    assert player.position == pytest.approx((15.7, 0, 8), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, 2, 40])
def test_a_scene_of_the_soak_has_no_fault(seed):
    counts, faults = soak_scene(seed)
    assert faults == []
    assert min(count for name, count in counts.items() if name not in FAULTS) > 500
