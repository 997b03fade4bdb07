"""A player among crates on a ship, wherever its tick falls between the ship's move and the step."""

import pickle

import numpy as np
import pytest

from tests.support.scenes import CUBE, floor_world
from voxelcollide import rotation_matrix
from voxelcollide.world import Character, Entities, Input, World

ORDERS = [("move", "tick", "step"), ("move", "step", "tick")]
VELOCITIES = [(0, 0, 0.4), (0, 0, -0.4), (1.5, 0.2, -1)]


class Voyage:
    def __init__(self, crates, start, is_entity, velocity, turn=0):
        self.world = World()
        self.ship = self.world.add_blocks(floor_world(reach=20))
        self.entities = Entities(self.world)
        self.crates = self.entities.create_many(crates, collider=CUBE, dynamic=True, solid=True)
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


def test_a_player_whose_entities_no_longer_step_stays_aboard():
    voyage = Voyage([(0, 0, 0)], (0, 0, -2), True, (0, 0, 0.1))
    for _ in range(40):
        voyage.world.move_solid(voyage.ship, voyage.velocity)
        voyage.player.tick()
    assert voyage.ship.to_local(voyage.player.position) == pytest.approx((0, 0, -2))
