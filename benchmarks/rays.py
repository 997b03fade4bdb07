"""Rays on the hills, against Rapier, Jolt and Embree.

By `perf`, searching the mesh's tree and triangles is 71% of `raycast_many`, and 69% of a single ray. The interpreter is
14% of a single ray.
"""

import numpy as np
import rapier3d

from benchmarks import jolt, rapier
from benchmarks.hills import SIZE, block_hills, mesh_hills, surface
from benchmarks.measure import Row, median_times, optional_peer

REACH, ROUNDS = 60.0, 15
EMBREE = "Embree"
TARGETS = {
    "raycast_many, blocks": {rapier.NAME: 5},
    "raycast, blocks": {rapier.NAME: 1.5},
    "raycast_many, mesh": {rapier.NAME: 5, EMBREE: 1},
    "raycast, mesh": {rapier.NAME: 1.5, jolt.NAME: 1.3},
}

embreex = optional_peer("embreex")


class Rays:
    """The same rays in the form that each call takes fastest."""

    def __init__(self, origins, directions):
        self.arrays = origins, directions / np.linalg.norm(directions, axis=1)[:, None]
        self.narrow = [array.astype(np.float32) for array in self.arrays]
        self.pairs = list(zip(*(map(tuple, array.tolist()) for array in self.arrays), strict=True))

    def check(self, world, distances, peer_name):
        if np.isclose(world.raycast_many(*self.arrays, REACH).distance, distances, atol=1e-2).mean() < 0.999:
            raise RuntimeError(f"the rays disagree with {peer_name}'s")

    def times(self, *functions):
        return [time / len(self.pairs) for time in median_times(*functions, rounds=ROUNDS)]

    def batch_in(self, world):
        return lambda: world.raycast_many(*self.arrays, REACH)

    def singly_in(self, world):
        """In our world or in Jolt's, whose `raycast` takes the same arguments."""

        def cast():
            for origin, direction in self.pairs:
                world.raycast(origin, direction, REACH)

        return cast


def scattered_rays(count=5000):
    rng = np.random.default_rng(0)
    origins, directions = rng.uniform((20, 6, 20), (SIZE - 20, 12, SIZE - 20), (count, 3)), rng.normal(size=(count, 3))
    directions[:, 1] = -np.abs(directions[:, 1])
    return Rays(origins, directions)


def camera_rays():
    """The pixels of a picture of 160 x 90, row by row."""
    up, right = np.meshgrid(np.linspace(0, -0.9, 90), np.linspace(-0.8, 0.8, 160), indexing="ij")
    directions = np.stack([right, up, np.ones_like(up)], axis=-1).reshape(-1, 3)
    return Rays(np.tile((SIZE / 2 + 0.3, 10, SIZE / 2 + 0.1), (len(directions), 1)), directions)


def rapiers_casts(world, rays):
    """Functions that cast all the rays as a batch, and singly. Rapier has only the second way, which serves as both."""
    queries, keep = rapier.queries_of(rapier.ground(world))
    their_rays = [rapier3d.Ray(*pair) for pair in rays.pairs]

    def singly(_world=keep):
        for ray in their_rays:
            queries.cast_ray_and_get_normal(ray, REACH, True)

    hits = [queries.cast_ray_and_get_normal(ray, REACH, True) for ray in their_rays]
    rays.check(world, [hit[1].time_of_impact if hit else np.inf for hit in hits], rapier.NAME)
    return singly, singly


def jolts_casts(world, rays):
    physics = jolt.mesh_world(surface(world))
    origins, directions = (array.ravel() for array in rays.narrow)

    def batch():
        return physics.raycast_batch(origins, directions, REACH)

    hits, singles = np.frombuffer(batch(), jolt.HIT), [physics.raycast(*pair, REACH) for pair in rays.pairs]
    rays.check(world, np.where(hits["body"], hits["fraction"] * REACH, np.inf), jolt.NAME)
    rays.check(world, [hit[1] * REACH if hit else np.inf for hit in singles], jolt.NAME)
    return batch, rays.singly_in(physics)


def embrees_casts(world, rays):
    from embreex import mesh_construction, rtcore_scene

    scene, (vertices, faces) = rtcore_scene.EmbreeScene(), rapier.indexed(surface(world))
    mesh_construction.TriangleMesh(scene, vertices, faces.astype(np.int32))
    reaches = np.full(len(rays.pairs), REACH, np.float32)

    def batch():
        return scene.run(*rays.narrow, dists=reaches.copy(), query="DISTANCE")  # it writes into `dists`

    distances = batch()
    rays.check(world, np.where(distances < REACH, distances, np.inf), EMBREE)
    return batch, None


def race(name, rays, ours, peers, note=""):
    time, *theirs = rays.times(ours, *peers.values())
    targets = TARGETS.get(name, {})
    return [Row(name, time, each, peer, targets.get(peer), note) for peer, each in zip(peers, theirs, strict=True)]


def ray_rows(name, world, rays, also_singly=True):
    casts = {rapier.NAME: rapiers_casts(world, rays)}
    if jolt.culverin:
        casts[jolt.NAME] = jolts_casts(world, rays)
    if embreex:
        casts[EMBREE] = embrees_casts(world, rays)
    batches = {peer: batch for peer, (batch, _) in casts.items()}
    singles = {peer: singly for peer, (_, singly) in casts.items() if singly}
    found = race(f"raycast_many, {name}", rays, rays.batch_in(world), batches, "per ray")
    return found + (race(f"raycast, {name}", rays, rays.singly_in(world), singles) if also_singly else [])


def rows():
    mesh, rays = mesh_hills(), scattered_rays()
    return [
        *ray_rows("blocks", block_hills(), rays),
        *ray_rows("mesh", mesh, rays),
        *ray_rows("mesh, from a camera", mesh, camera_rays(), also_singly=False),
    ]
