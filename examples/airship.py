"""An airship of blocks, with a pig and cargo aboard. Build on it and steer it. A bot flies; with --play you do."""

import sys

import numpy as np

from voxelcollide import AABB, rotation_matrix, viewer
from voxelcollide.world import Entities, Input, World, look_direction, place_block

HELP = "E starts and stops the engine\nThe arrow keys turn, climb and sink\nR takes you back aboard"
TOP_SPEED, CLIMB, TURN = 0.3, 0.1, 1.0  # blocks and degrees in a tick
HELM = (0.5, 0, -1.5)  # in the ship's coordinates
CRATE = {"collider": AABB((-0.45, 0, -0.45), (0.45, 0.9, 0.45)), "dynamic": True, "solid": True, "pushable": True}


def make_land():
    """A meadow with ponds, and beyond it a hill that is higher than the ship flies."""
    land, corner = World(), (-96, -4, -64)
    x, y, z = np.indices((192, 48, 192)) + np.reshape(corner, (3, 1, 1, 1))
    hill = 36 * np.exp(-((x + 30) ** 2 + (z - 65) ** 2) / 700)
    depth = np.rint(hill + 1.5 * np.sin(x / 9) + 1.5 * np.cos(z / 11)) - y
    layers = np.select([(depth > 0) & (y > 28), depth > 2, depth == 2, depth == 1, y < -1], [1, 2, 3, 4, 5])
    land.set_blocks(corner, layers, ["air", "snow_block", "stone", "dirt", "grass_block", "water"])
    return land


def make_ship():
    """A ship is built as any world is. Its bow points to +Z, and its deck is at y = 0."""
    blocks = World()
    x, y, z = np.indices((11, 9, 21)) - np.reshape((5, 4, 10), (3, 1, 1, 1))
    is_balloon = (x / 4.6) ** 2 + (y / 3.8) ** 2 + (z / 10.4) ** 2 < 1
    blocks.set_blocks((-5, 4, -10), is_balloon * (1 + (z + 1) // 3 % 2), ["air", "red_wool", "white_wool"])
    blocks.fill((-3, -1, -6), (3, -1, 6), "oak_planks")
    blocks.fill((-2, -2, -6), (2, -2, 7), "spruce_planks")
    blocks.fill((-1, -1, 7), (1, -1, 8), "spruce_planks")
    blocks.fill((-3, 0, -6), (3, 0, 6), "spruce_fence")  # the rail
    blocks.fill((-2, 0, -5), (2, 0, 5), "air")
    for x, z in (-3, -3), (3, -3), (-3, 3), (3, 3):
        blocks.fill((x, 1, z), (x, 5, z), "spruce_fence")
    blocks.fill((-2, 0, -6), (2, 2, -4), "birch_planks")  # a cabin
    blocks.fill((-2, 1, -6), (2, 1, -5), "glass")
    blocks.fill((-1, 0, -5), (1, 1, -4), "air")
    return blocks


class Airship:
    def __init__(self):
        self.world = make_land()
        self.ship = ship = self.world.add_blocks(make_ship(), (0, 14, 0))
        self.entities = entities = Entities(self.world)
        self.hero = entities.create(ship.to_world(HELM), kind="player")
        self.pig = entities.create(ship.to_world((-0.5, 0, 3.5)), kind="pig")
        self.cargo = [entities.create(ship.to_world(at), **CRATE) for at in [(2, 0, 4), (2, 0.9, 4), (2, 0, 2.5)]]
        self.heading, self.speed, self.is_running = 0.0, 0.0, False

    def fly(self, turn, climb):
        """One tick's move. Whatever stands on the ship goes with it. Returns whether the way was clear."""
        world, ship = self.world, self.ship
        self.speed += (TOP_SPEED * self.is_running - self.speed) * 0.05
        heading = self.heading + turn * TURN
        position, rotation = ship.position, ship.rotation
        ahead = position + look_direction(heading, 0) * self.speed + (0, climb * CLIMB, 0)
        world.place_solid(ship, position=ahead, rotation=rotation_matrix((0, 1, 0), -heading))
        if world.overlaps(ship):  # nothing has felt the move yet, so it can be taken back
            world.place_solid(ship, position=position, rotation=rotation)
            self.speed, self.is_running = 0.0, False
            return False
        self.heading = heading
        return True

    def stroll(self, ticks):
        self.entities.set_inputs(self.pig, forward=int(ticks % 100 < 40), yaw=self.heading + ticks // 100 * 140)

    def on_tick(self, game):
        if game.ticks == 1:
            for crate in self.cargo:
                game.set_color(crate, "#b9793c")
        self.is_running ^= "e" in game.pressed
        self.stroll(game.ticks)
        held = game.held
        if not self.fly(turn=("right" in held) - ("left" in held), climb=("up" in held) - ("down" in held)):
            game.notify("Aground! Climb, or turn away")
        if "r" in game.pressed:
            game.player.teleport(self.ship.to_world(HELM))
        game.hud.text(HELP, 0, 0)
        game.hud.bar(self.speed / TOP_SPEED, 0, 1)

    def play(self, **options):
        keys = dict.fromkeys(["look_up", "look_down", "look_left", "look_right", "respawn"])
        viewer.run(self.world, self.entities, self.on_tick, player=self.hero, bindings=keys, autosave=False, **options)

    def fly_by_itself(self):
        """Turn toward the hill, and put a lamp on the cabin on the way. Returns the tick in which the ship stops."""
        player, self.is_running = self.entities.character(self.hero), True
        for ticks in range(1, 1200):
            player.tick(Input(yaw=self.heading, jump=ticks % 50 == 0))
            if ticks == 40:
                hit = self.world.raycast(player.eye, self.ship.to_world((0.5, 2.5, -3)) - player.eye, 5)
                place_block(self.world, hit.adjacent_cell, "glowstone", hit=hit, avoid=[player.aabb])
            self.entities.step()
            self.stroll(ticks)
            if not self.fly(turn=ticks <= 26, climb=0):
                return ticks
        return None


if __name__ == "__main__":
    airship = Airship()
    if "--play" in sys.argv:
        airship.play(title="airship")
    else:
        print(f"The ship stopped at the hill after {airship.fly_by_itself()} ticks.")
        aboard = airship.entities.overlapping(airship.ship.bounds)
        print(f"{len(aboard)} of {len(airship.entities)} are still aboard.")
