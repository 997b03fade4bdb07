"""Zombies close in, and find their way round walls. Build and shoot. A bot plays; with --play you do, and E shoots."""

import math
import random
import sys

from voxelcollide import AABB, Vec3, viewer
from voxelcollide.world import MINECRAFT, Character, Entities, Navigator, generate_terrain, look_direction

ZOMBIE = MINECRAFT.replace(speed=0.05, height=1.95)
ARROW_SPEED = 3.0

world = generate_terrain(seed=4, size=96, trees=False)
entities, rng = Entities(world), random.Random(0)
navigator = Navigator(world, ZOMBIE)
zombies, score = set(), {"placed": 0, "shot": 0}


def shoot(player, direction):
    entities.create(player.eye, velocity=direction * ARROW_SPEED, gravity=0.03, projectile=True)


def place_block(player, yaw, pitch):
    hit = world.raycast(player.eye, look_direction(yaw, pitch), 5)
    if hit:
        cube = AABB.from_cell(hit.adjacent_cell)
        if not player.overlaps(cube) and len(entities.overlapping(cube)) == 0:
            world.set_block(hit.adjacent_cell, "cobblestone")
            score["placed"] += 1


def rules(tick, player, impacts):
    """One tick of the game. Returns whether the player is still alive."""
    if tick % 40 == 1:
        above = player.position + look_direction(rng.uniform(0, 360), 0) * 20 + (0, 20, 0)
        if ground := world.raycast(above, (0, -1, 0), 60):
            zombies.add(entities.create(world.free_position(ZOMBIE.body, ground.point), profile=ZOMBIE))
    for impact in impacts:
        entities.destroy(impact.projectile)
        if impact.hit.entity in zombies:
            zombies.remove(impact.hit.entity)
            entities.destroy(impact.hit.entity)
            score["shot"] += 1
    if tick % 10 == 1:
        entities.follow(zombies, navigator.flow_field(player.position, max_distance=48))
    return zombies.isdisjoint(entities.overlapping(player.aabb))


def on_tick(game):
    if "e" in game.pressed:
        shoot(game.player, game.aim)
    if game.ticks % 40 == 0:
        game.notify(f"{score['shot']} shot. E shoots, and the right button builds.")
    if not rules(game.ticks, game.player, game.impacts):
        game.close()


def play_by_itself():
    player = Character(world, world.spawn)
    for tick in range(1, 1200):
        player.tick()
        if tick <= 12:
            place_block(player, yaw=30 * tick, pitch=35)
        elif tick % 10 == 0 and zombies:
            nearest = min(entities.get_positions(zombies), key=lambda feet: math.dist(feet, player.position))
            shoot(player, (Vec3(*nearest) + (0, 1.7, 0) - player.eye).normalized())
        if not rules(tick, player, entities.step()):
            break


if __name__ == "__main__":
    if "--play" in sys.argv:
        viewer.run(world, entities, on_tick, title="siege", autosave=False)
        print(f"{score['shot']} zombies shot")
    else:
        play_by_itself()
        print(f"{score['placed']} blocks placed, {score['shot']} zombies shot")
