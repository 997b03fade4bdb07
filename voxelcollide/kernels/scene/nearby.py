"""The broad phase of one query: gathering the obstacles around a body. All movement sees the world through this list.

The list is a cache. `ensure_gathered` refills it whenever a sweep leaves the region that it covers. Coordinates are
relative to `Nearby.origin`, so that they stay exact far from the world's centre.

In a dense mesh the cache would cost more than it saves. There the list holds only what the last sweep or test needed.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

from voxelcollide.kernels.core.rotation import (
    IDENTITY,
    Basis,
    inverse,
    keeps_boxes_aligned,
    same_basis,
    to_world,
    turned_bounds,
)
from voxelcollide.kernels.core.tolerances import SUPPORT_PROBE, TOUCH
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    ZERO,
    Box,
    Cell,
    Triangle3,
    Vec3,
    encloses,
    grown,
    shifted,
    touches,
    triangle_bounds,
    triangle_shifted,
    with_y,
)
from voxelcollide.kernels.geometry import bvh, mesh_tree
from voxelcollide.kernels.geometry.bvh import Search
from voxelcollide.kernels.geometry.mesh_tree import Child
from voxelcollide.kernels.runtime import List, Record, Table, float32, helper, inline, local
from voxelcollide.kernels.runtime.lanes import lowest_bit
from voxelcollide.kernels.scene.blocks import DRY, OTHERWISE, UPWARD, BlockKind
from voxelcollide.kernels.scene.filters import FIRM_POWDER, PACKED_POWDER, QueryFilter, sees_solid
from voxelcollide.kernels.scene.records import (
    AIR,
    CHUNK_SIZE,
    NO_CELL,
    NO_SOLID,
    ChunkSlot,
    Scene,
    SolidPose,
    SolidRow,
    SolidTree,
    Source,
    bits_below,
    cell_of,
    chunk_key,
    column_in,
    corner_of,
    find_chunk,
    find_pose,
    index_in_chunk,
    is_one_way,
    kind_in_mask,
    layers_between,
    may_touch_solid,
    offset_in,
    overhanging,
)
from voxelcollide.kernels.scene.window import (
    COLUMN,
    COLUMN_BITS,
    EACH_COLUMN,
    CellWindow,
    Stack,
    cell_of_bit,
    first_gathered,
    is_in_one_stack,
    is_small,
    noticed_in,
    window_of,
)

UNIT_CUBE = Box(ZERO, Vec3(1.0, 1.0, 1.0))
PACKED_POWDER_BOX = Box(ZERO, Vec3(1.0, float32(0.9), 1.0))
# How far a gather reaches beyond what is needed. The first must include the ground underfoot. Later ones are wider,
# because a body that has left the region once will probably leave it again.
FIRST_MARGIN = 4 * SUPPORT_PROBE
LATER_MARGIN = 1 / 8
# Where meshes put more triangles than this in a region, it is cheaper to search them for each sweep than to list them.
CROWD = 256
NO_LIMIT = 1 << 62
LEAVES_AT_ONCE = 16


class Slab(NamedTuple):
    """One separating axis: the body meets the obstacle on it while `dot(normal, feet)` is between `low` and `high`."""

    normal: Vec3
    low: float
    high: float
    skin: float


class Obstacle(Record):
    bounds: Box
    is_triangle: bool  # or a turned box: the path among boxes cannot handle either
    first_slab: int
    slab_count: int  # of those computed so far
    witness: int  # the slab that last kept the body off longest, and probably will again
    source: Source
    # The rest is set only if `is_triangle`.
    triangle: Triangle3  # of a turned box: the vectors from its centre to three of its faces
    is_turned_box: bool
    one_way: bool


class _MeshSearch(Search):
    leaves: Annotated[Table[Child], LEAVES_AT_ONCE]


class Cubes(NamedTuple):
    """Two by two columns of cells that hold only whole cubes: see `cubes.py`. North is -Z, and west is -X."""

    origin: Vec3  # that of the query
    first: Cell  # that of bit 0 in the north-west
    seam_x: float  # where the columns meet
    seam_z: float
    bits: int  # 16 for each column: north-west, north-east, south-west and south-east


class Nearby(Record):
    scene: Scene
    origin: Vec3
    body: Box  # relative to its feet
    region: Box  # everything that touches it is in `obstacles`
    obstacles: List[Obstacle]
    slabs: List[Slab]
    solid_slots: List[int]
    last_hit: int  # the obstacle that stopped the last cast, or 0
    triangle_count: int
    triangle_limit: int  # meshes add no more once the count is past it
    is_crowded: bool  # this query has met a crowd of triangles, and now gathers only what each sweep needs
    has_effects: bool  # some cell of the region acts on a body inside it
    filter: QueryFilter
    cubes: Cubes
    cubes_region: Box  # in which they are all that there is
    has_cubes: bool
    shuns_cubes: bool  # this query has found that they will not do
    clear_place: Vec3  # if so, somewhere in the world where the body is among them and overlaps none
    is_postponed: bool  # the first gather is to be of `postponed`, should `cubes` not do
    postponed: Box


@inline
def begin_query(near: Nearby, origin: Vec3, body: Box, query_filter: QueryFilter) -> None:
    """Start afresh, for a body whose feet are at `origin`."""
    near.origin, near.body = origin, body
    near.filter = query_filter
    near.region = NOWHERE
    near.is_crowded = near.has_cubes = near.shuns_cubes = near.is_postponed = False


@inline
def change_body(near: Nearby, body: Box) -> None:
    near.body = body
    near.region = NOWHERE  # the slabs were those of the old body


@inline
def upright_box(half_width: float, height: float) -> Box:
    return Box(Vec3(-half_width, 0.0, -half_width), Vec3(half_width, height, half_width))


@helper
def felt_kind(near: Nearby, cell: Cell) -> BlockKind:
    """The block in a cell; air if it is on a layer that the query does not meet."""
    return kind_in_mask(near.scene, cell, near.filter.layers.world_mask)


@inline
def ensure_gathered(near: Nearby, needed: Box) -> None:
    """Make sure that every obstacle touching `needed` has been gathered."""
    if not encloses(near.region, needed) and (near.is_crowded or not _gather(near, needed)):
        gather_up_to(near, needed, NO_LIMIT)


@inline
def gather_unless_crowded(near: Nearby, wanted: Box) -> bool:
    """Like `ensure_gathered`, but a crowd of triangles is listed only in part. Returns whether the list is whole."""
    return encloses(near.region, wanted) or _gather(near, wanted)


@inline
def may_have_triangles(near: Nearby, region: Box) -> bool:
    """False only if a region has none. It gathers nothing, and spares a body the cost of distant meshes."""
    scene = near.scene
    return scene.has_triangles and (
        scene.has_triangle_blocks or len(near.filter.poses) > 0 or touches_solid(scene, shifted(region, near.origin))
    )


@inline
def touches_solid(tree: SolidTree, world_region: Box) -> bool:
    """Whether the bounds of any solid touch a region."""
    return may_touch_solid(tree, world_region) and (len(tree.poses) == 1 or _touches_some_solid(tree, world_region))


@helper
def _touches_some_solid(tree: SolidTree, world_region: Box) -> bool:
    search = local(Search)
    bvh.begin(search, tree.solid_nodes)
    while search.waiting > 0:
        leaf = bvh.next_in_box(search, tree.solid_nodes, world_region)
        for item in tree.solid_items.part(leaf.first, leaf.size):
            if touches(item.bounds, world_region):
                return True
    return False


@helper
def has_triangle_in(near: Nearby, region: Box) -> bool:
    """Whether the bounds of a triangle or a turned box touch a region. The list may hold others, which do not count."""
    if not gather_unless_crowded(near, region):
        return True
    for index in range(len(near.obstacles) if near.triangle_count > 0 else 0):
        if near.obstacles[index].is_triangle and touches(near.obstacles[index].bounds, region):
            return True
    return False


@helper
def has_box_in(near: Nearby, region: Box) -> bool:
    """The same for boxes. Even a list that a crowd has cut short holds all of them."""
    gather_unless_crowded(near, region)
    for index in range(len(near.obstacles) if near.triangle_count < len(near.obstacles) else 0):
        if not near.obstacles[index].is_triangle and touches(near.obstacles[index].bounds, region):
            return True
    return False


@inline
def postpone_gather(near: Nearby, wanted: Box) -> None:
    """Like `gather_unless_crowded` at the start of a query, but nothing is listed until something asks for the list."""
    near.is_postponed, near.postponed = True, wanted


@helper
def _gather(near: Nearby, needed: Box) -> bool:
    if near.is_postponed:
        near.is_postponed = False
        if gather_up_to(near, grown(near.postponed, FIRST_MARGIN), CROWD) and encloses(near.region, needed):
            return True
    is_first = near.region.low.x > near.region.high.x
    return gather_up_to(near, grown(needed, FIRST_MARGIN if is_first else LATER_MARGIN), CROWD)


@inline
def gather_up_to(near: Nearby, region: Box, triangle_limit: int) -> bool:
    """Gather every box of a region, and its triangles in order up to about a limit. Returns whether that is all."""
    clear_obstacles(near, region)
    near.triangle_limit = triangle_limit
    if near.filter.only_solid == NO_SOLID:
        gather_blocks(near)
    if len(near.scene.solid_nodes) > 0:
        if may_touch_solid(near.scene, shifted(region, near.origin)) or len(near.filter.poses) > 0:
            gather_solids(near)
        if near.triangle_count > triangle_limit:
            near.is_crowded = True
            near.region = NOWHERE
            return False
    return True


@inline
def clear_obstacles(near: Nearby, region: Box) -> None:
    near.obstacles.truncate(0)
    near.slabs.truncate(0)
    near.region = region
    near.triangle_count = near.last_hit = 0
    near.triangle_limit = NO_LIMIT
    near.has_effects = False


@helper
def gather_blocks(near: Nearby) -> None:
    scene = near.scene
    region = shifted(near.region, near.origin)
    window = window_of(scene, region)
    is_plain = not (scene.has_other_overhangs | near.filter.picks_passable | scene.shuns_shortcuts)
    if is_plain & is_small(window) & is_in_one_stack(window):
        _gather_window(near, window)
    else:
        _gather_chunks(near, region)


@inline
def _gather_window(near: Nearby, window: CellWindow) -> None:
    """The same list for the usual region, by one loop over bits. Nested loops would mispredict their ends."""
    scene, first = near.scene, window.first
    lower = find_chunk(scene.chunks, chunk_key(first))
    upper = find_chunk(scene.chunks, chunk_key(Cell(first.x, window.last.y, first.z)))
    left = noticed_in(scene, window, Stack(lower.columns, upper.columns))
    in_lower = (bits_below(CHUNK_SIZE - first.y % CHUNK_SIZE) & COLUMN) * EACH_COLUMN
    while left:
        cells = lower.cells if left & in_lower else upper.cells
        bit = first_gathered(left & in_lower if left & in_lower else left)
        left ^= 1 << bit
        cell = cell_of_bit(first, bit // COLUMN_BITS, bit % COLUMN_BITS)
        block = cells[index_in_chunk(cell)]
        _add_block(near, scene.kinds[block], Source(cell, block, NO_SOLID))


@helper
def _gather_chunks(near: Nearby, region: Box) -> None:
    scene = near.scene
    reach = _reach_of(region, UPWARD * scene.has_overhangs | OTHERWISE * scene.has_other_overhangs)
    if not touches(reach, scene.block_bounds):
        return
    first, last = chunk_key(cell_of(reach.low)), chunk_key(cell_of(reach.high))
    for x in range(first.x, last.x + 1):
        for y in range(first.y, last.y + 1):
            for z in range(first.z, last.z + 1):
                gather_chunk(near, find_chunk(scene.chunks, Cell(x, y, z)), region)


@inline
def _reach_of(region: Box, overhangs: int) -> Box:
    """Where the cells lie whose shapes could touch a region."""
    if overhangs & OTHERWISE:
        return grown(region, 1.0)
    return Box(with_y(region.low, region.low.y - (1.0 if overhangs else 0.0)), region.high)


@inline
def gather_chunk(near: Nearby, chunk: ChunkSlot, world_region: Box) -> None:
    cells, kinds, key = chunk.cells, near.scene.kinds, chunk.key
    if len(cells) == 0:
        return
    reach = grown(world_region, 1.0) if chunk.overhangs & OTHERWISE else world_region
    low, high = cell_of(reach.low), cell_of(reach.high)
    inside, under = layers_between(chunk, low.y, high.y), layers_between(chunk, low.y - 1, low.y - 1)
    unmasked = inside & bits_below(chunk.layers) if near.filter.picks_passable else 0
    first_z, end_z = max(low.z, key.z * CHUNK_SIZE), min(high.z + 1, (key.z + 1) * CHUNK_SIZE)
    for x in range(max(low.x, key.x * CHUNK_SIZE), min(high.x + 1, (key.x + 1) * CHUNK_SIZE)):
        layers = unmasked
        for z in range(first_z, end_z):
            column = column_in(chunk, x, z)
            layers |= (column.cubes | column.others) & inside | overhanging(column) & under
        while layers:
            y = key.y * CHUNK_SIZE + lowest_bit(layers)
            layers &= layers - 1
            for z in range(first_z, end_z):
                block = cells[index_in_chunk(Cell(x, y, z))]
                if block != AIR:
                    _add_block(near, kinds[block], Source(Cell(x, y, z), block, NO_SOLID))


@inline
def _add_block(near: Nearby, kind: BlockKind, source: Source) -> None:
    if kind.layer & near.filter.layers.world_mask == 0:
        return
    near.has_effects |= kind.has_effect
    if kind.is_cube:
        _add_box(near, in_cell(near, UNIT_CUBE, source.cell), source)
    else:
        _add_shape(near, kind, source)


@inline
def in_cell(near: Nearby, box: Box, cell: Cell) -> Box:
    # Two shifts, so that neighbouring cells round their shared face alike.
    return shifted(shifted(box, corner_of(cell)), -near.origin)


@helper
def _add_shape(near: Nearby, kind: BlockKind, source: Source) -> None:
    corner = corner_of(source.cell)
    if kind.max_offset > 0.0:
        corner += offset_in(source.cell, kind.max_offset)
    for box in kind.boxes:
        placed = shifted(shifted(box, corner), -near.origin)
        if not kind.one_way or _is_underfoot(near, placed):
            _add_box(near, placed, source)
    for triangle in kind.triangles:
        _add_triangle(near, triangle_shifted(triangle_shifted(triangle, corner), -near.origin), source, False)
    if kind.powder:
        _add_powder(near, source)
    is_liquid = kind.liquid != DRY and not kind.waterlogged
    if len(kind.boxes) + len(kind.triangles) == 0 and (
        near.filter.picks_liquids if is_liquid else near.filter.picks_passable
    ):
        _add_box(near, in_cell(near, UNIT_CUBE, source.cell), source)


@helper
def _add_powder(near: Nearby, source: Source) -> None:
    cube = in_cell(near, UNIT_CUBE, source.cell)
    if near.filter.powder == PACKED_POWDER:
        _add_box(near, in_cell(near, PACKED_POWDER_BOX, source.cell), source)
    elif near.filter.powder == FIRM_POWDER and _is_underfoot(near, cube):
        _add_box(near, cube, source)


@inline
def _add_box(near: Nearby, box: Box, source: Source) -> None:
    """It is taken back if it is out of reach, since a branch on that would often be mispredicted."""
    count = len(near.obstacles)
    obstacle = near.obstacles.grow()
    obstacle.bounds = box
    obstacle.source = source
    obstacle.is_triangle = False
    obstacle.slab_count = 0
    near.obstacles.truncate(count + touches(box, near.region))


@inline
def _is_underfoot(near: Nearby, box: Box) -> bool:
    """Whether a one-way box is solid for this query."""
    return box.high.y <= near.body.low.y + near.filter.one_way_depth


@inline
def _add_triangle(near: Nearby, triangle: Triangle3, source: Source, one_way: bool) -> None:
    _add_general(near, triangle_bounds(triangle), triangle, source, False, one_way)


@inline
def _add_general(
    near: Nearby, bounds: Box, triangle: Triangle3, source: Source, is_turned_box: bool, one_way: bool
) -> None:
    if touches(bounds, near.region):
        obstacle = near.obstacles.grow()
        obstacle.bounds = bounds
        obstacle.source = source
        obstacle.is_triangle = True
        obstacle.slab_count = 0
        obstacle.triangle = triangle
        obstacle.is_turned_box = is_turned_box
        obstacle.one_way = one_way
        near.triangle_count += 1


@helper
def find_solids(near: Nearby, tree: SolidTree, world_region: Box) -> None:
    """List the solids that touch a region, in ascending order, so that no result depends on the shape of the tree."""
    search = local(Search)
    slots = near.solid_slots
    slots.truncate(0)
    bvh.begin(search, tree.solid_nodes)
    while search.waiting > 0:
        leaf = bvh.next_in_box(search, tree.solid_nodes, world_region)
        for item in tree.solid_items.part(leaf.first, leaf.size):
            if touches(item.bounds, world_region):
                slots.append(item.number)
    if len(slots) > 1:
        _sort(slots)


@helper
def _sort(values: List[int]) -> None:
    """Shell's sort: quick for the usual few, and tolerable for thousands."""
    gap = len(values)
    while gap > 1:
        gap = max(gap * 4 // 9, 1)
        for index in range(gap, len(values)):
            value = values[index]
            place = index
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value


@helper
def gather_solids(near: Nearby) -> None:
    scene = near.scene
    region = shifted(near.region, near.origin)
    elsewhere = near.filter.poses
    find_solids(near, scene, region)
    for slot in near.solid_slots:
        if len(elsewhere) == 0 or find_pose(elsewhere, scene.poses[slot].id) < 0:
            _gather_solid(near, scene.solids[slot], scene.poses[slot])
    for pose in elsewhere:
        if touches(pose.bounds, region):
            _gather_solid(near, scene.solids[find_pose(scene.poses, pose.id)], pose)


@helper
def _gather_solid(near: Nearby, solid: SolidRow, pose: SolidPose) -> None:
    one_way = is_one_way(solid)
    if not sees_solid(near.filter, pose.id, solid) or (one_way and near.filter.one_way_depth < 0.0):
        return
    near.has_effects |= len(solid.material) > 0 and solid.material[0].has_effect
    source = Source(NO_CELL, AIR, pose.id)
    offset = pose.position - near.origin
    if len(solid.nodes) == 0:
        _add_free_box(near, solid.bounds, pose.basis, offset, source, one_way)
    elif same_basis(pose.basis, IDENTITY):
        _add_mesh(near, solid, IDENTITY, False, offset, source)
    else:
        _add_mesh(near, solid, pose.basis, True, offset, source)


@inline
def _add_free_box(near: Nearby, box: Box, basis: Basis, offset: Vec3, source: Source, one_way: bool) -> None:
    bounds = shifted(turned_bounds(basis, box), offset)
    if not keeps_boxes_aligned(basis):
        half = (box.high - box.low) * 0.5
        _add_general(
            near, bounds, Triangle3(basis.x * half.x, basis.y * half.y, basis.z * half.z), source, True, one_way
        )
    elif not one_way or _is_underfoot(near, bounds):
        _add_box(near, bounds, source)


@inline
def _add_mesh(near: Nearby, solid: SolidRow, basis: Basis, is_turned: bool, offset: Vec3, source: Source) -> None:
    """The region goes into the mesh's own coordinates, so turning a mesh costs nothing until a body is near it."""
    search = local(_MeshSearch)
    one_way = is_one_way(solid)
    region = shifted(near.region, -offset)
    if is_turned:
        region = grown(turned_bounds(inverse(basis), region), TOUCH)
    bvh.begin(search, solid.nodes)
    tries_wide = not is_turned  # there, a leaf too many would add triangles that only their turned bounds bring near
    while search.waiting > 0 and near.triangle_count <= near.triangle_limit:
        count = _all_leaves(search, solid, region) if tries_wide else _next_leaves(search, solid, region)
        tries_wide = False
        for leaf in search.leaves.part(0, count):
            if near.triangle_count > near.triangle_limit:
                return
            for own in solid.triangles.part(leaf.first, leaf.size):
                triangle = _turned(basis, own) if is_turned else own
                _add_triangle(near, triangle_shifted(triangle, offset), source, one_way)


@inline
def _turned(basis: Basis, triangle: Triangle3) -> Triangle3:
    return Triangle3(to_world(basis, triangle.a), to_world(basis, triangle.b), to_world(basis, triangle.c))


@helper
def _next_leaves(search: _MeshSearch, solid: SolidRow, region: Box) -> int:
    """List several leaves and return how many. The triangles of one are fetched while the next is sought."""
    count = 0
    while search.waiting > 0 and count < LEAVES_AT_ONCE:
        leaf = bvh.next_in_box(search, solid.nodes, region)
        mesh_tree.prefetch_leaf(solid, leaf.first)
        search.leaves[count] = Child(leaf.first, leaf.size)
        count += 1
    return count


@helper
def _all_leaves(search: _MeshSearch, solid: SolidRow, region: Box) -> int:
    """`_next_leaves` for the whole search, by the wide tree but in the same order. If they are many, it lists none."""
    wide = local(mesh_tree.WideSearch)
    mesh_tree.begin(wide, solid)
    for count in range(LEAVES_AT_ONCE):
        leaf = mesh_tree.next_in_box(wide, solid, region)
        if leaf.size == 0:
            search.waiting = 0
            return count
        mesh_tree.prefetch_leaf(solid, leaf.first)
        place = count
        while place > 0 and search.leaves[place - 1].first > leaf.first:
            search.leaves[place] = search.leaves[place - 1]
            place -= 1
        search.leaves[place] = leaf
    return 0
