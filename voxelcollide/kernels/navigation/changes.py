"""Forgetting what edits, loaded or unloaded columns and moved solids have outdated."""

from __future__ import annotations

import math

from voxelcollide.kernels.core.rotation import turned_bounds
from voxelcollide.kernels.core.vector import NOWHERE, Box, Cell, grown, intersection, shifted, union
from voxelcollide.kernels.movement.solid_motion import is_same_pose
from voxelcollide.kernels.navigation.agent import Rules, column_of
from voxelcollide.kernels.navigation.dives import HIGHEST_DIVE
from voxelcollide.kernels.navigation.graph import (
    CHUNK_CELLS,
    NONE,
    UNCOPIED,
    UNSURVEYED,
    Graph,
    Tile,
    column_index,
    copy_chunk,
    next_node,
    sensed_region,
)
from voxelcollide.kernels.navigation.guide import ON_LAND
from voxelcollide.kernels.navigation.links import LONGEST_SLIDE
from voxelcollide.kernels.navigation.segments import OPEN
from voxelcollide.kernels.navigation.volumes import BRICK
from voxelcollide.kernels.runtime import Table, helper, kernel
from voxelcollide.kernels.scene.editing import edited_since
from voxelcollide.kernels.scene.land import is_loaded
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

ALL_OF_CHUNK = grown(Box(UNIT_CUBE.low, UNIT_CUBE.high * CHUNK_SIZE), 1.0)  # with what overhangs it


@kernel
def forget_changes(
    scene: Scene, rules: Rules, graph: Graph, old_poses: Table[SolidPose], old_solids: Table[SolidRow]
) -> None:
    for tile in graph.tiles.part(0, graph.tile_count):
        is_same_land = tile.is_loaded == is_loaded(scene, tile.key)
        if find_chunk(scene.chunks, tile.key).revision != tile.revision or not is_same_land:
            changed = _changed_cells(scene, rules, graph, tile) if is_same_land else ALL_OF_CHUNK
            tile.is_loaded = is_loaded(scene, tile.key)
            copy_chunk(scene, graph, tile)
            if changed.low.x < changed.high.x:
                _forget(scene, rules, graph, shifted(changed, corner_of(tile.key) * CHUNK_SIZE))
    _forget_unmatched(scene, rules, graph, old_poses, old_solids, scene.poses, scene.solids)
    _forget_unmatched(scene, rules, graph, scene.poses, scene.solids, old_poses, old_solids)


@kernel
def forget_ship_edits(scene: Scene, rules: Rules, graph: Graph, ship: int, edit_count: int) -> None:
    """Forget what is near the edits that a ship's blocks have had since this `edit_count`."""
    slot = find_pose(scene.poses, ship)
    solid, pose = scene.solids[slot], scene.poses[slot]
    edited = intersection(grown(edited_since(solid.blocks[0], edit_count), 1.0), solid.bounds)
    if solid.layer & rules.mask and edited.low.x <= edited.high.x:
        _forget(scene, rules, graph, shifted(turned_bounds(pose.basis, edited), pose.position))


@helper
def _changed_cells(scene: Scene, rules: Rules, graph: Graph, tile: Tile) -> Box:
    """A box around the cells that differ from the tile's copy, from the chunk's corner."""
    if tile.first_cell == UNCOPIED:
        return ALL_OF_CHUNK
    cells = find_chunk(scene.chunks, tile.key).cells
    changed = NOWHERE
    for index in range(CHUNK_CELLS):
        old = AIR if tile.first_cell == NONE else graph.cells[tile.first_cell + index]
        new = cells[index] if len(cells) > 0 else AIR
        if old != new and rules.block_classes[old] != rules.block_classes[new]:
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
            other >= 0 and other_solids[other].serial == solids[slot].serial and is_same_pose(other_poses[other], pose)
        ):
            _forget(scene, rules, graph, pose.bounds)


@helper
def _forget(scene: Scene, rules: Rules, graph: Graph, changed: Box) -> None:
    """Forget the nodes that may depend on a region, and the links of all nodes that may lead to or from those."""
    region = sensed_region(rules, changed)
    low, high = column_of(rules, region.low), column_of(rules, region.high)
    near = 1 if rules.travel == ON_LAND else BRICK + BRICK // 2
    far = max(rules.leap_reach, LONGEST_SLIDE, near)
    up = math.ceil(2.0 * rules.height_reach / CHUNK_SIZE)
    dive = HIGHEST_DIVE // CHUNK_SIZE + 1 if rules.has_water and rules.travel == ON_LAND else 0
    side = 1 << rules.side_bits
    for tile in range(graph.tile_count):
        key = graph.tiles[tile].key
        layers = max(low.y - key.y, key.y - high.y)
        if layers > max(up, dive):
            continue
        for x in range(max(low.x - far, key.x * side), min(high.x + far + 1, (key.x + 1) * side)):
            for z in range(max(low.z - far, key.z * side), min(high.z + far + 1, (key.z + 1) * side)):
                column = column_index(rules, tile, Cell(x, key.y, z))
                columns, node = max(low.x - x, x - high.x, low.z - z, z - high.z), graph.columns[column]
                if max(columns, layers) <= 0:
                    graph.columns[column] = UNSURVEYED
                while node >= 0:
                    visit = graph.visits[node]
                    if (columns <= near and layers <= up) or (visit.setting != OPEN and (columns <= 1 or layers <= up)):
                        visit.exit_count = visit.entry_count = NONE
                    node = next_node(graph, node)
