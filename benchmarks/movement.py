"""Walkers on hills, against Rapier's character controller.

Each engine first walks on its own, and its calls are recorded. The timed run replays them and reads each new position,
so neither side pays for the Python that steers the walkers.
"""

import numpy as np
import rapier3d

import voxelcollide as vc
from benchmarks import rapier
from benchmarks.hills import SIZE, block_hills, mesh_hills
from benchmarks.measure import Row, best_times
from voxelcollide.world import Body, Character, Input, World

BODY = Body()
WALKERS, STEPS = 1000, 40
STRIDE, JUMP, GRAVITY = 0.2, 0.42, 0.08
LEAST_PROGRESS = 0.6  # of the distance wished for


def record(move, world, size, resting_fall, walkers=WALKERS):
    """Walk with `move(feet, motions) -> (feet, grounded)`, jumping when blocked. Returns each step's arguments."""
    rng = np.random.default_rng(0)
    feet = world.move_many(
        BODY, rng.uniform((20, 9, 20), (size - 20, 9, size - 20), (walkers, 3)), (0, -20, 0)
    ).position
    feet, angles = feet + (0, 0.02, 0), rng.uniform(0, 2 * np.pi, walkers)
    motions = np.stack([np.cos(angles) * STRIDE, np.full(walkers, -GRAVITY), np.sin(angles) * STRIDE], axis=1)
    steps, start = [], feet
    for _ in range(STEPS):
        steps.append((np.array(feet), motions.copy()))
        moved, grounded = move(feet, motions)
        blocked = np.hypot(*(moved - feet)[:, ::2].T) < STRIDE / 2
        motions[:, 1] = np.where(grounded, np.where(blocked, JUMP, resting_fall), (motions[:, 1] - GRAVITY) * 0.98)
        feet = moved
    progress = np.hypot(*(feet - start)[:, ::2].T).mean() / (STRIDE * STEPS)
    if progress < LEAST_PROGRESS:
        raise RuntimeError(f"the walkers covered only {progress:.0%} of their way, so their speed means nothing")
    return steps, progress


def our_walk(world, size=SIZE, walkers=WALKERS):
    def move(feet, motions):
        moves = world.move_many(BODY, feet, motions)
        return moves.position, moves.on_ground

    return record(move, world, size, -GRAVITY, walkers)


def their_walk(world, collider):
    """A function that replays Rapier's walk, and how far its walkers got."""
    (queries, keep), controller = rapier.queries_of(collider), rapier.controller()
    shape, move_shape = rapier3d.SharedShape.cuboid(0.3, 0.9, 0.3), controller.move_shape

    def arguments(feet, motions):
        rows = zip(feet.tolist(), motions.tolist(), strict=True)
        return [(rapier3d.Isometry3.from_translation(x, y + 0.9, z), rapier3d.Vec3(*m)) for (x, y, z), m in rows]

    def move(feet, motions):
        results = [move_shape(0.05, None, None, queries, shape, *call) for call in arguments(feet, motions)]
        shifts = [(r.translation.x, r.translation.y, r.translation.z) for r in results]
        return feet + shifts, np.array([r.grounded for r in results])

    steps, progress = record(move, world, SIZE, resting_fall=0.0)
    calls = [call for step in steps for call in arguments(*step)]

    def replay(_world=keep):
        for pose, motion in calls:
            move_shape(0.05, None, None, queries, shape, pose, motion).translation  # noqa: B018

    return replay, progress


def batches(world, steps, threads=1):
    return lambda: [world.move_many(BODY, *step, threads=threads).position for step in steps]


def walking_rows(name, world, collider, targets):
    (steps, progress), (theirs, their_progress) = our_walk(world), their_walk(world, collider)
    calls = [
        (tuple(f), tuple(m)) for feet, motions in steps for f, m in zip(feet.tolist(), motions.tolist(), strict=True)
    ]

    def singly():
        for feet, motion in calls:
            world.move(BODY, feet, motion).position  # noqa: B018

    def ticks():
        for feet, keys in starts:
            player = Character(world, feet)
            for _ in range(STEPS):
                player.tick(keys)

    yaws = np.linspace(0, 360, WALKERS)
    starts = [(feet, Input(forward=1, yaw=yaw, jump=yaw < 180)) for feet, yaw in zip(steps[0][0], yaws, strict=True)]
    peer, single, batch, tick = (
        t / len(calls) for t in best_times(theirs, singly, batches(world, steps), ticks, rounds=12)
    )
    note = f"walkers cover {progress:.0%} of their way, Rapier's {their_progress:.0%}"
    return [
        Row(f"move, {name}", single, peer, rapier.NAME, targets[0], note),
        Row(f"move_many, {name}", batch, peer, rapier.NAME, targets[1], f"per body, in batches of {WALKERS:,}"),
        Row(f"Character.tick, {name}", tick, peer, rapier.NAME, targets[2], "against a bare controller call"),
    ]


def scaling_rows(name, make, gain):
    small, large_size = make(), round(SIZE * 10**0.5)
    large = make(large_size)
    near, far = our_walk(small)[0], our_walk(large, large_size)[0]
    before, after = (t / (WALKERS * STEPS) for t in best_times(batches(small, near), batches(large, far)))
    crowd = our_walk(small, walkers=50_000)[0][::10]
    one, two = (t / (50_000 * len(crowd)) for t in best_times(batches(small, crowd), batches(small, crowd, 2)))
    return [
        Row(f"move_many, {name}, 10x the world", after, before, "the small world"),
        Row(f"move_many, {name}, 2 threads", two, one, "1 thread", gain, "in batches of 50,000"),
    ]


def ray_rows(name, world, collider):
    rng, count, (queries, _keep) = np.random.default_rng(0), 5000, rapier.queries_of(collider)
    origins = rng.uniform((20, 6, 20), (SIZE - 20, 12, SIZE - 20), (count, 3))
    directions = rng.normal(size=(count, 3))
    directions[:, 1] = -np.abs(directions[:, 1])
    directions /= np.linalg.norm(directions, axis=1)[:, None]
    pairs = list(zip(map(tuple, origins.tolist()), map(tuple, directions.tolist()), strict=True))
    rays = [rapier3d.Ray(*pair) for pair in pairs]

    def theirs():
        return [queries.cast_ray_and_get_normal(ray, 60.0, True) for ray in rays]

    expected = [hit[1].time_of_impact if hit else np.inf for hit in theirs()]
    if np.isclose(world.raycast_many(origins, directions, 60).distance, expected, atol=1e-2).mean() < 0.999:
        raise RuntimeError("the rays disagree with Rapier's")
    times = best_times(
        theirs, lambda: world.raycast_many(origins, directions, 60), lambda: [world.raycast(*p, 60.0) for p in pairs]
    )
    peer, batch, single = (time / count for time in times)
    return [
        Row(f"raycast_many, {name}", batch, peer, rapier.NAME, 5, "per ray"),
        Row(f"raycast, {name}", single, peer, rapier.NAME, 1.5),
    ]


def editing_rows(blocks, triangles):
    def edit():
        blocks.set_block((100, -2, 100), "air")
        blocks.set_block((100, -2, 100), "stone")

    vertices, faces = rapier.indexed(triangles)
    build = best_times(lambda: vc.TriangleMesh(triangles), lambda: rapier3d.Collider.trimesh(vertices, faces), rounds=3)
    crowded, steps = block_hills(), our_walk(blocks)[0]
    solids = [crowded.add_box(vc.AABB((0, 0, 0), (1, 1, 1)), (300 + i % 32 * 3, 0, i // 32 * 3)) for i in range(1000)]
    beside, alone = (t / (WALKERS * STEPS) for t in best_times(batches(crowded, steps), batches(blocks, steps)))

    def shift():
        crowded.move_solid(solids[0], (0, 1e-3, 0))
        crowded.move(BODY, (9, 9, 9), (0, 0, 0))

    return [
        Row("set_block", best_times(edit, calls=1000)[0] / 2),
        Row(f"BVH build, {len(triangles):,} triangles", *build, rapier.NAME, 1.2),
        Row("move_many, blocks, 1,000 distant solids", beside, alone, "no solids"),
        Row("move_solid and the next move, among 1,000", *best_times(shift, calls=200)),
    ]


def scan_rows():
    """A floor and a wall of 1 cm triangles, with 2 mm of noise."""
    x, z = np.meshgrid(*[np.linspace(-1.5, 1.5, 301)] * 2, indexing="ij")
    points = np.stack([x, np.random.default_rng(0).normal(0, 0.002, x.shape), z], axis=-1)
    a, b, c, d = points[:-1, :-1], points[1:, :-1], points[1:, 1:], points[:-1, 1:]
    floor = np.concatenate([np.stack(half, axis=-2).reshape(-1, 3, 3) for half in ((a, b, c), (a, c, d))])
    world = World()
    world.add_mesh(np.concatenate([floor, floor[:, :, [0, 2, 1]] + (0, 1.5, 1.5)]))
    keys = Input(forward=1, yaw=10)
    ticks = 10

    def walk_from(start, hits_wall):
        def walk():
            player = Character(world, start)
            for _ in range(ticks):
                player.tick(keys)
            if player.hit_wall != hits_wall:
                raise RuntimeError("the player is not where the row says")

        return walk

    times = best_times(walk_from((0.8, 0.01, -1.1), False), walk_from((0.8, 0.01, 1.19), True))
    on_floor, at_wall = (time / ticks for time in times)
    return [Row("Character.tick, along the wall of a 1 cm scan", at_wall, on_floor, "its open floor")]


def rows():
    blocks, mesh = block_hills(), mesh_hills()
    voxels, trimesh = rapier.voxel_collider(blocks.occupied_cells()), rapier.mesh_collider(mesh.triangles())
    return [
        *walking_rows("blocks", blocks, voxels, (10, 100, 2)),
        *walking_rows("mesh", mesh, trimesh, (8, 20, None)),
        *scan_rows(),
        *ray_rows("mesh", mesh, trimesh),
        *ray_rows("blocks", blocks, voxels),
        *scaling_rows("blocks", block_hills, 1.6),
        *scaling_rows("mesh", mesh_hills, None),
        *editing_rows(blocks, mesh.triangles()),
    ]
