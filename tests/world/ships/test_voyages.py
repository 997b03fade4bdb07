"""What a game does with a ship: its doors, its horses, and finding it again after a load."""

import numpy as np
import pytest

from tests.support.scenes import floor_world
from voxelcollide import rotation_matrix
from voxelcollide.world import (
    Entities,
    Input,
    Navigator,
    World,
    break_block,
    load_game,
    place_block,
    profile_of,
    save_game,
    toggle_block,
)

OUTSIDE, INSIDE = (0.5, 0, -4), (0.5, 0, 4)


def with_doors(count=1):
    """A floor, and a wall across it."""
    world = floor_world(reach=6)
    world.fill((-6, 0, 0), (6, 2, 0), "oak_planks")
    world.fill((0, 0, 0), (count - 1, 1, 0), "air")
    for x in range(count):
        place_block(world, (x, 0, 0), "oak_door", yaw=0)
    return world


def send_inside(entities, blocks, start, kind="zombie"):
    mob = entities.create(start, kind=kind)
    entities.follow(mob, Navigator(blocks, profile_of(kind), doors=True).find_path(OUTSIDE, INSIDE))
    return mob


def open_doors_for(entities, ticks):
    opened = []
    for _ in range(ticks):
        for blocks, cell in entities.doors(entities.ids):
            opened.append((blocks, cell, toggle_block(blocks, cell)))
        entities.step()
    return opened


def test_followers_open_doors_on_land_and_aboard_after_a_load(tmp_path):
    world = with_doors()
    ship = world.add_blocks(world, (0, 20, 0), rotation=rotation_matrix((0, 1, 0), 90))
    entities = Entities(world)
    mobs = [send_inside(entities, world, OUTSIDE, kind) for kind in ("zombie", "creeper")]
    mobs.append(send_inside(entities, ship.blocks, ship.to_world(OUTSIDE)))
    entities.create((0, 0, -0.5), kind="item")
    assert entities.doors(entities.ids) == []
    save_game(tmp_path / "game.vcw", world, entities=entities, data={"ship": ship.id, "mobs": np.array(mobs)})

    game = load_game(tmp_path / "game.vcw")
    ship = game.world.get_solid(game.data["ship"])
    opened = open_doors_for(game.entities, 200)
    assert sorted(opened, key=lambda each: each[0] is ship.blocks) == [
        (game.world, (0, 0, 0), True),
        (ship.blocks, (0, 0, 0), True),
    ]
    assert game.data["mobs"] == mobs
    assert game.entities.get_status(mobs).arrived.all()
    assert game.entities.get_status(mobs[2]).ground_solid_id == ship.id


def test_the_doors_of_a_removed_ship_are_not_listed():
    world = World()
    ship, entities = world.add_blocks(with_doors()), Entities(world)
    mob = send_inside(entities, ship.blocks, (0.5, 0, -1))
    assert entities.doors(mob) == [(ship.blocks, (0, 0, 0))]
    world.remove_solid(ship)
    assert (entities.doors(mob), world.get_solid(ship.id), world.get_solid(0), Entities().doors([])) == (
        [],
        None,
        None,
        [],
    )


@pytest.mark.parametrize("heading", range(0, 360, 15))
def test_a_follower_passes_a_double_door_at_any_heading(heading):
    world = World()
    ship = world.add_blocks(with_doors(2), rotation=rotation_matrix((0, 1, 0), heading))
    entities = Entities(world)
    mob = send_inside(entities, ship.blocks, ship.to_world(OUTSIDE))
    open_doors_for(entities, 200)
    assert ship.to_local(entities.get(mob).position) == pytest.approx(INSIDE, abs=0.05)


def test_a_hit_says_whose_block_to_open_or_break():
    world = with_doors()
    ship = world.add_blocks(world, (0, 20, 0), rotation=rotation_matrix((0, 1, 0), 40))
    for blocks, eye in (ship.blocks, ship.to_world((0.5, 0.5, -2))), (world, (0.5, 0.5, -2)):
        hit = world.raycast(eye, (0, 0, 1) if blocks is world else ship.rotation[:, 2], 5)
        assert "open=true" not in world.get_block((0, 0, 0))
        assert toggle_block(world, hit.cell, hit=hit)
        assert "open=true" in blocks.get_block((0, 1, 0))
        assert break_block(world, hit.cell, hit=hit) == [(0, 0, 0), (0, 1, 0)]
        assert blocks.get_block((0, 1, 0)) == "air"
    with pytest.raises(TypeError, match="hit"):
        toggle_block(world, (0, 0, 0), hit=ship)


@pytest.mark.parametrize("moves_first", [False, True])
@pytest.mark.parametrize("speed", [0.4, 1])
def test_a_rider_dismounts_where_it_is_on_the_deck(speed, moves_first):
    world = World()
    ship, entities = world.add_blocks(floor_world(reach=5)), Entities(world)
    horse, hero = entities.create((0, 0, 0), kind="horse", mask=0), entities.create((2, 0, 0), kind="player")
    for tick in range(80):
        if tick in (20, 40):
            entities.attach(hero, horse) if tick == 20 else entities.detach(hero)
        world.move_solid(ship, (0, 0, speed * moves_first))
        entities.character(hero).tick(Input())
        world.move_solid(ship, (0, 0, speed * (not moves_first)))
        entities.step()
    assert ship.to_local(entities.get(hero).position) == pytest.approx((0, 0, 0), abs=1e-6)
