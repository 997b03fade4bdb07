"""Calls on one entity or one solid, against the same on Rapier's rigid bodies.

The calls that are still Python take 0.1 to 0.5 ms, and are not timed here: `configure`, creating a solid entity, and a
step in which a solid entity moves.
"""

import itertools

import numpy as np
import rapier3d

import voxelcollide as vc
from benchmarks import rapier
from benchmarks.measure import Row, median_times
from voxelcollide.world import MINECRAFT, TICK_SECONDS, Entities, World

COUNT, FEW = 100, 10
HALF, GRAVITY = 0.25, 0.04
BOX = vc.AABB((-HALF,) * 3, (HALF,) * 3)
PLACES = [(number % 10 * 2.0, HALF, number // 10 * 2.0) for number in range(COUNT)]


def our_floor():
    world = World()
    world.fill((-32, -1, -32), (31, -1, 31), "stone")
    return world


def their_floor():
    """With the default pool of threads: after `set_num_threads(1)`, a small step takes several times as long."""
    physics = rapier3d.PhysicsWorld(gravity=(0, -GRAVITY / TICK_SECONDS**2, 0))
    physics.integration_parameters.dt = TICK_SECONDS
    physics.add_collider(rapier3d.Collider.cuboid(32, 0.5, 32).translation((0, -0.5, 0)).friction(0))
    return physics


def their_boxes(physics, places):
    box, upright = rapier3d.Collider.cuboid(HALF, HALF, HALF).friction(0), (False, False, False)
    bodies = [rapier3d.RigidBody.dynamic(translation=place).enabled_rotations(upright) for place in places]
    return [physics.add_body(body, colliders=[box]) for body in bodies]


def check(ours, theirs, what):
    if not np.allclose(ours, [(each.x, each.y, each.z) for each in theirs], atol=1e-4):
        raise RuntimeError(f"the {what} disagree with Rapier's")


def row(name, ours, theirs, target, note=""):
    times = median_times(ours, theirs, calls=10, rounds=15)
    return Row(name, *(time / COUNT for time in times), rapier.NAME, target, note)


def field_rows():
    entities, physics = Entities(our_floor()), their_floor()
    items = entities.create_many(PLACES, collider=BOX, dynamic=True).tolist()
    mobs = entities.create_many(PLACES, profile=MINECRAFT).tolist()
    handles, bodies = their_boxes(physics, PLACES), physics.rigid_bodies
    velocity = 0.1, 0.2, 0.3  # Rapier takes a tuple twice as fast as its own Vec3

    def get():
        for item in items:
            entities.get(item).position  # noqa: B018

    def get_positions():
        for item in items:
            entities.get_positions(item)

    def their_get():
        for handle in handles:
            bodies[handle].translation  # noqa: B018

    def set_velocities():
        for item in items:
            entities.set_velocities(item, velocity)

    def set_inputs():
        for mob in mobs:
            entities.set_inputs(mob, forward=1, yaw=30.0)

    def their_set():
        for handle in handles:
            bodies[handle].linvel = velocity

    found = [
        row("read one position, get(id).position", get, their_get, 0.5),
        row("read one position, get_positions(id)", get_positions, their_get, 0.5),
        row("set one velocity", set_velocities, their_set, 0.5),
        row("set one input", set_inputs, their_set, 0.5, "against setting a velocity"),
    ]
    check(entities.get_positions(items), [bodies[handle].translation for handle in handles], "positions")
    check(entities.get_velocities(items), [bodies[handle].linvel for handle in handles], "velocities")
    return found


def creation_row():
    entities, physics = Entities(our_floor()), their_floor()
    entities.create_many(PLACES, collider=BOX, dynamic=True)
    their_boxes(physics, PLACES)
    colliders = [rapier3d.Collider.cuboid(HALF, HALF, HALF)]

    def ours():
        for place in PLACES:
            entities.destroy(entities.create(place, collider=BOX, dynamic=True))

    def theirs():
        for place in PLACES:
            physics.remove_body(physics.add_body(rapier3d.RigidBody.dynamic(translation=place), colliders))

    return row("create and destroy", ours, theirs, 0.25, f"among {COUNT}")


def solid_row():
    world, physics = our_floor(), their_floor()
    solids = [world.add_box(BOX, place) for place in PLACES]
    colliders, bodies = [rapier3d.Collider.cuboid(HALF, HALF, HALF)], physics.rigid_bodies
    handles = [physics.add_body(rapier3d.RigidBody.kinematic_position_based(translation=p), colliders) for p in PLACES]
    world.raycast((0, 9, 0), (0, -1, 0), 9)  # as in a game, the solids have been queried before they move
    heights = [[(x, y + lift, z) for x, y, z in PLACES] for lift in (0.1, 0.2)]
    our_moves = itertools.cycle([list(zip(solids, places, strict=True)) for places in heights])
    their_moves = itertools.cycle([list(zip(handles, places, strict=True)) for places in heights])

    def ours():
        for solid, place in next(our_moves):
            world.place_solid(solid, position=place)

    def theirs():
        for handle, place in next(their_moves):
            bodies[handle].set_next_kinematic_translation(place)

    found = row("place_solid", ours, theirs, 0.25, f"among {COUNT}")
    physics.step()
    check([solid.position for solid in solids], [bodies[handle].translation for handle in handles], "solids")
    return found


def step_row():
    """The boxes slide without friction, too slowly to leave the query's region, so that none falls asleep."""
    entities, physics, speed = Entities(our_floor()), their_floor(), 2e-3
    sliding = {"dynamic": True, "gravity": GRAVITY, "friction": 0, "drag": 1, "velocity": (0, 0, speed)}
    ids = entities.create_many(PLACES[:FEW], collider=BOX, **sliding)
    handles, bodies, queries = their_boxes(physics, PLACES[:FEW]), physics.rigid_bodies, physics.query_pipeline
    for handle in handles:
        bodies[handle].linvel = (0, 0, speed / TICK_SECONDS)
        bodies[handle].activation = rapier3d.RigidBodyActivation.cannot_sleep()
    region = vc.AABB((3, 0.1, -1), (7, 1.1, 9))
    shape, pose = rapier3d.SharedShape.cuboid(2, 0.5, 5), rapier3d.Isometry3.from_translation(*region.center)

    def ours():
        entities.step()
        return entities.overlapping(region)

    def theirs():
        physics.step()
        found = []
        queries.intersect_shape(pose, shape, found.append)
        return found

    times = median_times(ours, theirs, calls=100, rounds=15)
    if not len(ours()) == len(theirs()) == 2:
        raise RuntimeError("the query disagrees with Rapier's")
    ends = [bodies[handle].translation.z for handle in handles]
    if not np.allclose(entities.get_positions(ids)[:, 2], ends, rtol=0.05):
        raise RuntimeError("the boxes do not slide as Rapier's do")
    return Row(f"a step of {FEW}, then a query", *times, rapier.NAME, 1)


def rows():
    return [*field_rows(), creation_row(), solid_row(), step_row()]
