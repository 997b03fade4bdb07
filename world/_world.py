"""A world of blocks and solids: building it, reading it back, and asking it questions."""

from __future__ import annotations

import copy
import math
import operator
import os
from collections.abc import Iterable
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import AABB, ConvexShape, TriangleMesh, Vec3
from voxelcollide._shapes.convex import box_of, record_of
from voxelcollide._shapes.rotations import basis_from
from voxelcollide._support import checks, forks
from voxelcollide._support.checks import Flags, Floats, Integers, VectorLike
from voxelcollide._support.files import save_path
from voxelcollide._support.threads import MAX_THREADS
from voxelcollide.kernels.core.rotation import IDENTITY
from voxelcollide.kernels.core.tolerances import ALL_LAYERS, MAX_MOTION
from voxelcollide.kernels.core.vector import ZERO, greatest
from voxelcollide.kernels.movement.depenetration import FOUND, GAVE_UP, free_place
from voxelcollide.kernels.movement.move import move_one
from voxelcollide.kernels.runtime import Table, UInt16, inline, made, native
from voxelcollide.kernels.scene.filters import of_query
from voxelcollide.kernels.scene.land import is_loaded
from voxelcollide.kernels.scene.queries import overlap_one, sweep_one
from voxelcollide.kernels.scene.raycast import raycast_one
from voxelcollide.kernels.scene.records import block_at, cell_of, chunk_key
from voxelcollide.kernels.scene.scattered import read_cells
from voxelcollide.kernels.scene.shapes import overlap_world, sweep_world
from voxelcollide.kernels.scene.solid_overlap import solid_overlaps
from voxelcollide.world._blocks.block_type import BlockProperties, BlockType
from voxelcollide.world._blocks.colors import ColorLike, color_of
from voxelcollide.world._blocks.minecraft import AIR, in_present_words, minecraft_block
from voxelcollide.world._queries import batches
from voxelcollide.world._queries.body import Body, body_record, check_swept_size
from voxelcollide.world._queries.results import Hit, Hits, Move, Moves, read_hit
from voxelcollide.world._storage import cells, copies, land, snapshots
from voxelcollide.world._storage.cells import CellLike, Cells, CellTuple, check_fill_size, ordered, size_between
from voxelcollide.world._storage.indexed import checked_ids, checked_names
from voxelcollide.world._storage.snapshots import WorldState
from voxelcollide.world._storage.solid import Placement, ShipBlocks, Solid, Surface, world_triangles
from voxelcollide.world._storage.storage import (
    Edit,
    Storage,
    cells_of,
    excluded_ids,
    move_solid_to,
    names_in,
    own_placement,
    scene_of,
)
from voxelcollide.world._variants import filling

# Each of these results would take 2 to 3 gigabytes.
MAX_READ_CELLS = 1 << 30
MAX_LISTED_CELLS = 1 << 27
MAX_FREE_DISTANCE = 32.0
_BLOCK_ID = np.dtype(np.uint16)


class World:
    """Blocks on a grid, with meshes and free boxes among them. It starts empty.

    Every Minecraft block state is known by name, such as "stone" or "oak_stairs[facing=east]".
    Any number of threads may use it at once, and no query sees half of an edit.

    Args:
        streamed: Its land arrives in columns of 16 x 16 blocks, and none is loaded until `set_loaded` says so.
    """

    _storage: Storage

    def __init__(self, *, streamed: bool = False) -> None:
        self._storage = Storage()
        if checks.flag(streamed, "streamed"):
            self._storage.edit(lambda edit: setattr(edit, "land", land.NOTHING_LOADED))

    @property
    def streamed(self) -> bool:
        """Whether its land arrives in columns. Any other world is loaded everywhere."""
        return self._storage.land() is not None

    def set_loaded(self, columns: ArrayLike | Iterable[tuple[int, int]], loaded: bool = True) -> None:
        """Say that a column (i, k) of a streamed world has arrived or gone, or each of (N, 2). It changes no block.

        Column (i, k) holds the cells from x = 16i and z = 16k on. Unloaded land stops bodies, rays and paths at its
        edge, and whatever is in it waits.
        """
        keys, loads = land.checked_columns(columns), checks.flag(loaded, "loaded")

        def mark(edit: Edit) -> None:
            edit.land = land.streamed(edit.land, "set_loaded").changed(keys, loaded=loads)

        self._storage.edit(mark)

    @native
    def is_loaded(self, position: VectorLike) -> bool:
        """Whether a point lies in loaded land."""
        storage, point = self._storage, checks.point(position, "position")
        with storage.lock:
            return is_loaded(cells_of(storage), chunk_key(cell_of(point)))

    def loaded_columns(self) -> Integers:
        """The columns of a streamed world that are loaded, as sorted (N, 2) integers."""
        return land.streamed(self._storage.land(), "loaded_columns").columns()

    @property
    def spawn(self) -> Vec3 | None:
        """Where a player starts. `load` and `generate_terrain` set it, `save` keeps it, and you may assign it."""
        return self._storage.spawn()

    @spawn.setter
    def spawn(self, position: VectorLike | None) -> None:
        place = None if position is None else checks.point(position, "spawn")
        self._storage.edit(lambda edit: setattr(edit, "spawn", place))

    @property
    def revision(self) -> int:
        """A number that grows with every change to blocks, solids or loaded columns."""
        return self._storage.revision()

    @property
    def bounds(self) -> AABB | None:
        """The smallest box around all occupied cells and solids, or None for an empty world."""
        with self._storage.lock:
            boxes = [solid.bounds for solid in self.solids if not _is_empty(solid)]
            view = self._storage.view()
        corners: list[Any] = [corner for box in boxes for corner in (box.min, box.max)]
        corners += cells.extent(view.chunks) if view.chunks else []
        return AABB(np.min(corners, axis=0), np.max(corners, axis=0)) if corners else None

    def define_block(self, name: str | BlockType, **properties: Unpack[BlockProperties]) -> BlockType:
        """Add a block type of your own, from a name and the keyword arguments of `BlockType`, or from a `BlockType`.

        It may take the name of a Minecraft block. Once a cell has used a name, it keeps its meaning.
        """
        block = name.replace(**properties) if isinstance(name, BlockType) else BlockType(name, **properties)
        if block.name.startswith("minecraft:") and (known := minecraft_block(in_present_words(block.name))):
            block = block.replace(name=known.name)
        self._storage.edit(lambda edit: edit.palette.add(block, custom=True))
        return block

    def block_type(self, name: str) -> BlockType:
        """The shape, color and behaviour of a block. An unknown name raises, with near misses."""
        return self._storage.palette().find(name)

    @native
    def get_block(self, cell: CellLike) -> str:
        """The name of the block in a cell, without "minecraft:" and default properties; "air" when it is empty."""
        storage, place = self._storage, checks.cell(cell, "cell")
        with storage.lock:
            block, types = block_at(cells_of(storage), place), storage.lookup.types
        return _name_of(operator.getitem(types, block))

    def set_block(self, cell: CellLike, block: str | BlockType) -> None:
        """Put a block in a cell; "air" empties it."""
        self._storage.set_block(cell, block)

    def fill(self, cell_min: CellLike, cell_max: CellLike, block: str | BlockType) -> None:
        """Put a block in every cell between two opposite corners, both included, given in either order.

        As in the game, fences, panes and walls join each other and the blocks beside the region, unless the name gives
        an arm, as "oak_fence[north=false]" does. Rails run along the longer side of the region, and the ends of a line
        join the track there, unless the name gives a `shape`.
        """
        low, high = _corners(cell_min, cell_max)
        palette = self._storage.palette()
        if palette.find(block) is not AIR:
            check_fill_size(low, high)
        self._storage.edit(lambda edit: filling.fill(edit, palette, low, high, block))

    def set_blocks(self, origin: CellLike, ids: ArrayLike, palette: Iterable[str], *, skip_air: bool = False) -> None:
        """Write an integer array indexed [x, y, z], whose values are indices into `palette`, from the cell `origin` on.

        Air empties its cell, unless `skip_air` is set. Entries of the palette that no cell uses are not looked at.
        """
        low, array, names = checks.cell(origin, "origin"), checked_ids(ids), checked_names(palette)
        if array.ndim != 3:
            raise ValueError(f"ids must be indexed [x, y, z], not have shape {array.shape}")
        skips = checks.flag(skip_air, "skip_air")
        if array.size:
            check_fill_size(low, checks.cell(np.add(low, array.shape) - 1, "the far corner of ids"))
            self._storage.edit(lambda edit: edit.chunks.write(low, array, edit.palette.numbers_of(array, names), skips))

    def set_block_many(self, cells: ArrayLike, ids: ArrayLike, palette: Iterable[str]) -> None:
        """`set_block` for (N, 3) cells, as one change. `ids` are indices into `palette`: one for each, or one for all.

        A cell that is named twice gets the later block.
        """
        places = checks.whole_rows(cells, "cells", 3, checks.MAX_CELL)
        array, names = checked_ids(ids), checked_names(palette)
        if array.shape not in ((), (len(places),)):
            raise ValueError(f"ids must be one value or {len(places)} of them, not an array of shape {array.shape}")
        each = array if array.ndim else np.full(len(places), array)
        self._storage.set_cells(places, lambda types: types.numbers_of(array, names).take(each))

    @native
    def get_block_many(self, cells: ArrayLike) -> tuple[Cells, list[str]]:
        """The `ids` of the blocks in (N, 3) cells, and the `palette` of all blocks that the world has ever used.

        Air is 0, and a block keeps its id for the life of the world, so a table that is indexed by id stays right.
        """
        storage, places = self._storage, checks.cell_table(cells, "cells", checks.ANY_COUNT)
        ids = np.empty(len(places), _BLOCK_ID)
        with storage.lock:
            read_cells(cells_of(storage), places, Table(UInt16, ids))
            return ids, names_in(storage)

    def get_blocks(self, cell_min: CellLike, cell_max: CellLike) -> tuple[Cells, list[str]]:
        """The `ids` and `palette` of the cells between two corners, both included. The palette starts with "air"."""
        low, high = _corners(cell_min, cell_max)
        _check_count(math.prod(size_between(low, high)), MAX_READ_CELLS, "the region")
        view = self._storage.view()
        return cells.read_region(view.chunks, view.palette.types, low, high)

    def chunks(self) -> dict[CellTuple, int]:
        """Each chunk that has a block, with a revision that changes when its blocks do.

        Chunk (i, j, k) holds the 16 x 16 x 16 cells from (16i, 16j, 16k) on.
        """
        return self._storage.chunk_revisions()

    def block_counts(self) -> dict[str, int]:
        """How many cells hold each block other than air, the most common first."""
        view = self._storage.view()
        types = list(view.palette.types)
        counts = zip((block.name for block in types), cells.count_blocks(view.chunks, len(types)).tolist(), strict=True)
        return dict(sorted((pair for pair in counts if pair[1]), key=lambda pair: (-pair[1], pair[0])))

    def occupied_cells(self) -> Integers:
        """Every cell that is not air, as (N, 3) integers, chunk by chunk."""
        view = self._storage.view()
        _check_count(int(cells.count_blocks(view.chunks, len(view.palette.types)).sum()), MAX_LISTED_CELLS, "the world")
        return cells.occupied_cells(view.chunks)

    @property
    def solids(self) -> tuple[Solid, ...]:
        """Every mesh, free box and ship, oldest first."""
        return self._storage.solids()

    def get_solid(self, id: int) -> Solid | None:
        """The solid that has this `id`, or None. Ids last in snapshots and saved games, and `get_status` gives them."""
        return self._storage.solid(checks.integer(id, "id", 0, 2**63 - 1))

    def add_mesh(
        self,
        mesh: TriangleMesh | ArrayLike,
        position: VectorLike = ZERO,
        *,
        color: ColorLike | None = None,
        rotation: ArrayLike | None = None,
        material: str | BlockType | None = None,
        layer: int = 1,
    ) -> Solid:
        """Add triangles, solid from both sides, with their origin at `position`. A `TriangleMesh` is not copied.

        Args:
            rotation: A 3x3 matrix, such as `rotation_matrix` gives, that turns it about its origin.
            material: A block, by name or as a `BlockType`, whose behaviour its surface has: ice, slime, a ladder.
            layer: A bit set. Bodies and queries meet it only if their mask shares a bit with it.
        """
        surface = self._surface(color, material, layer)
        return self._add(mesh if isinstance(mesh, TriangleMesh) else TriangleMesh(mesh), position, rotation, surface)

    def add_box(
        self,
        aabb: AABB,
        position: VectorLike = ZERO,
        *,
        color: ColorLike | None = None,
        rotation: ArrayLike | None = None,
        material: str | BlockType | None = None,
        layer: int = 1,
    ) -> Solid:
        """Add a box that is free of the grid, with the options of `add_mesh`. It is solid throughout, turned or not."""
        return self._add(checks.instance(aabb, AABB, "aabb"), position, rotation, self._surface(color, material, layer))

    def add_shape(
        self,
        shape: ConvexShape,
        position: VectorLike = ZERO,
        *,
        color: ColorLike | None = None,
        resolution: int = 16,
        rotation: ArrayLike | None = None,
        material: str | BlockType | None = None,
        layer: int = 1,
    ) -> Solid:
        """Add a built-in shape. An `AABB` stays a box; any other becomes the mesh of its `to_triangles(resolution)`."""
        own = checks.instance(shape, ConvexShape, "shape")
        form = own if isinstance(own, AABB) else TriangleMesh(own.to_triangles(resolution))
        return self._add(form, position, rotation, self._surface(color, material, layer))

    def add_blocks(
        self, blocks: World, position: VectorLike = ZERO, *, rotation: ArrayLike | None = None, layer: int = 1
    ) -> Solid:
        """Add a ship: a solid that is a copy of the blocks of another world, with their origin at `position`.

        They keep their shapes and behaviours, but liquids are dry. Edit them through the solid's `blocks`.
        """
        source = storage_of(blocks, "blocks").view(lasting=True)
        if source.solids.by_id:
            raise ValueError(
                "blocks has solids, and a ship holds none of its own: remove them, or add them to this world"
            )
        own = World()
        copies.copy_blocks(source, own._storage)
        return self._add(ShipBlocks(own, storage_of), position, rotation, self._surface(None, None, layer))

    @native
    def move_solid(self, solid: Solid, offset: VectorLike) -> None:
        """Shift a solid by `offset`. On their next tick it carries characters on it, and pushes those in its way."""
        storage, shift = self._storage, checks.vector(offset, "offset")
        with storage.lock:
            old = own_placement(storage, solid)
            move_solid_to(storage, solid, old.position + shift, old.basis, False, "offset")

    @native
    def place_solid(
        self,
        solid: Solid,
        *,
        position: VectorLike | None = None,
        rotation: ArrayLike | None = None,
        teleport: bool = False,
    ) -> None:
        """Give a solid exactly this position, this rotation or both. It carries and pushes as after `move_solid`.

        With `teleport` it is just put there: it leaves its riders behind, and sweeps nothing on the way.
        """
        place = ZERO if position is None else checks.point(position, "position")
        basis = IDENTITY if rotation is None else basis_from(rotation)
        storage, teleports = self._storage, checks.flag(teleport, "teleport")
        if position is None and rotation is None:
            raise TypeError("place_solid needs a position, a rotation or both")
        with storage.lock:
            old = own_placement(storage, solid)
            place, basis = old.position if position is None else place, old.basis if rotation is None else basis
            move_solid_to(storage, solid, place, basis, teleports, "rotation" if position is None else "position")

    def remove_solid(self, solid: Solid) -> None:
        """Take a solid out of the world."""
        self._storage.edit(lambda edit: edit.solids.remove(solid))

    def triangles(self) -> Floats:
        """The triangles of every mesh in world coordinates, as (N, 3, 3). Blocks, boxes and ships are left out."""
        with self._storage.lock:
            placed = [world_triangles(solid) for solid in self.solids if solid.mesh is not None]
        return np.concatenate([np.zeros((0, 3, 3)), *placed])

    def snapshot(self) -> WorldState:
        """All that it holds, for `restore`. No cells are copied, so it is cheap enough for every tick."""
        return snapshots.snapshot(self._storage)

    def restore(self, state: WorldState) -> None:
        """Go back, or forward, to a snapshot of this world. Its solids return with their handles and ids.

        Block types that were defined since then stay. The revisions of what changes go on growing.
        """
        snapshots.restore(self._storage, state)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all that it holds to a .vcw file for `load`. A failure leaves an old file whole.

        It replaces only a .vcw file or an empty one, and raises `ValueError` for any other. It also refuses a saved
        game, whose entities and data would be lost: write that with `save_game`.
        """
        with forks.importing:
            from voxelcollide.world._formats.vcw.writer import write_vcw  # the formats are a layer above

        write_vcw(self._storage, save_path(path))

    @native
    def move(
        self,
        body: Body,
        position: VectorLike,
        motion: VectorLike,
        *,
        edge_guard: bool = False,
        exclude: Solid | Iterable[Solid] | None = None,
    ) -> Move:
        """Move a body as far as the world allows: sliding along walls, stepping up ledges and following slopes.

        With `edge_guard` it will not walk off a drop deeper than its step height, like a sneaking player.
        It ignores the solid or solids in `exclude`, and whatever lies on no layer of `body.mask`.
        """
        storage, record = self._storage, body_record(body)
        start, wish = checks.point(position, "position"), checks.motion(motion)
        is_guarded, excluded = checks.flag(edge_guard, "edge_guard"), excluded_ids(storage, exclude)
        with storage.lock:
            result, contacts = move_one(scene_of(storage), record, excluded, start, wish, is_guarded)
            lookup = storage.lookup
        return made(Move, lookup, result, contacts)

    @native
    def move_many(
        self,
        body: Body,
        positions: ArrayLike,
        motions: ArrayLike,
        *,
        edge_guard: bool = False,
        threads: int = 1,
        exclude: Solid | Iterable[Solid] | None = None,
    ) -> Moves:
        """`move` for (N, 3) positions, with one motion or N. The bodies do not collide with each other."""
        storage, starts = self._storage, checks.row_table(positions, "positions", checks.ANY_COUNT)
        if len(starts) <= batches.SMALL_BATCH:
            checks.integer(threads, "threads", 1, MAX_THREADS)
            is_guarded, excluded = checks.flag(edge_guard, "edge_guard"), excluded_ids(storage, exclude)
            moves = batches.move_few(storage, excluded, body, starts, motions, is_guarded)
            if moves is not None:
                return moves
        return batches.move_many(storage, exclude, body, positions, motions, edge_guard, threads)

    @native
    def overlaps(
        self, shape: ConvexShape | Solid, *, mask: int = ALL_LAYERS, exclude: Solid | Iterable[Solid] | None = None
    ) -> bool:
        """Whether a box, or any other built-in shape, really overlaps a block, a solid or unloaded land.

        Touching does not count. Here and in the other queries, only the layers in `mask` do, and no solid in `exclude`.
        A solid of this world is tested against the rest of it, apart from dynamic entities, which it would push aside.
        """
        storage, layers = self._storage, checks.layers(mask, "mask")
        excluded = excluded_ids(storage, exclude)
        if isinstance(shape, AABB):
            box = box_of(shape, "shape")
            with storage.lock:
                return overlap_one(scene_of(storage), layers, excluded, box)
        if isinstance(shape, Solid):
            return _overlaps_rest(storage, shape, layers, exclude)
        record = record_of(checks.instance(shape, ConvexShape, "shape"))
        with storage.lock:
            return overlap_world(scene_of(storage), layers, excluded, record)

    def overlaps_many(
        self,
        mins: ArrayLike,
        maxs: ArrayLike,
        *,
        threads: int = 1,
        mask: int = ALL_LAYERS,
        exclude: Solid | Iterable[Solid] | None = None,
    ) -> Flags:
        """`overlaps` for boxes given by (N, 3) corners."""
        return batches.overlaps_many(self._storage, mask, exclude, mins, maxs, threads)

    @native
    def sweep(
        self,
        shape: ConvexShape,
        motion: VectorLike,
        *,
        mask: int = ALL_LAYERS,
        exclude: Solid | Iterable[Solid] | None = None,
    ) -> Hit | None:
        """The first thing that a shape meets on a straight path. It may move along or away from what it touches."""
        storage, layers, path = self._storage, checks.layers(mask, "mask"), checks.motion(motion)
        excluded = excluded_ids(storage, exclude)
        if isinstance(shape, AABB):
            box = box_of(shape, "shape")
            check_swept_size(greatest(box.high - box.low), "shape")
            with storage.lock:
                row, lookup = sweep_one(scene_of(storage), layers, excluded, box, path), storage.lookup
        else:
            record = record_of(checks.instance(shape, ConvexShape, "shape"))
            check_swept_size(greatest(record.bounds.high - record.bounds.low), "shape")
            with storage.lock:
                row, lookup = sweep_world(scene_of(storage), of_query(layers), excluded, record, path), storage.lookup
        return read_hit(row, lookup, 0)

    def sweep_many(
        self,
        mins: ArrayLike,
        maxs: ArrayLike,
        motions: ArrayLike,
        *,
        threads: int = 1,
        mask: int = ALL_LAYERS,
        exclude: Solid | Iterable[Solid] | None = None,
    ) -> Hits:
        """`sweep` for boxes given by (N, 3) corners, with one motion or N."""
        return batches.sweep_many(self._storage, mask, exclude, mins, maxs, motions, threads)

    @native
    def raycast(
        self,
        origin: VectorLike,
        direction: VectorLike,
        max_distance: float,
        *,
        passable: bool = False,
        liquids: bool = False,
        mask: int = ALL_LAYERS,
        exclude: Solid | Iterable[Solid] | None = None,
    ) -> Hit | None:
        """The first thing that a ray meets within `max_distance` blocks.

        With `passable`, blocks that have no collision shape, such as flowers, count as full cubes. With `liquids`,
        water and lava do. One-way surfaces stop a ray only from above, unless `passable` is set.
        """
        storage, layers = self._storage, of_query(checks.layers(mask, "mask"))
        start, heading = checks.point(origin, "origin"), checks.nonzero(direction, "direction")
        reach, excluded = checks.distance(max_distance, "max_distance"), excluded_ids(storage, exclude)
        picks_passable, picks_liquids = checks.flag(passable, "passable"), checks.flag(liquids, "liquids")
        with storage.lock:
            row = raycast_one(scene_of(storage), layers, excluded, start, heading, reach, picks_passable, picks_liquids)
            lookup = storage.lookup
        return read_hit(row, lookup, 0)

    @native
    def raycast_many(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike,
        *,
        passable: bool = False,
        liquids: bool = False,
        threads: int = 1,
        mask: int = ALL_LAYERS,
        exclude: Solid | Iterable[Solid] | None = None,
    ) -> Hits:
        """`raycast` for (N, 3) origins and directions. One origin, direction or distance may stand for all."""
        storage, count = self._storage, batches.ray_count(origins, directions, max_distance)
        if count <= batches.SMALL_BATCH:
            checks.integer(threads, "threads", 1, MAX_THREADS)
            hits = batches.raycast_few(
                storage,
                checks.layers(mask, "mask"),
                excluded_ids(storage, exclude),
                checks.row_table(origins, "origins", count),
                checks.row_table(directions, "directions", count),
                checks.number_table(max_distance, "max_distance", count, 0, MAX_MOTION),
                checks.flag(passable, "passable"),
                checks.flag(liquids, "liquids"),
            )
            if hits is not None:
                return hits
        return batches.raycast_many(
            storage, mask, exclude, origins, directions, max_distance, passable, liquids, threads
        )

    def free_position(self, body: Body, position: VectorLike, *, max_distance: float = 16.0) -> Vec3 | None:
        """The nearest place where the body overlaps nothing, or None if there is none within `max_distance` (up to 32).

        Of places that are equally near, it takes the highest. The body may not be supported there.
        """
        box = body_record(body).box
        start = checks.point(position, "position")
        reach = checks.number(max_distance, "max_distance", 0, MAX_FREE_DISTANCE)
        view = self._storage.view()
        status, place = free_place(view.scene, start, box, body.mask, reach)
        if status == GAVE_UP:
            raise ValueError(f"the surroundings of {tuple(start)} are too intricate to search; lower max_distance")
        return place if status == FOUND else None

    def _surface(self, color: ColorLike | None, material: str | BlockType | None, layer: int) -> Surface:
        if not (material is None or isinstance(material, BlockType)):
            material = self.block_type(checks.instance(material, str, "material"))
        return Surface(None if color is None else color_of(color), material, checks.layers(layer, "layer"))

    def _add(
        self,
        shape: TriangleMesh | AABB | ShipBlocks,
        position: VectorLike,
        rotation: ArrayLike | None,
        surface: Surface,
    ) -> Solid:
        place = checks.point(position, "position")
        placement = Placement(place, IDENTITY if rotation is None else basis_from(rotation))
        return self._storage.edit(lambda edit: edit.solids.add(Solid(edit.solids.free_id(), shape, placement, surface)))

    def __repr__(self) -> str:
        view = self._storage.view()
        return f"<World of {len(view.chunks):,} chunks and {len(view.solids.by_id):,} solids>"

    def __getstate__(self) -> dict[str, Any]:
        """Kernels see the world through addresses, which mean nothing in another process: keep what they point at."""
        return vars(self) | {"_storage": copies.pickled(self._storage)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _storage=Storage())
        copies.unpickle(self._storage, state["_storage"])

    def __copy__(self) -> World:
        return copy.deepcopy(self)


@inline
def storage_of(world: World, name: str = "world") -> Storage:
    """The memory of an argument that must be a World, for the layers that build on it."""
    return checks.instance(world, World, name)._storage


@inline
def _name_of(block: BlockType) -> str:
    return block.name


def _is_empty(solid: Solid) -> bool:
    return not solid.blocks.chunks() if solid.blocks is not None else solid.mesh is not None and not len(solid.mesh)


def _overlaps_rest(storage: Storage, solid: Solid, mask: int, exclude: Solid | Iterable[Solid] | None) -> bool:
    with storage.lock:
        return solid_overlaps(storage.scene(), mask, storage.ids_of(exclude), storage.member(solid, "shape").id)


def _corners(cell_min: CellLike, cell_max: CellLike) -> tuple[CellTuple, CellTuple]:
    return ordered(checks.cell(cell_min, "cell_min"), checks.cell(cell_max, "cell_max"))


def _check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(
            f"{what} has {count:,} cells, too many for one array (the limit is {limit:,}); read it in parts"
        )
