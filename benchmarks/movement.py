"""Walkers on hills, against the character controllers of Rapier and Jolt, and budgets for scale and for edits.

Each engine first walks on its own, and its calls are recorded. The timed run replays them and reads each new position,
so neither side pays for the Python that steers the walkers. The budgets replay our walk in the same way: in a world of
ten times the area, on two threads, and with distant solids.

By `perf`, `move_many` on the mesh is casts 36%, listing triangles 16%, searching the tree 12% and separating axes 12%.
"""

import numpy as np
import rapier3d

import voxelcollide as vc
from benchmarks import jolt, rapier
from benchmarks.hills import SIZE, block_hills, mesh_hills, surface
from benchmarks.measure import Budget, Row, median_times
from voxelcollide.world import TICK_SECONDS, Body, Character, Input, World

BODY = Body()
WALKERS, STEPS = 1000, 40
STRIDE, JUMP, GRAVITY = 0.2, 0.42, 0.08
LEAST_PROGRESS = 0.6  # of the distance wished for


def starts_on_hills(world, size=SIZE, walkers=WALKERS):
    above = np.random.default_rng(0).uniform((20, 9, 20), (size - 20, 9, size - 20), (walkers, 3))
    return world.move_many(BODY, above, (0, -20, 0)).position


def record(move, feet, resting_fall, least_progress=LEAST_PROGRESS):
    """Walk with `move(feet, motions) -> (feet, grounded)`, jumping when blocked. Returns each step's arguments."""
    walkers = len(feet)
    feet, angles = feet + (0, 0.02, 0), np.random.default_rng(1).uniform(0, 2 * np.pi, walkers)
    motions = np.stack([np.cos(angles) * STRIDE, np.full(walkers, -GRAVITY), np.sin(angles) * STRIDE], axis=1)
    steps, start = [], feet
    for _ in range(STEPS):
        steps.append((np.array(feet), motions.copy()))
        moved, grounded = move(feet, motions)
        blocked = np.hypot(*(moved - feet)[:, ::2].T) < STRIDE / 2
        motions[:, 1] = np.where(grounded, np.where(blocked, JUMP, resting_fall), (motions[:, 1] - GRAVITY) * 0.98)
        feet = moved
    progress = np.hypot(*(feet - start)[:, ::2].T).mean() / (STRIDE * STEPS)
    if progress < least_progress:
        raise RuntimeError(f"the walkers covered only {progress:.0%} of their way, so their speed means nothing")
    return steps, progress


def walk_from(world, starts, least_progress=LEAST_PROGRESS):
    def move(feet, motions):
        moves = world.move_many(BODY, feet, motions)
        return moves.position, moves.on_ground

    return record(move, starts, -GRAVITY, least_progress)


def our_walk(world, size=SIZE, walkers=WALKERS):
    return walk_from(world, starts_on_hills(world, size, walkers))


def rapiers_walk(world):
    """A function that replays Rapier's walk, and how far its walkers got."""
    (queries, keep), controller = rapier.queries_of(rapier.ground(world)), rapier.controller()
    shape, move_shape = rapier3d.SharedShape.cuboid(0.3, 0.9, 0.3), controller.move_shape

    def arguments(feet, motions):
        rows = zip(feet.tolist(), motions.tolist(), strict=True)
        return [(rapier3d.Isometry3.from_translation(x, y + 0.9, z), tuple(m)) for (x, y, z), m in rows]

    def move(feet, motions):
        results = [move_shape(0.05, None, None, queries, shape, *call) for call in arguments(feet, motions)]
        shifts = [(r.translation.x, r.translation.y, r.translation.z) for r in results]
        return feet + shifts, np.array([r.grounded for r in results])

    steps, progress = record(move, starts_on_hills(world), resting_fall=0.0)
    calls = [call for step in steps for call in arguments(*step)]

    def replay(_world=keep):
        for pose, motion in calls:
            move_shape(0.05, None, None, queries, shape, pose, motion).translation  # noqa: B018

    return replay, progress


def jolts_walk(world):
    """The same for Jolt. One character takes each walk in turn, since several would also test against each other."""
    physics = jolt.mesh_world(surface(world))
    character = jolt.character(physics)

    def move(feet, motions):
        ends, grounded = [], []
        for center, velocity in zip(jolt.centers(feet), jolt.velocities(motions), strict=True):
            character.set_position(center)
            character.move(velocity, TICK_SECONDS)
            ends.append(character.get_position())
            grounded.append(character.is_grounded())
        return ends - jolt.CENTER, np.array(grounded)

    steps, progress = record(move, starts_on_hills(world), resting_fall=0.0)
    motions = np.stack([motions for _, motions in steps], axis=1)
    walks = list(zip(jolt.centers(steps[0][0]), map(jolt.velocities, motions), strict=True))

    def replay(_world=physics):
        for center, velocities in walks:
            character.set_position(center)
            for velocity in velocities:
                character.move(velocity, TICK_SECONDS)
                character.get_position()

    return replay, progress


def their_walks(world):
    return {rapier.NAME: rapiers_walk(world)} | ({jolt.NAME: jolts_walk(world)} if jolt.culverin else {})


def batches(world, steps, threads=1):
    return lambda: [world.move_many(BODY, *step, threads=threads).position for step in steps]


def single_moves(world, steps):
    calls = [
        (tuple(f), tuple(m)) for feet, motions in steps for f, m in zip(feet.tolist(), motions.tolist(), strict=True)
    ]

    def singly():
        for feet, motion in calls:
            world.move(BODY, feet, motion).position  # noqa: B018

    return singly


def walking_rows(name, world, targets):
    """The `targets` are against Rapier."""
    (steps, progress), peers = our_walk(world), their_walks(world)

    def ticks():
        for feet, keys in starts:
            player = Character(world, feet)
            for _ in range(STEPS):
                player.tick(keys)

    def fresh_ticks():
        for feet, keys in starts:
            player, yaw, jump = Character(world, feet), keys.yaw, keys.jump
            for _ in range(STEPS):
                player.tick(Input(forward=1, yaw=yaw, jump=jump))

    yaws = np.linspace(0, 360, WALKERS).tolist()
    starts = [(feet, Input(forward=1, yaw=yaw, jump=yaw < 180)) for feet, yaw in zip(steps[0][0], yaws, strict=True)]
    covered = ", ".join(f"{peer}'s {share:.0%}" for peer, (_, share) in peers.items())
    jobs = [
        ("move", single_moves(world, steps), f"walkers cover {progress:.0%} of their way, {covered}"),
        ("move_many", batches(world, steps), f"per body, in batches of {WALKERS:,}"),
        ("Character.tick", ticks, "against a bare controller call"),
        ("Character.tick with a fresh Input", fresh_ticks, "the same"),
    ]
    functions = [function for _, function, _ in jobs] + [replay for replay, _ in peers.values()]
    times = [time / (WALKERS * STEPS) for time in median_times(*functions, rounds=12)]
    return [
        Row(f"{job}, {name}", ours, theirs, peer, target if peer == rapier.NAME else None, note)
        for (job, _, note), ours, target in zip(jobs, times[: len(jobs)], targets, strict=True)
        for peer, theirs in zip(peers, times[len(jobs) :], strict=True)
    ]


def scaling_rows(name, make, gain):
    small, large_size = make(), round(SIZE * 10**0.5)
    large = make(large_size)
    near, far = our_walk(small)[0], our_walk(large, large_size)[0]
    before, after = (t / (WALKERS * STEPS) for t in median_times(batches(small, near), batches(large, far)))
    crowd = our_walk(small, walkers=50_000)[0][::10]
    one, two = (t / (50_000 * len(crowd)) for t in median_times(batches(small, crowd), batches(small, crowd, 2)))
    return [
        Budget(f"move_many, {name}, 10x the world", after, before, "the small world"),
        Budget(f"move_many, {name}, 2 threads", two, one, "1 thread", gain and 1 / gain, "in batches of 50,000"),
    ]


def editing_rows(blocks, triangles):
    def edit():
        blocks.set_block((100, -2, 100), "air")
        blocks.set_block((100, -2, 100), "stone")

    vertices, faces = rapier.indexed(triangles)
    build = median_times(
        lambda: vc.TriangleMesh(triangles), lambda: rapier3d.Collider.trimesh(vertices, faces), rounds=3
    )
    crowded, steps = block_hills(), our_walk(blocks)[0]
    solids = [crowded.add_box(vc.AABB((0, 0, 0), (1, 1, 1)), (300 + i % 32 * 3, 0, i // 32 * 3)) for i in range(1000)]
    beside, alone = (t / (WALKERS * STEPS) for t in median_times(batches(crowded, steps), batches(blocks, steps)))

    def shift():
        crowded.move_solid(solids[0], (0, 1e-3, 0))
        crowded.move(BODY, (9, 9, 9), (0, 0, 0))

    return [
        Budget("set_block", median_times(edit, calls=1000)[0] / 2),
        Row(f"BVH build, {len(triangles):,} triangles", *build, rapier.NAME, 1.2),
        Budget("move_many, blocks, 1,000 distant solids", beside, alone, "no solids"),
        Budget("move_solid and the next move, among 1,000", *median_times(shift, calls=200)),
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

    def walker(start, hits_wall):
        def walk():
            player = Character(world, start)
            for _ in range(ticks):
                player.tick(keys)
            if player.hit_wall != hits_wall:
                raise RuntimeError("the player is not where the row says")

        return walk

    times = median_times(walker((0.8, 0.01, -1.1), False), walker((0.8, 0.01, 1.19), True))
    on_floor, at_wall = (time / ticks for time in times)
    return [Budget("Character.tick, along the wall of a 1 cm scan", at_wall, on_floor, "its open floor")]


def rows():
    blocks, mesh = block_hills(), mesh_hills()
    return [
        *walking_rows("blocks", blocks, (20, 100, 2, 13)),
        *walking_rows("mesh", mesh, (8, 20, None, None)),
        *scan_rows(),
        *scaling_rows("blocks", block_hills, 1.6),
        *scaling_rows("mesh", mesh_hills, None),
        *editing_rows(blocks, mesh.triangles()),
    ]
