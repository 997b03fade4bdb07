"""A bot that finds a parkour route by searching over inputs, going back to earlier states as it needs."""

import heapq
import itertools
import math

from voxelcollide.world import Character, Input, World

PILLARS = [(0, 0, 0), (0, 0, 4), (3, 1, 6), (7, 1, 6), (9, 0, 10), (9, 1, 13)]
GOAL = (9.5, 2, 13.5)
HOLD = 3  # ticks for each choice
CHOICES = [Input()] + [
    Input(forward=1, sprint=True, yaw=yaw, jump=jump) for yaw in range(0, 360, 30) for jump in (False, True)
]


def find_route(player):
    """Best-first search. States that are nearly alike are tried only once."""
    order, seen = itertools.count(), set()
    frontier = [(0.0, next(order), player.state, [])]
    while frontier:
        _, _, state, route = heapq.heappop(frontier)
        for keys in CHOICES:
            player.state = state
            for _ in range(HOLD):
                player.tick(keys)
            distance, longer = math.dist(player.position, GOAL), route + [keys] * HOLD
            if distance < 0.4 and player.on_ground:
                return longer
            rounded = (*(round(3 * p) for p in player.position), *(round(6 * v) for v in player.velocity))
            if player.position.y >= 1 and rounded not in seen:
                seen.add(rounded)
                heapq.heappush(frontier, (distance + 0.05 * len(longer), next(order), player.state, longer))
    raise SystemExit("There is no route.")


world = World()
for cell in PILLARS:
    world.set_block(cell, "gold_block" if cell == PILLARS[-1] else "stone")
player = Character(world, (0.5, 1, 0.5))

route = find_route(player.copy())
for keys, held in itertools.groupby(route):
    ticks = [player.tick(keys) for _ in held]
    action = f"{'jump' if keys.jump else 'run'} at yaw {keys.yaw:g}" if keys.forward else "wait"
    print(f"{len(ticks):3} ticks: {action:16} -> ({', '.join(f'{p:.2f}' for p in player.position)})")
print(f"Replayed {len(route)} ticks and landed on {world.raycast(player.position, (0, -1, 0), 1).block}.")
