"""Rapier, set up for speed: objects are made once, and only queries are timed."""

import numpy as np
import rapier3d as rapier

NAME = "Rapier"


def queries_of(collider):
    """The query pipeline of a world with one collider, and the world, which must outlive it."""
    world = rapier.PhysicsWorld()
    world.add_collider(collider)
    world.update_query_pipeline()
    return world.query_pipeline, world


def indexed(triangles):
    """The vertices and faces, as Rapier takes them."""
    vertices, faces = np.unique(triangles.reshape(-1, 3), axis=0, return_inverse=True)
    return vertices.astype(np.float32), faces.reshape(-1, 3).astype(np.uint32)


def mesh_collider(triangles):
    return rapier.Collider.trimesh(*indexed(triangles))


def voxel_collider(cells):
    return rapier.Collider.voxels((1.0, 1.0, 1.0), np.ascontiguousarray(cells, np.int32))


def ground(world):
    return voxel_collider(world.occupied_cells()) if world.chunks() else mesh_collider(world.triangles())


def controller():
    absolute = rapier.CharacterLength.absolute
    return rapier.KinematicCharacterController(
        offset=absolute(0.01),
        autostep=rapier.CharacterAutostep(absolute(0.6), absolute(0.05), False),
        snap_to_ground=absolute(0.2),
        max_slope_climb_angle=np.radians(50),
        min_slope_slide_angle=np.radians(50),
    )
