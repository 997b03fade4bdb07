"""A player among crates on a ship, wherever its tick falls between the ship's move and the step."""

import pickle
import random

import numpy as np
import pytest

from tests.support.scenes import CUBE, floor_world
from voxelcollide import Vec3, rotation_matrix
from voxelcollide.world import Character, Entities, Input, World, look_angles

ORDERS = [("move", "tick", "step"), ("move", "step", "tick")]
VELOCITIES = [(0, 0, 0.4), (0, 0, -0.4), (1.5, 0.2, -1)]


class Voyage:
    def __init__(self, crates, start, is_entity, velocity, turn=0, **components):
        self.world = World()
        self.ship = self.world.add_blocks(floor_world(reach=20))
        self.entities = Entities(self.world)
        self.crates = self.entities.create_many(crates, collider=CUBE, dynamic=True, solid=True, **components)
        hero = self.entities.create(start, kind="player") if is_entity else None
        self.player = self.entities.character(hero) if is_entity else Character(self.world, start)
        self.velocity, self.turn = velocity, rotation_matrix((0, 1, 0), turn)
        for _ in range(3):
            self.player.tick()
            self.entities.step()

    def sail(self, order, act, ticks):
        """Where the player is on the deck after each tick."""
        places = []
        for tick in range(ticks):
            for stage in order:
                if stage == "move":
                    position, rotation = self.ship.position + self.velocity, self.turn @ self.ship.rotation
                    self.world.place_solid(self.ship, position=position, rotation=rotation)
                elif stage == "tick":
                    act(self.player, tick)
                else:
                    self.entities.step()
            assert (self.player.embedded, self.player.crushed) == (False, False)
            places.append(self.ship.to_local(self.player.position))
        return np.array(places)


def walk_over(player, tick):
    player.tick(Input(forward=1, jump=player.hit_wall or tick == 40))


def by_frames(player, tick):
    for _ in range(3):
        player.advance(0.05 / 3 + 1e-9, Input(forward=1, jump=tick % 25 == 12))


def by_moves(player, tick):
    player.move((0, 0.3 if 12 < tick < 18 else -0.3, 0.2))


@pytest.mark.parametrize("act", [walk_over, by_frames, by_moves])
@pytest.mark.parametrize("velocity", VELOCITIES)
@pytest.mark.parametrize("is_entity", [False, True])
@pytest.mark.parametrize("order", ORDERS)
def test_it_meets_crates_as_on_a_ship_that_lies_still(order, is_entity, velocity, act):
    crates = [(0, 0, 0), (0, 0, 1), (0, 0, 2), (0, 0, 3), (0, 1, 3), (0, 0, 9), (0, 1, 9), (0, 2, 9)]
    still, sailing = (
        Voyage(crates, (0.1, 0, -2), is_entity, each).sail(order, act, 70) for each in ((0, 0, 0), velocity)
    )
    assert still[:, 1].max() > 1
    assert sailing == pytest.approx(still, abs=1e-4)


@pytest.mark.parametrize("is_entity", [False, True])
@pytest.mark.parametrize("order", ORDERS)
def test_it_hops_into_sight_of_a_crate_and_out_of_it(order, is_entity):
    def hop(player, tick):
        player.tick(Input(forward=1, jump=True))

    still, sailing = (Voyage([(2, 0, 0)], (0, 0, -15), is_entity, (0, 0, z)).sail(order, hop, 140) for z in (0, 0.7))
    assert still[-1, 2] > 10
    assert sailing == pytest.approx(still, abs=1e-4)


@pytest.mark.parametrize("is_entity", [False, True])
def test_it_stands_on_a_stack_as_the_ship_turns(is_entity):
    voyage = Voyage([(6, 0, 0), (6, 1, 0)], (6, 2, 0), is_entity, (0.3, 0, 0.3), turn=2)
    places = voyage.sail(ORDERS[0], lambda player, _: player.tick(), 100)
    assert np.abs(places - (6, 2, 0)).max() < 1e-3


@pytest.mark.parametrize("is_entity", [False, True])
def test_a_copy_made_between_the_move_and_the_tick_goes_on_alike(is_entity):
    voyage = Voyage([(0, 0, 0)], (0, 0, -1), is_entity, (0, 0, 0.4))
    voyage.sail(ORDERS[0], walk_over, 2)
    voyage.world.move_solid(voyage.ship, voyage.velocity)
    twin = pickle.loads(pickle.dumps(voyage))
    for each in voyage, twin:
        walk_over(each.player, 0)
    assert voyage.player.position == twin.player.position
    assert voyage.player.hit_wall


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("is_entity", [False, True])
@pytest.mark.parametrize("order", ORDERS)
def test_random_keys_among_crates(order, is_entity, seed):
    def romp(player, tick):
        chance = random.Random(100 * seed + tick // 12)
        goal = Vec3(chance.uniform(-2, 2), 0, chance.uniform(-2, 2))
        player.tick(Input(forward=1, yaw=yaws[tick // 12], jump=chance.random() < 0.3))
        if tick % 12 == 11:
            yaws.append(round(look_angles(goal - voyage.ship.to_local(player.position))[0] / 15) * 15 + 1)

    results = []
    for velocity in (0, 0, 0), VELOCITIES[seed % 3]:
        crates = [(0, 0, 0), (1.2, 0, 0.3), (-1.7, 0, 1.1), (-1.7, 1, 1.1), (0.4, 0, 2.1)]
        voyage, yaws = Voyage(crates, (0.1, 0, -2), is_entity, velocity, pushable=True), [1]
        places = voyage.sail(order, romp, 150)
        results.append([*places, *map(voyage.ship.to_local, voyage.entities.get_positions(voyage.crates))])
    assert np.array(results[1]) == pytest.approx(np.array(results[0]), abs=1e-3)


@pytest.mark.parametrize("is_entity", [False, True])
def test_between_its_tick_and_the_step_it_is_where_it_belongs_on_the_deck(is_entity):
    def tick_and_look(player, _):
        player.tick()
        assert voyage.world.raycast(player.eye, (0, -1, 0), 3).cell == (0, -1, 0)

    voyage = Voyage([(4, 0, 0)], (0.5, 0, 0.1), is_entity, (0, 0, 0.4))
    voyage.sail(ORDERS[0], tick_and_look, 5)


@pytest.mark.parametrize("start", [(3, 0, 0), (0, 1, 0)], ids=["deck", "crate"])
@pytest.mark.parametrize("speeds", [(0, 0.4), (0.4, 0)], ids=["starts", "stops"])
@pytest.mark.parametrize("is_entity", [False, True])
def test_a_jump_just_as_the_ship_starts_or_stops_lands_in_place(is_entity, speeds, start):
    voyage = Voyage([(0, 0, 0)], start, is_entity, (0, 0, speeds[0]))
    voyage.sail(ORDERS[0], lambda player, _: player.tick(), 5)
    voyage.velocity = 0, 0, speeds[1]
    places = voyage.sail(ORDERS[0], lambda player, tick: player.tick(Input(jump=tick == 0)), 20)
    assert places[:, 1].max() > start[1] + 1
    assert places[-1] == pytest.approx(start, abs=1e-6)


@pytest.mark.parametrize("is_entity", [False, True])
def test_a_crate_that_a_wall_holds_back_is_met_at_the_wall(is_entity):
    voyage = Voyage([(0, 0, 0)], (0, 0, -3), is_entity, (0, 0, 0.4))
    voyage.world.fill((-3, 0, 1), (3, 2, 1), "stone")
    voyage.sail(ORDERS[0], lambda player, _: player.tick(), 30)
    assert voyage.player.position == pytest.approx((0, 0, -0.3), abs=1e-5)


@pytest.mark.parametrize("is_entity", [False, True])
@pytest.mark.parametrize("order", ORDERS)
def test_it_lands_on_the_edge_of_a_crate_and_is_past_it_in_the_same_tick(order, is_entity):
    def hop(player, tick):
        if tick == 4:
            player.position, player.velocity, player.on_ground = (
                player.position + (2.75, 1.05, 0),
                (0.2, -0.2, 0),
                False,
            )
        player.tick()
        stood_on.add(player.ground_solid and player.ground_solid.entity)

    stood_on = set()
    still, sailing = (Voyage([(0, 0, 0)], (-2, 0, 0), is_entity, (0, 0, z)).sail(order, hop, 20) for z in (0, 0.4))
    assert 1 in stood_on
    assert sailing == pytest.approx(still, abs=1e-4)
