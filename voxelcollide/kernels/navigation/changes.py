"""Forgetting what edits and moved solids have outdated."""

from __future__ import annotations

import math

from voxelcollide.kernels.core.rotation import same_basis
from voxelcollide.kernels.core.vector import NOWHERE, Box, Cell, grown, is_zero, shifted, union
from voxelcollide.kernels.navigation.graph import (
    CHUNK_CELLS,
    NONE,
    UNCOPIED,
    UNKNOWN,
    UNSURVEYED,
    Graph,
    Tile,
    column_index,
    copy_chunk,
    sensed_region,
)
from voxelcollide.kernels.navigation.scout import Rules, column_of, reach_of
from voxelcollide.kernels.runtime import Table, helper, kernel
from voxelcollide.kernels.scene.nearby_blocks import UNIT_CUBE
from voxelcollide.kernels.scene.records import (
    AIR,
    CHUNK_SIZE,
    Scene,
    SolidPose,
    SolidRow,
    corner_of,
    find_chunk,
    find_pose,
)


@kernel
def forget_changes(
    scene: Scene, rules: Rules, graph: Graph, old_poses: Table[SolidPose], old_solids: Table[SolidRow]
) -> None:
    for tile in graph.tiles.part(0, graph.tile_count):
        if find_chunk(scene.chunks, tile.key).revision != tile.revision:
            changed = _changed_cells(scene, graph, tile)
            copy_chunk(scene, graph, tile)
            if changed.low.x < changed.high.x:
                _forget(scene, rules, graph, shifted(changed, corner_of(tile.key) * CHUNK_SIZE))
    _forget_unmatched(scene, rules, graph, old_poses, old_solids, scene.poses, scene.solids)
    _forget_unmatched(scene, rules, graph, scene.poses, scene.solids, old_poses, old_solids)


@helper
def _changed_cells(scene: Scene, graph: Graph, tile: Tile) -> Box:
    """The bounds of what they held or hold, from the chunk's corner."""
    if tile.first_cell == UNCOPIED:
        return grown(Box(UNIT_CUBE.low, UNIT_CUBE.high * CHUNK_SIZE), 1.0)
    cells = find_chunk(scene.chunks, tile.key).cells
    changed = NOWHERE
    for index in range(CHUNK_CELLS):
        old = AIR if tile.first_cell == NONE else graph.cells[tile.first_cell + index]
        new = cells[index] if len(cells) > 0 else AIR
        if old != new:
            cell = Cell(index // (CHUNK_SIZE * CHUNK_SIZE), index // CHUNK_SIZE % CHUNK_SIZE, index % CHUNK_SIZE)
            overhang = 1.0 if scene.kinds[old].overhangs or scene.kinds[new].overhangs else 0.0
            changed = union(changed, grown(shifted(UNIT_CUBE, corner_of(cell)), overhang))
    return changed


@helper
def _forget_unmatched(
    scene: Scene,
    rules: Rules,
    graph: Graph,
    poses: Table[SolidPose],
    solids: Table[SolidRow],
    other_poses: Table[SolidPose],
    other_solids: Table[SolidRow],
) -> None:
    """Forget what is near each solid that the other tables lack, or have elsewhere."""
    for slot in range(len(poses)):
        pose = poses[slot]
        other = find_pose(other_poses, pose.id)
        if solids[slot].layer & rules.mask != 0 and not (
            other >= 0
            and other_solids[other].serial == solids[slot].serial
            and is_zero(other_poses[other].position - pose.position)
            and same_basis(other_poses[other].basis, pose.basis)
        ):
            _forget(scene, rules, graph, pose.bounds)


@helper
def _forget(scene: Scene, rules: Rules, graph: Graph, changed: Box) -> None:
    """Forget the places that may depend on a region, and the links of all places that may lead to or from those."""
    region = sensed_region(rules, changed)
    low, high = column_of(rules, region.low), column_of(rules, region.high)
    across, up = reach_of(rules, scene.has_triangles) + 1, math.ceil(2.0 * rules.height_reach / CHUNK_SIZE)
    side = 1 << rules.side_bits
    for tile in range(graph.tile_count):
        key = graph.tiles[tile].key
        if not low.y - up <= key.y <= high.y + up:
            continue
        for x in range(max(low.x - across, key.x * side), min(high.x + across + 1, (key.x + 1) * side)):
            for z in range(max(low.z - across, key.z * side), min(high.z + across + 1, (key.z + 1) * side)):
                column = column_index(rules, tile, Cell(x, key.y, z))
                place = graph.columns[column]
                if low.x <= x <= high.x and low.y <= key.y <= high.y and low.z <= z <= high.z:
                    graph.columns[column] = UNSURVEYED
                while place >= 0:
                    graph.visits[place].exits = graph.visits[place].entries = UNKNOWN
                    place = NONE if graph.places[place].is_last else place + 1
