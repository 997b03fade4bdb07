"""A batch of rays, with the results that `raycast.py` gives for each.

Each stage is done for a whole packet of rays, so that one ray is worked on while another waits for memory.
"""

from __future__ import annotations

from typing import Annotated

from voxelcollide.kernels.core.limits import is_valid_direction, is_valid_distance, is_valid_point
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3
from voxelcollide.kernels.geometry import mesh_rays
from voxelcollide.kernels.geometry.mesh_rays import PACKET_SIZE, TriangleSearch
from voxelcollide.kernels.geometry.rays import normalize_all, ray_of
from voxelcollide.kernels.runtime import Record, Table, helper, kernel, local
from voxelcollide.kernels.scene.filters import Layers, QueryFilter, sees_solid
from voxelcollide.kernels.scene.grid_walk import prefetch_ahead
from voxelcollide.kernels.scene.nearby import Nearby, begin_query
from voxelcollide.kernels.scene.queries import HitRow
from voxelcollide.kernels.scene.raycast import (
    IN_DOUBT,
    NO_SLOT,
    RayState,
    approach_blocks,
    cast_in_general,
    cast_prepared,
    hit_on_one_mesh,
    is_one_mesh,
    own_ray,
    prepare_ray,
    ray_filter,
    walk_along,
)
from voxelcollide.kernels.scene.records import Scene


class _Packet(Record):
    """Some rows of a batch's tables, and the memory in which those rays are worked on."""

    origins: Table[Vec3]
    directions: Table[Vec3]
    max_distances: Table[float]
    hits: Table[HitRow]
    headings: Annotated[Table[Vec3], PACKET_SIZE]  # the directions, at length 1
    states: Annotated[Table[RayState], PACKET_SIZE]
    searches: Annotated[Table[TriangleSearch], PACKET_SIZE]


@helper
def _largest_mesh(scene: Scene, query_filter: QueryFilter) -> int:
    """The slot of the solid with the most triangles that a query sees, or NO_SLOT."""
    largest, most = NO_SLOT, 0
    for slot in range(len(scene.solids)):
        solid = scene.solids[slot]
        if len(solid.triangles) > most and sees_solid(query_filter, scene.poses[slot].id, solid):
            largest, most = slot, len(solid.triangles)
    return largest


@helper
def _search_mesh(near: Nearby, slot: int, packet: _Packet) -> None:
    states, searches = packet.states.part(0, len(packet.hits)), packet.searches.part(0, len(packet.hits))
    solid, pose = near.scene.solids[slot], near.scene.poses[slot]
    for index in range(len(states)):
        ray = own_ray(solid, pose, states[index].ray, near.filter.one_way_depth)
        mesh_rays.begin(searches[index], ray, solid, states[index].max_distance)
    mesh_rays.finish_all(searches, solid)
    for index in range(len(states)):
        states[index].searched_mesh, states[index].mesh_hit = slot, mesh_rays.result_of(searches[index], solid)


@helper
def _cast_packet(near: Nearby, mesh: int, packet: _Packet) -> None:
    scene, states = near.scene, packet.states.part(0, len(packet.hits))
    for index in range(len(states)):
        direction, heading = packet.directions[index], packet.headings[index]
        prepare_ray(states[index], scene, packet.origins[index], direction, heading, packet.max_distances[index])
    for state in states:
        approach_blocks(scene, state)
    for state in states:
        if state.can_walk:
            prefetch_ahead(scene, walk_along(state), state.arrival)
    if mesh != NO_SLOT:
        _search_mesh(near, mesh, packet)
    for index in range(len(states)):
        packet.hits[index] = cast_prepared(near, states[index])


@helper
def _cast_packet_at_one_mesh(scene: Scene, query_filter: QueryFilter, packet: _Packet) -> None:
    solid, pose = scene.solids[0], scene.poses[0]
    origins, reaches, hits = packet.origins, packet.max_distances, packet.hits
    searches = packet.searches.part(0, len(hits))
    for index in range(len(hits)):
        ray = own_ray(solid, pose, ray_of(origins[index], packet.headings[index]), query_filter.one_way_depth)
        mesh_rays.begin(searches[index], ray, solid, reaches[index])
    mesh_rays.finish_all(searches, solid)
    for index in range(len(hits)):
        hit = mesh_rays.result_of(searches[index], solid)
        hits[index] = hit_on_one_mesh(pose, origins[index], packet.headings[index], reaches[index], hit)
        if hits[index].distance == IN_DOUBT.distance:
            hits[index] = cast_in_general(scene, query_filter, origins[index], packet.directions[index], reaches[index])


@kernel
def raycast_all(
    scene: Scene,
    layers: Layers,
    excluded: Table[int],
    origins: Table[Vec3],
    directions: Table[Vec3],
    max_distances: Table[float],
    passable: bool,
    liquids: bool,
    hits: Table[HitRow],
) -> bool:
    """Returns whether every ray was valid."""
    near = local(Nearby)
    packet = local(_Packet)
    near.scene = scene
    begin_query(near, ZERO, Box(ZERO, ZERO), ray_filter(layers, excluded, passable, liquids))
    mesh, is_alone = _largest_mesh(scene, near.filter), is_one_mesh(scene, near.filter)
    for first in range(0, len(origins), PACKET_SIZE):
        size = min(PACKET_SIZE, len(origins) - first)
        for index in range(size):
            origin, direction, reach = origins[first + index], directions[first + index], max_distances[first + index]
            if not (is_valid_point(origin) and is_valid_direction(direction) and is_valid_distance(reach)):
                return False
            packet.headings[index] = direction
            hits.prefetch(first + index)
        normalize_all(packet.headings.part(0, size))
        packet.origins, packet.directions = origins.part(first, size), directions.part(first, size)
        packet.max_distances, packet.hits = max_distances.part(first, size), hits.part(first, size)
        if is_alone:
            _cast_packet_at_one_mesh(scene, near.filter, packet)
        else:
            _cast_packet(near, mesh, packet)
    return True
