"""A game's frame as a plain Python loop, with us, with Rapier and with Jolt: mobs chase a player, and items lie about.

The budget is our frame on blocks beside its `step` alone. Most of the rest is the loop's own Python: of a frame of 500
and 500, `perf` gives CPython 48%, the C library 13% (`atan2` alone 5%) and our compiled code 33%.
"""

import math

import numpy as np
import rapier3d

from benchmarks import jolt, rapier
from benchmarks.hills import SIZE, block_hills, mesh_hills, surface
from benchmarks.measure import Budget, Row, median_times
from benchmarks.movement import GRAVITY, JUMP, starts_on_hills
from tests.support.scenes import ITEM
from voxelcollide.world import MINECRAFT, TICK_SECONDS, Entities, look_angles

STRIDE, DRAG = 0.216, 0.98  # of a Minecraft walker, in a tick
HALF, ITEM_GRAVITY, ITEM_FRICTION = 0.125, (0, -0.04 / TICK_SECONDS**2, 0), 1.2
REACH = 1.5
SETTLING, CALLS, ROUNDS = 60, 5, 15
LEAST_ADVANCE = 5  # blocks
MOST_DIFFERENCE = 0.25  # between a peer's advance and ours


class OurGame:
    """The mobs start far enough from the player that few crowd, which would make the step dearer."""

    def __init__(self, world, count):
        entities, places = Entities(world), starts_on_hills(world, walkers=2 * count)
        self.entities = entities
        self.player = entities.character(entities.create((SIZE / 2, 9, SIZE / 2), profile=MINECRAFT))
        self.mobs = entities.create_many(places[:count], profile=MINECRAFT).tolist()
        self.items = entities.create_many(places[count:], collider=ITEM, dynamic=True).tolist()
        for _ in range(SETTLING):
            entities.step()

    def frame(self):
        entities, target, within_reach = self.entities, self.player.position, []
        for mob in self.mobs:
            yaw, _ = look_angles(target - entities.get(mob).position)
            entities.set_inputs(mob, forward=1, yaw=yaw, jump=entities.get_status(mob).hit_wall)
        for item in self.items:
            if math.dist(entities.get(item).position, target) < REACH:
                within_reach.append(item)
        entities.step()

    def mob_feet(self):
        return self.entities.get_positions(self.mobs)

    def item_centers(self):
        return self.entities.get_positions(self.items) + (0, HALF, 0)


class RapiersGame:
    """A mob is only a centre and a vertical speed, and no body, so that the step has nothing to do for it."""

    def __init__(self, world, target, feet, item_centers):
        self.physics = physics = rapier3d.PhysicsWorld(gravity=ITEM_GRAVITY)  # its default threads step fastest
        physics.integration_parameters.dt = TICK_SECONDS
        physics.add_collider(rapier.ground(world))
        box = rapier3d.Collider.cuboid(HALF, HALF, HALF).friction(ITEM_FRICTION)
        bodies = [rapier3d.RigidBody.dynamic(translation=tuple(center)) for center in item_centers.tolist()]
        handles = [physics.add_body(body.enabled_rotations((False, False, False)), [box]) for body in bodies]
        for _ in range(SETTLING):
            physics.step()
        self.items = [physics.rigid_bodies[handle] for handle in handles]  # live views, which save a look-up
        self.target, self.mobs = target, [[*center, -GRAVITY] for center in jolt.centers(feet)]
        self.controller, self.shape = rapier.controller(), rapier3d.SharedShape.cuboid(0.3, 0.9, 0.3)
        self.only_ground = rapier3d.QueryFilter.only_fixed()

    def frame(self):
        queries, shape, only_ground = self.physics.query_pipeline, self.shape, self.only_ground
        move, pose = self.controller.move_shape, rapier3d.Isometry3.from_translation
        target, within_reach = self.target, []
        for mob in self.mobs:
            x, y, z, rise = mob
            dx, dz = target[0] - x, target[2] - z
            scale = STRIDE / (math.hypot(dx, dz) or 1)
            wish = dx * scale, rise, dz * scale
            moved = move(TICK_SECONDS, None, None, queries, shape, pose(x, y, z), wish, only_ground)
            dx, dy, dz = moved.translation.to_tuple()
            rise = (rise - GRAVITY) * DRAG
            if moved.grounded:
                rise = JUMP if math.hypot(dx, dz) < STRIDE / 2 else 0.0
            mob[:] = x + dx, y + dy, z + dz, rise
        for item in self.items:
            if math.dist(item.translation.to_tuple(), target) < REACH:
                within_reach.append(item)
        self.physics.step()

    def mob_feet(self):
        return np.array(self.mobs)[:, :3] - jolt.CENTER

    def item_centers(self):
        return np.array([item.translation.to_tuple() for item in self.items])


class JoltsGame:
    """One character moves each mob in turn. With one for each, all test against all, and 500 are far slower."""

    def __init__(self, world, target, feet, item_centers):
        self.physics = physics = jolt.mesh_world(surface(world), gravity=ITEM_GRAVITY)
        upright = jolt.culverin.DOF_TRANSLATION_X | jolt.culverin.DOF_TRANSLATION_Y | jolt.culverin.DOF_TRANSLATION_Z
        box = {"size": (HALF,) * 3, "friction": ITEM_FRICTION, "allowed_dofs": upright, "category": 2, "mask": 1}
        # Without `ccd`, one that slips off a ledge can fall through the ground, and keep the step awake.
        self.items = [physics.create_body(tuple(center), ccd=True, **box) for center in item_centers.tolist()]
        self.character = jolt.character(physics)
        physics.set_collision_filter(self.character.handle, 4, 1)  # like the items, it meets only the ground
        for _ in range(SETTLING):
            physics.step(TICK_SECONDS)
        self.target, self.mobs = target, [[center, -GRAVITY] for center in jolt.centers(feet)]

    def frame(self):
        physics, character, target, within_reach = self.physics, self.character, self.target, []
        speed = STRIDE / TICK_SECONDS
        for mob in self.mobs:
            center, rise = mob
            dx, dz = target[0] - center[0], target[2] - center[2]
            scale = speed / (math.hypot(dx, dz) or 1)
            character.set_position(center)
            character.move((dx * scale, rise / TICK_SECONDS, dz * scale), TICK_SECONDS)
            end = character.get_position()
            rise = (rise - GRAVITY) * DRAG
            if character.is_grounded():
                rise = JUMP if math.hypot(end[0] - center[0], end[2] - center[2]) < STRIDE / 2 else 0.0
            mob[:] = end, rise
        positions = memoryview(physics.positions)  # quicker than `get_position`
        for item in self.items:
            first = 4 * physics.get_index(item)
            if math.dist((positions[first], positions[first + 1], positions[first + 2]), target) < REACH:
                within_reach.append(item)
        positions.release()
        physics.step(TICK_SECONDS)

    def mob_feet(self):
        return np.array([center for center, _ in self.mobs]) - jolt.CENTER

    def item_centers(self):
        return np.array([self.physics.get_position(item) for item in self.items])


def advance(game, starts, target):
    """How much nearer the player the mobs have come, on average."""
    before, after = (np.hypot(*(feet - target)[:, ::2].T).mean() for feet in (starts, game.mob_feet()))
    if before - after < LEAST_ADVANCE:
        raise RuntimeError(f"the mobs of {type(game).__name__} do not come toward the player")
    return before - after


def frame_rows(name, world, count):
    ours = OurGame(world, count)
    target, starts, items = tuple(ours.player.position), ours.mob_feet(), ours.item_centers()
    makers = {rapier.NAME: RapiersGame} | ({jolt.NAME: JoltsGame} if jolt.culverin else {})
    lift = 0, 0.02, 0  # the peers keep a gap to the ground
    peers = {peer: make(world, target, starts + lift, items + lift) for peer, make in makers.items()}
    time, *theirs = median_times(ours.frame, *(game.frame for game in peers.values()), calls=CALLS, rounds=ROUNDS)
    way = advance(ours, starts, target)
    note = f"mobs advance {way:.1f} blocks"
    for peer, game in peers.items():
        their_way = advance(game, starts, target)
        if abs(their_way / way - 1) > MOST_DIFFERENCE:
            raise RuntimeError(f"{note}, but {peer}'s {their_way:.1f}, so the work is not the same")
        if (np.linalg.norm(game.item_centers() - items, axis=1) < HALF).mean() < 0.95:
            raise RuntimeError(f"{peer}'s items do not lie where ours do")
        note += f", {peer}'s {their_way:.1f}"
    job = f"{count} mobs and {count} items, {name}"
    return [Row(job, time, each, peer, note=note) for peer, each in zip(peers, theirs, strict=True)]


def loop_budget(world, count, most):
    game = OurGame(world, count)
    starts = game.mob_feet()
    times = median_times(game.frame, game.entities.step, calls=5, rounds=11)
    advance(game, starts, tuple(game.player.position))
    return Budget(f"a frame of {count} mobs and {count} items", *times, "its step alone", most)


def rows():
    worlds = {"blocks": block_hills(), "mesh": mesh_hills()}
    found = [row for name, world in worlds.items() for count in (50, 500) for row in frame_rows(name, world, count)]
    return [*found, loop_budget(worlds["blocks"], 50, None), loop_budget(worlds["blocks"], 500, 4)]
