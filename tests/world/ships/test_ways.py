"""Navigation on ships: through the world's navigator while they lie still, and through their own while they sail."""

import math

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.players import standing
from tests.support.scenes import floor_world
from tests.support.ships import TURNS, deck
from voxelcollide.world import MINECRAFT, Entities, Navigator, World, load_game, place_block, save_game, toggle_block

pytestmark = pytest.mark.slow
PLACE = (0.3, 1.25, 0.6)
level_turns = pytest.mark.parametrize("turn", ["unturned", "a quarter", "yawed"])


def galleon():
    """A wall across the deck with one gap, and behind it a tower with a ladder."""
    blocks = deck(8)
    blocks.fill((-8, 0, 0), (4, 2, 0), "oak_planks")
    blocks.fill((-3, 0, 5), (-1, 3, 7), "oak_planks")
    blocks.fill((-2, 0, 4), (-2, 3, 4), "ladder[facing=north]")
    return blocks


START, TOP = (-4.5, 0, -4.5), (-1.5, 4, 6.5)


def follow(way, player, ship, goal, move=lambda tick: None, sprint=False):
    for tick in range(500):
        move(tick)
        for cell in way.doors(player.position):
            toggle_block(ship.blocks, cell)
        player.tick(way.steer(player, sprint=sprint))
        if player.on_ground and math.dist(ship.to_local(player.position), goal) < 0.4:
            return True
    return False


@level_turns
def test_a_way_leads_from_the_land_over_the_deck_and_up_a_ladder(turn):
    world = floor_world()
    ship = world.add_blocks(galleon(), PLACE, rotation=TURNS[turn])
    start = ship.to_world((0, -1.25, -14))
    path = Navigator(world).find_path(start, ship.to_world(TOP))
    assert follow(path, standing(world, start), ship, TOP)


@level_turns
def test_the_navigator_follows_edits_and_keeps_off_what_hurts_or_costs(turn):
    world = World()
    ship = world.add_blocks(galleon(), PLACE, rotation=TURNS[turn])
    ends = ship.to_world(START), ship.to_world((-4.5, 0, 3.5))
    navigator, picky = Navigator(world), Navigator(world, costs={"mud": math.inf})
    around = navigator.find_path(*ends)
    assert around.length > 18
    ship.blocks.fill((-6, 0, 0), (-4, 2, 0), "air")
    through = navigator.find_path(*ends)
    assert through.length < 9
    assert picky.find_path(*ends).length < 9
    ship.blocks.fill((-6, -1, -1), (-4, -1, 1), "mud")
    assert picky.find_path(*ends).length > 18
    for block, is_open in ("fire", False), ("lava", True), ("poppy", True), ("oak_fence", False):
        ship.blocks.fill((-6, 0, 0), (-4, 0, 0), block)
        assert (navigator.find_path(*ends).length < 9) == is_open
    assert not through.is_valid


@pytest.mark.parametrize("sprint", [False, True])
@pytest.mark.parametrize("degrees", [0, 0.4, -1])
@pytest.mark.parametrize("search", ["path", "field"])
def test_a_way_among_a_ships_blocks_moves_with_it(search, degrees, sprint):
    world = World()
    ship = world.add_blocks(galleon(), PLACE)
    navigator = Navigator(ship.blocks)
    way = navigator.find_path(START, TOP) if search == "path" else navigator.flow_field(TOP)

    def sail(tick):
        turn = vc.rotation_matrix((0, 1, 0), degrees * tick)
        world.place_solid(ship, position=ship.position + turn @ (0.1, 0.02, 0.6), rotation=turn)

    assert follow(way, standing(world, ship.to_world(START)), ship, TOP, sail, sprint)


def test_such_a_way_names_the_ships_doors():
    world, goal = World(), (-4.5, 0, 3.5)
    ship = world.add_blocks(galleon(), PLACE, rotation=TURNS["a quarter"])
    ship.blocks.fill((-5, 0, 0), (-5, 1, 0), "air")
    place_block(ship.blocks, (-5, 0, 0), "oak_door[facing=south]")
    assert Navigator(world, doors=True).find_path(ship.to_world(START), ship.to_world(goal)).length > 18
    path = Navigator(ship.blocks, doors=True).find_path(START, goal)
    assert path.length < 9
    assert follow(
        path, standing(world, ship.to_world(START)), ship, goal, lambda _: world.move_solid(ship, (0.3, 0, 0))
    )


def test_the_way_of_a_ship_that_is_gone_leads_nowhere_and_that_of_another_world_raises():
    world = floor_world()
    ship = world.add_blocks(galleon())
    path, player = Navigator(ship.blocks).find_path(START, TOP), standing(world, START)
    assert path.steer(player).forward > 0
    with pytest.raises(ValueError, match="another world"):
        path.steer(standing(floor_world()))
    world.remove_solid(ship)
    assert np.array_equal([path.steer(player).forward, path.steer(player).left], [0, 0])


@pytest.mark.parametrize("degrees", [0, 0.5])
@pytest.mark.parametrize("search", ["path", "field"])
def test_a_crowd_follows_a_way_aboard_queues_at_the_ladder_and_arrives(search, degrees, tmp_path):
    world = World()
    ship, entities = world.add_blocks(galleon(), PLACE, rotation=TURNS["yawed"]), Entities(world)
    ids = entities.create_many([ship.to_world((x, 0, -4.5)) for x in np.arange(-6.5, -1)], profile=MINECRAFT)
    navigator = Navigator(ship.blocks)
    entities.follow(ids, navigator.find_path(START, TOP) if search == "path" else navigator.flow_field(TOP))
    games = [(world, entities)]
    for tick in range(700):
        if tick == 100:
            save_game(tmp_path / "game.vcw", world, entities=entities)
            game = load_game(tmp_path / "game.vcw")
            games.append((game.world, game.entities))
        turn = vc.rotation_matrix((0, 1, 0), 33 + degrees * tick)
        for each, crowd in games:
            each.place_solid(each.solids[0], position=each.solids[0].position + turn @ (0, 0.02, 0.6), rotation=turn)
            crowd.step()
    ends = np.array([ship.to_local(each) for each in entities.get_positions(ids)])
    assert entities.get_status(ids).arrived.all()
    assert np.linalg.norm(ends - TOP, axis=1).min() < 0.5
    assert np.linalg.norm(ends - TOP, axis=1).max() < 6
    assert (games[1][1].get_positions(ids) == entities.get_positions(ids)).all()
    world.remove_solid(ship)
    entities.step()
    assert not entities.get_status(ids).arrived.any()


@pytest.mark.parametrize("degrees", [10, -15, 25, 110, 205])
@pytest.mark.parametrize("search", ["path", "field"])
def test_a_follower_gets_through_an_open_door_of_a_turned_ship(search, degrees):
    blocks, world, goal = deck(), World(), (0.5, 0, 3.5)
    blocks.fill((-6, 0, 0), (6, 2, 0), "stone")
    blocks.fill((0, 0, 0), (0, 1, 0), "air")
    place_block(blocks, (0, 0, 0), "oak_door[open=true]", yaw=0)
    ship = world.add_blocks(blocks, rotation=vc.rotation_matrix((0, 1, 0), degrees))
    for start, end in ((0.5, 0, -3.5), goal), (goal, (0.5, 0, -3.5)):
        navigator = Navigator(ship.blocks)
        way = navigator.find_path(start, end) if search == "path" else navigator.flow_field(end)
        player = standing(world, ship.to_world(start))
        assert follow(way, player, ship, end, lambda _: world.move_solid(ship, (0.3, 0, 0)))


def test_a_ships_own_navigator_knows_that_its_liquids_are_dry_and_its_layer_stands_in():
    blocks, world, ends = World(), World(), ((0.5, 0, -4.5), (0.5, 0, 4.5))
    blocks.fill((-2, -4, -6), (2, -1, 6), "stone")
    blocks.fill((-2, -3, -2), (2, -1, 2), "water")
    ship, profile = world.add_blocks(blocks, layer=2), MINECRAFT.replace(mask=2)
    navigator = Navigator(ship.blocks, profile)
    assert Navigator(blocks).find_path(*ends)
    assert navigator.find_path(*ends) is None
    ship.blocks.fill((-2, -1, -2), (2, -1, 2), "stone")
    ship.blocks.fill((-2, 0, -2), (2, 0, 2), "lava")
    assert navigator.find_path(*ends).length == pytest.approx(9)
    assert navigator.profile is profile
