"""A crowd that heads for the middle of a landscape, jumps over what is in its way, and jostles."""

import time

import numpy as np

from voxelcollide.world import MINECRAFT, Entities, generate_terrain

COUNT, TICKS = 5000, 200

world = generate_terrain(seed=7, size=192)
entities = Entities(world)
starts = np.random.default_rng(0).uniform((-90, 30, -90), (90, 30, 90), (COUNT, 3))
ids = entities.create_many(starts, profile=MINECRAFT)

began = time.perf_counter()
for _ in range(TICKS):
    x, _, z = entities.get_positions(ids).T
    status = entities.get_status(ids)
    entities.set_inputs(ids, forward=1, yaw=np.degrees(np.arctan2(x, -z)), jump=status.hit_wall | status.in_water)
    entities.step(threads=2)
elapsed = time.perf_counter() - began

print(f"{1000 * elapsed / TICKS:.1f} ms a tick; {len(entities.collisions()):,} pairs are jostling.")
print(f"{world.overlaps_many(*entities.get_bounds(ids)).sum()} of {COUNT:,} walkers overlap the world.")
