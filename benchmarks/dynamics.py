"""Dynamic boxes that fall on the hills, against Rapier's unturning bodies, and budgets for rest and for contact.

Resting boxes are timed beside the same boxes bouncing. With distant edits, each step follows a `set_block` and a
`move_solid` 500 blocks away, and the time includes them. Crates that touch are moved by a solid in each step. They,
and the carts, are timed beside a tenth as many.

A step in which any crate is awake looks at all of them: with 10,000 asleep, it takes about 15 ms.
"""

import itertools

import numpy as np
import rapier3d

import voxelcollide as vc
from benchmarks import rapier
from benchmarks.hills import SIZE, block_hills, mesh_hills
from benchmarks.measure import Budget, Row, median_times
from voxelcollide.world import MINECRAFT, TICK_SECONDS, Entities, World

COUNT, TICKS = 10_000, 30
HALF, GRAVITY = 0.125, 0.04
ITEM = {"collider": vc.AABB((-HALF,) * 3, (HALF,) * 3), "dynamic": True, "gravity": GRAVITY}
DROPPED = {"kind": "item", "collider": ITEM["collider"]}
CRATE = ITEM | {"collider": vc.AABB((-0.5, 0, -0.5), (0.5, 1, 0.5)), "solid": True}
FEW_CRATES = 200
# For so many crates: their places, and the box of the solid that moves them.
TOUCHING = {
    "a row that a piston pushes": lambda n: ([(x, 0, 0) for x in range(n)], ((-2, 0, -1), (-0.5, 1, 1))),
    "the same, created from its far end": lambda n: (
        [(n - 1 - x, 0, 0) for x in range(n)],
        ((-2, 0, -1), (-0.5, 1, 1)),
    ),
    "a heap on one spot": lambda n: ([(0, 0, 0)] * n, ((0, -9, 0), (1, -8, 1))),
    "a stack on a raft": lambda n: ([(0, 1 + y, 0) for y in range(n)], ((-1, 0, -1), (1, 1, 1))),
    "cargo on a raft": lambda n: (np.indices((n // 20, 2, 10)).reshape(3, -1).T + (0, 1, 0), ((-1, 0, -1), (n, 1, 10))),
}


def starts():
    """So far apart that no two meet, since Rapier's boxes would collide with each other and ours would not."""
    x, z = np.indices((100, COUNT // 100)).reshape(2, -1) * (SIZE - 40) / 100 + 20
    return np.stack([x, np.random.default_rng(0).uniform(5, 8, COUNT), z], axis=1)


def falling_row(name, world, collider, components=ITEM):
    entities = Entities(world)
    ids = entities.create_many(starts(), **components)
    saved = entities.snapshot()
    physics = rapier3d.PhysicsWorld(gravity=(0, -GRAVITY / TICK_SECONDS**2, 0))
    physics.set_num_threads(1)
    physics.integration_parameters.dt = TICK_SECONDS
    physics.add_collider(collider)
    bodies = [
        physics.add_body(
            rapier3d.RigidBody.dynamic(translation=tuple(start)).enabled_rotations((False, False, False)),
            colliders=[rapier3d.Collider.cuboid(HALF, HALF, HALF).friction(1.2)],
        )
        for start in starts().tolist()
    ]
    their_saved = physics.snapshot()
    rounds = 5
    fresh = [rapier3d.PhysicsWorld.restore(their_saved) for _ in range(rounds + 1)]
    for each in fresh:
        each.set_num_threads(1)
    used = []

    def ours():
        entities.restore(saved)
        for _ in range(TICKS):
            entities.step()

    def theirs():
        used.append(fresh.pop())
        for _ in range(TICKS):
            used[-1].step()

    times = [time / TICKS for time in median_times(ours, theirs, rounds=rounds)]
    heights = np.array([used[-1].rigid_bodies[body].translation.y for body in bodies])
    agree = (np.abs(heights - entities.get_positions(ids)[:, 1]) < 0.3).mean()
    if agree < 0.9:
        raise RuntimeError(f"only {agree:.0%} of the boxes land where Rapier's do")
    note = f"mean of {TICKS} ticks; {agree:.0%} end within 0.3 of the height of Rapier's"
    return Row(f"step of {COUNT:,} falling boxes, {name}", *times, rapier.NAME, 5, note)


def resting_row(world, has_walker):
    resting, moving = Entities(world), Entities(world)
    ids = resting.create_many(starts(), **ITEM)
    moving.create_many(starts(), bounce=1, **ITEM)
    if has_walker:
        resting.create((9, 9, 9), profile=MINECRAFT)
    for _ in range(60):
        resting.step()
    if resting.get_velocities(ids).any():
        raise RuntimeError("the boxes have not come to rest")
    name = f"step of {COUNT:,} resting boxes" + " and a walker" * has_walker
    return Budget(name, *median_times(resting.step, moving.step, calls=20), "bouncing boxes", 1 / 20)


def undisturbed_row(is_solid):
    """Sleepers, while a block is set and a solid moves far away in each step."""
    steps, blocks = [], itertools.cycle(["stone", "dirt"])
    for bounce in 0, 1:
        world = block_hills()
        entities, lift = Entities(world), world.add_box(ITEM["collider"], (-500, 0, 0))
        entities.create_many(starts(), solid=is_solid, bounce=bounce, **ITEM)
        for _ in range(60):
            entities.step()

        def step(world=world, entities=entities, lift=lift):
            world.set_block((-500, 9, 0), next(blocks))
            world.move_solid(lift, (0, 0.01, 0))
            entities.step()

        steps.append(step)
    name = f"step of {COUNT:,} resting {'crates' if is_solid else 'boxes'}, after distant edits"
    return Budget(name, *median_times(*steps, calls=5), "bouncing ones", 1 / 5)


def touching_step(layout, count):
    world, (places, box) = World(), layout(count)
    world.fill((-9, -1, -9), (count + 9, -1, 9), "stone")
    entities, mover = Entities(world), world.add_box(vc.AABB(*box))
    entities.create_many(places, **CRATE)

    def step():
        world.move_solid(mover, (0.1, 0, 0))
        entities.step()

    return step


def touching_row(name):
    many, few = (touching_step(TOUCHING[name], count) for count in (10 * FEW_CRATES, FEW_CRATES))
    return Budget(f"step of {10 * FEW_CRATES:,} crates: {name}", *median_times(many, few, calls=4), f"{FEW_CRATES}", 15)


def carts_step(count, spacing):
    """Lines of 100 on boosters, which push each other. With no spacing they are a heap."""
    world = World()
    for z in range(count // 100):
        world.fill((-500, 0, 2 * z), (1000, 0, 2 * z), "powered_rail[powered=true,shape=east_west]")
    x, z = np.indices((100, count // 100)).reshape(2, -1) * spacing
    entities = Entities(world)
    entities.create_many(np.stack([x * 1.1, x * 0, 2 * z + 0.5], axis=1), kind="minecart", velocity=(0.2, 0, 0))
    return entities.step


def carts_row(name, spacing):
    times = median_times(carts_step(COUNT, spacing), carts_step(COUNT // 10, spacing), calls=4)
    return Budget(f"step of {COUNT:,} minecarts: {name}", *times, f"{COUNT // 10:,}", 15)


def rows():
    blocks, mesh = block_hills(), mesh_hills()
    return [
        falling_row("blocks", blocks, rapier.voxel_collider(blocks.occupied_cells())),
        falling_row("mesh", mesh, rapier.mesh_collider(mesh.triangles())),
        falling_row("of the kind item, blocks", blocks, rapier.voxel_collider(blocks.occupied_cells()), DROPPED),
        falling_row("of the kind item, mesh", mesh, rapier.mesh_collider(mesh.triangles()), DROPPED),
        resting_row(blocks, has_walker=False),
        resting_row(blocks, has_walker=True),
        undisturbed_row(is_solid=False),
        undisturbed_row(is_solid=True),
        *map(touching_row, TOUCHING),
        carts_row("trains", 1),
        carts_row("a heap on one spot", 0),
    ]
