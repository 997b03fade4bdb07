"""Walking on ships, and what a body keeps of its deck's velocity."""

import copy
import itertools

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.players import JUMP, WALK, standing
from tests.support.scenes import CRATE, ITEM, floor_world
from tests.support.ships import TURNS, as_boxes, cluttered, deck, yaw_aboard
from voxelcollide.kernels.scene.records import Scene
from voxelcollide.world import MINECRAFT, Character, Entities, Input, World, load_game, save_game
from voxelcollide.world._world import storage_of

PLACE, SAILING = (100.3, 20.7, -50.1), np.array([0.5, 0.03, -0.2])
PLATFORM = vc.AABB((-9, -1, -9), (9, 0, 9))
level_turns = pytest.mark.parametrize("turn", ["unturned", "a quarter", "yawed"])


def voyage(blocks, turn, start, keys, ticks, velocity=SAILING):
    """The player, and where it was on the ship after each tick."""
    world = World()
    ship = world.add_blocks(blocks, PLACE, rotation=TURNS[turn])
    player, track = standing(world, ship.to_world(start)), []
    for _ in range(ticks):
        world.move_solid(ship, velocity)
        player.tick(keys.replace(yaw=yaw_aboard(ship, keys.yaw)))
        track.append(ship.to_local(player.position))
    return player, np.array(track)


def on_land(blocks, start, keys, ticks):
    player = standing(blocks, start)
    return player, np.array([player.tick(keys) or player.position for _ in range(ticks)])


@level_turns
@pytest.mark.parametrize("keys", [WALK, WALK.replace(jump=True, sprint=True)], ids=["walking", "leaping"])
@pytest.mark.parametrize("block", ["stone", "ice", "slime_block", "honey_block", "soul_sand", "belt"])
def test_the_ground_acts_as_on_land(block, keys, turn):
    blocks = World()
    blocks.define_block("belt", surface_velocity=(0.05, 0, 0))
    blocks.fill((-9, -1, -9), (9, -1, 60), block)
    player, track = voyage(blocks, turn, (0.5, 0, 0.5), keys, 40)
    assert track == pytest.approx(on_land(blocks, (0.5, 0, 0.5), keys, 40)[1], abs=0.02)
    assert player.ground_solid is (player.world.solids[0] if player.on_ground else None)


@level_turns
def test_the_block_under_its_centre_is_its_ground(turn):
    blocks = deck()
    blocks.set_block((1, -1, 0), "ice")
    for x, cell, name in (0.9, (0, -1, 0), "oak_planks"), (1.1, (1, -1, 0), "ice"):
        player, _ = voyage(blocks, turn, (x, 0, 0.5), Input(), 5)
        assert (player.ground_cell, player.touched_blocks[cell]) == (cell, name)


@level_turns
@pytest.mark.parametrize("block", ["ladder[facing=north]", "vine", "scaffolding"])
def test_it_climbs_hangs_on_and_slides_down_with_the_ship(block, turn):
    blocks = deck()
    blocks.fill((-1, 0, 1), (1, 9, 1), "stone")
    blocks.fill((0, 0, 0), (0, 9, 0), block)
    player, track = voyage(blocks, turn, (0.5, 0, 0.3), JUMP, 50)
    assert track[-1] == pytest.approx(on_land(blocks, (0.5, 0, 0.3), JUMP, 50)[1][-1], abs=1e-3)
    assert player.climbing
    assert track[-1, 1] > 5
    ship = player.world.solids[0]
    for tick in range(90):
        player.world.move_solid(ship, SAILING * np.cos(tick / 9))  # it need not sail steadily
        player.tick(Input(sneak=(tick < 20) != (block == "scaffolding")))
        assert ship.to_local(player.position)[::2] == pytest.approx((0.5, 0.3), abs=1e-6)
    assert player.ground_cell == (0, -1, 0)


@level_turns
def test_cobwebs_hold_flowers_let_pass_and_water_is_dry(turn):
    ends = {}
    for block in "air", "poppy", "water", "lava", "cobweb":
        blocks = deck(12)
        blocks.fill((-2, 0, 2), (2, 1, 9), block)
        player, track = voyage(blocks, turn, (0.5, 0, 0.5), WALK, 30)
        assert (player.in_water, player.in_lava) == (False, False)
        ends[block] = track[-1, 2]
    assert [ends["poppy"], ends["water"], ends["lava"]] == pytest.approx([ends["air"]] * 3)
    assert ends["cobweb"] == pytest.approx(on_land(blocks, (0.5, 0, 0.5), WALK, 30)[1][-1, 2], abs=0.2)


@level_turns
def test_it_takes_stairs_and_a_fence_stops_its_jump(turn):
    blocks = deck(12)
    for step in range(3):
        blocks.fill((-2, step, 2 + step), (2, step, 9), "stone")
        blocks.fill((-2, step, 2 + step), (2, step, 2 + step), "oak_stairs[facing=south]")
    blocks.fill((-2, 3, 8), (2, 3, 8), "oak_fence")
    assert voyage(blocks, turn, (0.5, 0, 0.5), WALK, 30)[1][-1, 1] == pytest.approx(3, abs=1e-5)
    assert voyage(blocks, turn, (0.5, 3, 6.5), WALK.replace(jump=True), 24)[1][:, 2].max() < 8.1


def test_a_door_that_closes_on_a_player_does_not_throw_it_overboard():
    blocks, world = deck(), World()
    ship = world.add_blocks(blocks, rotation=TURNS["yawed"])
    player = standing(world, ship.to_world((0.5, 0, 0.2)))
    for tick in range(20):
        ship.blocks.set_block((0, 0, 0), "oak_door[facing=south]" if tick > 4 else "air")
        world.move_solid(ship, SAILING)
        player.tick()
    assert player.embedded
    assert ship.to_local(player.position) == pytest.approx((0.5, 0, 0.2), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("turn", ["unturned", "yawed", "tilted"])
def test_a_wanderer_on_a_ship_that_lurches_is_never_inside_it(turn):
    world, rng = World(), np.random.default_rng(0)
    blocks = cluttered(8, reach=5, count=30)
    ship = world.add_blocks(blocks, PLACE, rotation=TURNS[turn])
    boxes, player, aboard = as_boxes(ship)[0], Character(world, ship.to_world((0, 4, 0))), 0
    for tick in range(1500):
        if tick % 10 == 0:
            keys, velocity = Input(forward=1, yaw=rng.uniform(0, 360), jump=rng.random() < 0.4), rng.normal(0, 0.1, 3)
        world.move_solid(ship, velocity)
        player.tick(keys)
        shift = vc.Vec3(*PLACE) - ship.position
        assert not boxes.overlaps(vc.AABB(player.aabb.min + shift, player.aabb.max + shift))
        aboard += player.ground_solid is ship
        if ship.to_local(player.position).y < -3:
            player.teleport(ship.to_world((0, 4, 0)))
    assert aboard > 300


@pytest.mark.slow
@pytest.mark.parametrize("clutter", [["stone"], ["stone", "ice", "oak_slab", "ladder", "oak_fence", "cobweb"]])
def test_shortcuts_flags_and_saving_change_no_bit(clutter, tmp_path):
    def run(variant):
        world, rng = floor_world(), np.random.default_rng(0)
        ship = world.add_blocks(cluttered(9, reach=8, count=60, clutter=clutter), (0.3, 1.7, 0.1))
        ship.blocks.set_block((99, 0, 0), "stone")
        ship.blocks.set_block((99, 0, 0), "air")
        entities = Entities(world)
        ids = entities.create_many(rng.uniform((-7, 5, -7), (7, 6, 7), (30, 3)), profile=MINECRAFT)
        for scene in (storage_of(each).scene() for each in (world, ship.blocks)):
            scene.shuns_shortcuts = variant == "general"
            scene.assign(**{name: True for name in Scene.__annotations__ if name[:4] == "has_" and variant == "flags"})
        for tick in range(200):
            if tick % 10 == 0:
                entities.set_inputs(ids, forward=1, yaw=rng.uniform(0, 360, 30), jump=rng.random(30) < 0.4)
            world.move_solid(world.solids[0], (0.11, 0.002, 0.07))
            if variant == "saved" and tick % 23 == 0:
                save_game(tmp_path / "game.vcw", world, entities=entities)
                game = load_game(tmp_path / "game.vcw")
                world, entities = game.world, game.entities
            entities.step()
        return [entities.character(each).state for each in ids]

    plain = run("plain")
    assert [run(variant) == plain for variant in ("general", "flags", "saved")] == [True] * 3


def train(profile=MINECRAFT):
    world = World()
    return world, world.add_box(PLATFORM), standing(world, (0, 0, 0), profile=profile)


@pytest.mark.parametrize("rate", [10, 20, 60])
@pytest.mark.parametrize("velocity", [(0.5, 0, 0), (0.1, 0.3, -0.2), (0, -0.4, 0.3)])
def test_a_jump_on_a_deck_lands_where_it_would_on_land(velocity, rate):
    tracks = []
    for speed in np.zeros(3), np.multiply(velocity, 20 / rate):
        (world, solid, player), track = train(MINECRAFT.at_rate(rate)), []
        for tick in range(rate):
            world.move_solid(solid, speed)
            player.tick(Input(forward=1, jump=tick == 2))
            track.append((*solid.to_local(player.position), player.landed_fall))
        tracks.append(np.array(track))
    assert tracks[0][:, 1].max() > 1.2
    assert tracks[1] == pytest.approx(tracks[0], abs=1e-9)


def jump_from_a_train(player, solid, after_takeoff=(0.5, 0, 0)):
    for tick in range(16):
        player.world.move_solid(solid, (0.5, 0, 0) if tick < 3 else after_takeoff)
        player.tick(Input(jump=tick == 2))


def test_the_old_rule_is_an_option():
    _, solid, player = train(MINECRAFT.replace(keeps_ground_velocity=False))
    jump_from_a_train(player, solid)
    assert solid.to_local(player.position).x == pytest.approx(-5.5)


def test_it_flies_on_when_its_deck_stops_and_rests_once_it_stands():
    _, solid, player = train()
    jump_from_a_train(player, solid, after_takeoff=(0, 0, 0))
    assert solid.to_local(player.position) == pytest.approx((5.5, 0, 0))
    assert player.velocity[::2] == (0, 0)


@pytest.mark.parametrize("block", ["stone", "water", "vine", "cobweb"])
def test_ground_water_ladders_and_cobwebs_of_the_world_end_the_drift(block):
    world, solid, player = train()
    world.fill((-5, -30, -5), (60, -8, 5), block)
    world.move_solid(solid, (0.5, 0, 0))
    player.tick()
    world.remove_solid(solid)
    track = np.array([player.tick() or player.position for _ in range(40)])
    in_the_air = np.flatnonzero(track[:, 1] > -7)
    assert np.diff(track[in_the_air, 0]) == pytest.approx(0.5)
    assert track[-1, 0] == track[in_the_air[-1] + 2, 0]


def test_a_wall_takes_the_drift_that_it_stops():
    world, solid, player = train()
    world.fill((3, -4, -5), (3, 5, 50), "stone")
    world.move_solid(solid, (0.5, 0, 0.2))
    player.tick()
    world.remove_solid(solid)
    for _ in range(30):
        player.tick()
    assert player.position.y < -10
    assert player.position[::2] == pytest.approx((2.7, 6.2), abs=1e-6)


def test_flight_takes_over_the_drift_and_lets_it_die():
    world, solid, player = train()
    for tick in range(200):
        world.move_solid(solid, (0.5, 0, 0))
        player.tick(Input(jump=tick == 0))
        player.flying = tick >= 3
        if tick == 150:
            rest = player.position
    assert 5 < rest.x < 9
    assert player.position == rest


@pytest.mark.parametrize("ticks_a_frame", [1, 2, 3])
@pytest.mark.parametrize("driver", ["character", "ship first", "ship last", "lift"])
def test_a_jump_lands_in_place_however_a_game_orders_its_frame(driver, ticks_a_frame):
    world, velocity = World(), (0.4, 0, 0.1)
    entities = Entities(world)
    if driver == "lift":
        entities.create((0, 0, 0), collider=PLATFORM, solid=True, velocity=velocity)
    else:
        world.add_box(PLATFORM)
    solid, hero = world.solids[0], entities.create((0, 0, 0), profile=MINECRAFT)
    player, highest = Character(world, (0, 0, 0)) if driver == "character" else entities.character(hero), 0
    for frame in range(30):
        if driver in ("character", "ship first"):
            world.move_solid(solid, np.multiply(velocity, ticks_a_frame))
        for _ in range(player.advance(ticks_a_frame / 20, Input(jump=frame == 5))):
            if driver == "ship last":
                world.move_solid(solid, velocity)
            entities.step()
        highest = max(highest, player.position.y)
        assert solid.to_local(player.position)[::2] == pytest.approx((0, 0), abs=1e-9)
    assert highest > 1


def test_the_drift_is_part_of_a_state():
    world, solid, player = train()
    for tick in range(6):
        world.move_solid(solid, (0.5, 0, 0))
        player.tick(Input(jump=tick == 2))
    twin = Character(copy.deepcopy(world), (0, 0, 0))
    twin.state = type(player.state).from_bytes(player.state.to_bytes())
    start = player.position
    twin.tick()
    assert twin.position.x == start.x + 0.5


@pytest.mark.parametrize("frames", [[1 / 60] * 30 + [0.15], [1 / 13], [1 / 19], [0.05, 0.2, 0.01, 0.11]])
@pytest.mark.parametrize("takeoff", range(8, 14))
def test_a_jump_lands_in_place_through_slow_and_uneven_frames(frames, takeoff):
    (world, solid, player), ticks = train(), 0
    for seconds in itertools.cycle(frames):
        for _ in range(player.advance(seconds, Input(jump=takeoff <= ticks < takeoff + 3))):
            world.move_solid(solid, (0.4, 0, 0))
            ticks += 1
        if ticks > 40:
            break
    player.tick()
    assert solid.to_local(player.position) == pytest.approx((0, 0, 0), abs=1e-9)


@pytest.mark.parametrize("degrees", [0.1, 1, -1, 6])
@pytest.mark.parametrize("heading", [0, 20, 45, 70])
def test_a_sneaking_player_keeps_to_the_edge_of_a_turning_ship(heading, degrees):
    world = World()
    ship = world.add_blocks(deck(2))
    player = standing(world)
    for tick in range(300):
        world.place_solid(ship, rotation=vc.rotation_matrix((0, 1, 0), degrees * tick))
        player.tick(Input(forward=tick < 200, sneak=True, yaw=yaw_aboard(ship, heading)))
    place = ship.to_local(player.position)
    assert (place.y, player.on_ground) == (pytest.approx(0, abs=1e-5), True)
    assert max(abs(place.x - 0.5), abs(place.z - 0.5)) > 2.4


def test_a_jump_from_a_deck_that_is_awash_lands_near_its_start():
    world = World()
    world.fill((-9, -3, -9), (40, -1, 9), "water")
    ship = world.add_blocks(deck(), (0, -1 / 9 - 0.05, 0))
    player = standing(world, ship.position)
    for tick in range(30):
        world.move_solid(ship, (0.3, 0, 0))
        player.tick(Input(jump=tick == 5))
    assert player.in_water
    assert ship.to_local(player.position) == pytest.approx((0, 0, 0), abs=0.31)


def test_all_that_is_aboard_flies_on_when_its_ship_is_removed():
    world = World()
    ship, entities = world.add_blocks(deck(8)), Entities(world)
    entities.create((0, 0, 0), profile=MINECRAFT)
    entities.create((0, 0, 3), **CRATE)
    entities.create((0, 0, -3), collider=ITEM, dynamic=True)
    entities.create((0, 0.5, 6), projectile=True, gravity=0.05, velocity=(0, -1, 0))
    for tick in range(20):
        world.move_solid(ship, (0.5 * (tick > 9), 0, 0))
        entities.step()
    start = entities.get_positions(entities.ids)
    world.remove_solid(ship)
    for _ in range(10):
        entities.step()
    assert (entities.get_positions(entities.ids) - start)[:, 0] == pytest.approx(5)


@pytest.mark.parametrize("target", ["walker", "hit zone"])
@pytest.mark.parametrize("is_driven", [False, True])
def test_arrows_hit_a_passenger_where_it_is(is_driven, target):
    def hits(x):
        world = World()
        ship, entities = world.add_blocks(deck(10)), Entities(world)
        hero = aim = entities.create((0, 0, 0), profile=MINECRAFT)
        if target == "hit zone":
            aim = entities.create((0, 0, 0), collider=vc.AABB((-0.3, 0, -0.3), (0.3, 1, 0.3)))
            entities.attach(aim, hero, (0, 2, 0))
        for tick in range(7):
            if tick == 4:
                start = ship.to_world((x, 1 if aim == hero else 2.5, -2.4))
                entities.create(start, projectile=True, velocity=(0.8, 0, 2))
            world.move_solid(ship, (0.8, 0, 0))
            if is_driven:
                entities.character(hero).tick()
            if impacts := entities.step():
                return impacts[0].hit.entity == aim
        return False

    assert [hits(x) for x in (-0.35, -0.25, 0, 0.25, 0.35)] == [False, True, True, True, False]


@pytest.mark.parametrize("moment", ["after the step", "before the step", "before a view's tick"])
@pytest.mark.parametrize("offset", [None, (0, 0.6, 0)])
def test_a_rider_dismounts_inside_a_fast_and_low_cabin(offset, moment):
    blocks, world = World(), World()
    blocks.fill((-3, -1, -3), (3, 2, 3), "stone")
    blocks.fill((-2, 0, -2), (2, 1, 2), "air")
    ship, entities = world.add_blocks(blocks), Entities(world)
    mount, rider = entities.create_many([(-1.6, 0, 0)] * 2, profile=MINECRAFT, mask=0)
    entities.attach(rider, mount, offset)
    for tick in range(30):
        if (tick, moment) == (10, "after the step"):
            entities.detach(rider)
        world.move_solid(ship, (1.5, 0, 0))
        if tick == 10 and moment != "after the step":
            entities.detach(rider)
        if moment == "before a view's tick":
            entities.character(mount).tick()
        entities.step()
    assert ship.to_local(entities.get(rider).position) == pytest.approx((-1.6, 0, 0), abs=1e-6)


@pytest.mark.parametrize("order", ["tick, move, step", "move, tick, step", "move, step, tick"])
@pytest.mark.parametrize("is_walker", [False, True])
def test_a_player_between_cargo_and_the_stern_is_not_crushed_however_a_frame_is_ordered(is_walker, order):
    blocks, world = deck(), World()
    blocks.fill((-3, 0, -6), (-3, 2, 6), "stone")
    ship, entities = world.add_blocks(blocks), Entities(world)
    crate = entities.create((-0.8, 0, 0), **CRATE)
    start = (-1.68, 0, 0)
    player = entities.character(entities.create(start, profile=MINECRAFT)) if is_walker else Character(world, start)
    calls = {
        "tick": player.tick,
        "step": entities.step,
        "move": lambda: world.move_solid(ship, (0.4 * (tick > 2), 0, 0)),
    }
    for tick in range(30):  # noqa: B007
        for name in order.split(", "):
            calls[name]()
            assert not player.crushed
    player.tick()
    assert ship.to_local(player.position) == pytest.approx(start, abs=0.03)
    assert ship.to_local(entities.get(crate).position) == pytest.approx((-0.8, 0, 0), abs=1e-6)
