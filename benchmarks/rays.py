"""Rays on the hills, against Rapier, Jolt and Embree."""

import numpy as np
import rapier3d

from benchmarks import jolt, rapier
from benchmarks.hills import SIZE, block_hills, mesh_hills
from benchmarks.measure import Row, best_times, optional_peer

REACH, ROUNDS = 60.0, 15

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
        return [time / len(self.pairs) for time in best_times(*functions, rounds=ROUNDS)]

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


def rapier_rows(name, world, collider, rays):
    queries, _keep = rapier.queries_of(collider)
    their_rays = [rapier3d.Ray(*pair) for pair in rays.pairs]

    def theirs():
        for ray in their_rays:
            queries.cast_ray_and_get_normal(ray, REACH, True)

    hits = [queries.cast_ray_and_get_normal(ray, REACH, True) for ray in their_rays]
    rays.check(world, [hit[1].time_of_impact if hit else np.inf for hit in hits], rapier.NAME)
    peer, batch, single = rays.times(theirs, rays.batch_in(world), rays.singly_in(world))
    return [
        Row(f"raycast_many, {name}", batch, peer, rapier.NAME, 5, "per ray"),
        Row(f"raycast, {name}", single, peer, rapier.NAME, 1.5),
    ]


def jolt_rows(world, rays):
    physics = jolt.mesh_world(world.triangles())
    origins, directions = (array.ravel() for array in rays.narrow)

    def theirs():
        return physics.raycast_batch(origins, directions, REACH)

    hits, singles = np.frombuffer(theirs(), jolt.HIT), [physics.raycast(*pair, REACH) for pair in rays.pairs]
    rays.check(world, np.where(hits["body"], hits["fraction"] * REACH, np.inf), jolt.NAME)
    rays.check(world, [hit[1] * REACH if hit else np.inf for hit in singles], jolt.NAME)
    return [
        Row("raycast_many, mesh", *rays.times(rays.batch_in(world), theirs), jolt.NAME, note="per ray"),
        Row("raycast, mesh", *rays.times(rays.singly_in(world), rays.singly_in(physics)), jolt.NAME, 1.3),
    ]


def embree_row(name, world, rays, target):
    from embreex import mesh_construction, rtcore_scene

    scene, (vertices, faces) = rtcore_scene.EmbreeScene(), rapier.indexed(world.triangles())
    mesh_construction.TriangleMesh(scene, vertices, faces.astype(np.int32))
    reaches = np.full(len(rays.pairs), REACH, np.float32)

    def theirs():
        return scene.run(*rays.narrow, dists=reaches.copy(), query="DISTANCE")  # it writes into `dists`

    distances = theirs()
    rays.check(world, np.where(distances < REACH, distances, np.inf), "Embree")
    return Row(
        name, *rays.times(rays.batch_in(world), theirs), "Embree", target, "per ray; Embree gives only distances"
    )


def rows():
    blocks, mesh, rays = block_hills(), mesh_hills(), scattered_rays()
    found = rapier_rows("blocks", blocks, rapier.voxel_collider(blocks.occupied_cells()), rays)
    found += rapier_rows("mesh", mesh, rapier.mesh_collider(mesh.triangles()), rays)
    if jolt.culverin:
        found += jolt_rows(mesh, rays)
    if embreex:
        found.append(embree_row("raycast_many, mesh", mesh, rays, 1))
        found.append(embree_row("raycast_many, mesh, from a camera", mesh, camera_rays(), None))
    return found
