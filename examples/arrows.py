"""Arrows that hit mobs, stick in the ground, and spare the archer. The game keeps its own data beside the ids."""

import math

from voxelcollide import Vec3
from voxelcollide.world import Entities, World

ARROW_SPEED, ARROW_GRAVITY = 3.0, 0.05

world = World()
world.fill((-60, -1, -60), (60, -1, 60), "grass_block")
world.fill((4, 0, -3), (4, 3, 3), "glass")  # some of the pigs start behind cover

entities = Entities(world)
archer = entities.create((0, 0, 0), kind="player")
health = {}  # our own component: ids are never reused, so a dict is all it takes
for index in range(12):
    pig = entities.create((15 * math.cos(index), 0, 15 * math.sin(index)), kind="pig")
    entities.set_inputs(pig, forward=0.3, yaw=30 * index)
    health[pig] = 2

for tick in range(200):
    if tick % 5 == 0 and health:
        bow, target = Vec3(0, 1.6, 0), entities.get(list(health)[tick // 5 % len(health)])
        aim = target.position + (0, 0.5, 0) - bow
        flight = aim.length() / ARROW_SPEED
        velocity = aim / flight + (0, ARROW_GRAVITY * (flight - 1) / 2, 0)
        entities.create(bow, velocity=velocity, gravity=ARROW_GRAVITY, projectile=True, owner=archer)
    for impact in entities.step():
        entities.destroy(impact.projectile)
        victim = impact.hit.entity
        print(
            f"tick {tick:3}: an arrow hits", f"pig {victim}" if victim else f"{impact.hit.block} at {impact.hit.cell}"
        )
        if victim in health:
            health[victim] -= 1
            if health[victim] == 0:
                del health[victim]
                entities.destroy(victim)

print(f"{12 - len(health)} of 12 mobs fell.")
