"""The systems of `Entities`: stepping, collisions and queries."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import ConvexShape, Sphere, Vec3
from voxelcollide._queries.broad_phase import packed_pairs
from voxelcollide._shapes.convex import record_of
from voxelcollide._shapes.mesh import build_tree
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers, VectorLike
from voxelcollide._support.threads import MAX_THREADS
from voxelcollide.kernels.core.tolerances import MAX_MOTION
from voxelcollide.kernels.core.vector import Box
from voxelcollide.kernels.entities import crowd, pairs, probes, projectiles
from voxelcollide.kernels.entities.crowd import ALIVE, DRIVEN, LANDED, NONE, PROJECTILE, WALKER
from voxelcollide.kernels.entities.projectiles import Shot
from voxelcollide.kernels.geometry.convex.contact import Overlap
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.kernels.scene import queries
from voxelcollide.world._character.character import Character
from voxelcollide.world._entities.character_view import EntityCharacter
from voxelcollide.world._entities.columns import id_array
from voxelcollide.world._entities.components import ALL_LAYERS, CollisionEvents, EntityContacts, Impact
from voxelcollide.world._entities.store import EntityStore, locked
from voxelcollide.world._queries.results import Hit, Legend, entity_hit, read_hit


class Entities(EntityStore):
    """Many things that move and collide, held as integer ids with their components in arrays.

    The world is optional; walkers need one. Wherever `ids` is a parameter, it takes one id or many.
    """

    @locked
    def step(self, *, threads: int = 1) -> list[Impact]:
        """Move on by one tick, and return what projectiles hit, by ascending id.

        Walkers that overlap push each other, then walk like a `Character`. Other entities move by their velocity.
        """
        checks.integer(threads, "threads", 1, MAX_THREADS)
        columns = self._columns
        walkers, shots = columns.rows_with(WALKER), columns.rows_with(ALIVE | PROJECTILE, without=LANDED)
        if len(walkers) > 1:
            pairs.push_apart(
                columns.crowd, Table(pairs.Rows, self._overlapping_rows()), Table(Vec3, np.zeros((columns.count, 3)))
            )
        earlier = columns.positions[: columns.count if len(shots) else 0].copy()
        self._pairs = None
        self._tick(columns.rows_with(WALKER, without=DRIVEN), threads, only_watch=False)
        if len(walkers) < len(self):
            crowd.drift(columns.crowd)
        return self._shoot(shots, earlier, threads) if len(shots) else []

    @locked
    def character(self, entity: int) -> Character:
        """A live view of a walker, with all that `Character` has.

        Once you call its `tick` or `advance`, `step` leaves moving this walker to you, until its next `set_inputs`.
        """
        return EntityCharacter(self, int(self._columns.ids[self._walker_rows(checks.integer(entity, "entity"))[0]]))

    @locked
    def collisions(self, *, method: str = "grid") -> Integers:
        """The (K, 2) ids of entities that really overlap: each pair once, the smaller id first, sorted.

        `method="brute_force"` tests every pair, as a reference. More than 16,777,216 overlapping bounds are refused.
        """
        return self._columns.ids.take(self._overlapping_rows() if method == "grid" else self._find_pairs(method))

    @locked
    def contacts(self) -> EntityContacts:
        """The pairs of `collisions`, each with its depth, normal and point."""
        rows = self._overlapping_rows()
        found = np.empty(len(rows), dtype_of(Overlap))
        pairs.find_contacts(self._columns.crowd, Table(pairs.Rows, rows), Table(Overlap, found))
        return EntityContacts(
            pairs=self.collisions(), depth=found["depth"], normal=found["normal"], point=found["point"]
        )

    @locked
    def poll_events(self) -> CollisionEvents:
        """The collisions that began and ended since this was last called. Destroying an entity ends its collisions."""
        before, self._polled = self._polled, self.collisions()
        return CollisionEvents(began=_without(self._polled, before), ended=_without(before, self._polled))

    @locked
    def overlapping(self, shape: ConvexShape, *, mask: int = ALL_LAYERS, exclude: ArrayLike | None = None) -> Integers:
        """The ids, ascending, of entities that really overlap a shape given in world coordinates.

        Only entities whose layer shares a bit with `mask` count, and none whose id is in `exclude`.
        """
        packed, found = (
            record_of(checks.instance(shape, ConvexShape, "shape")),
            np.empty(self._columns.count, np.int64),
        )
        return found[
            : probes.find_overlapping(self._columns.crowd, packed, *_filter(mask, exclude), Table(int, found))
        ].copy()

    def raycast(
        self,
        origin: VectorLike,
        direction: VectorLike,
        max_distance: float,
        *,
        mask: int = ALL_LAYERS,
        exclude: ArrayLike | None = None,
    ) -> Hit | None:
        """The first entity that a ray meets. The world does not block it: pass the distance of the world's own hit."""
        motion = checks.direction(direction) * checks.number(max_distance, "max_distance", 0, MAX_MOTION)
        return self._first_hit(Sphere(checks.point(origin, "origin"), 0.0), motion, mask, exclude)

    def sweep(
        self, shape: ConvexShape, motion: VectorLike, *, mask: int = ALL_LAYERS, exclude: ArrayLike | None = None
    ) -> Hit | None:
        """The first entity that a shape meets on a straight path. The world does not block it."""
        return self._first_hit(checks.instance(shape, ConvexShape, "shape"), checks.motion(motion), mask, exclude)

    def __repr__(self) -> str:
        return f"<Entities: {len(self):,}>"

    @locked
    def _first_hit(self, shape: ConvexShape, motion: Vec3, mask: int, exclude: ArrayLike | None) -> Hit | None:
        entity, (fraction, normal, point) = probes.find_first(
            self._columns.crowd, record_of(shape), motion, *_filter(mask, exclude)
        )
        if entity == NONE:
            return None
        return entity_hit(entity, fraction * motion.length(), fraction, point, normal)

    def _overlapping_rows(self) -> Integers:
        if self._pairs is None:
            self._pairs = self._find_pairs("grid")
        return self._pairs

    def _find_pairs(self, method: str) -> Integers:
        memory, count = self._columns.crowd, self._columns.count
        rows, boxes = np.empty(count, np.int64), np.empty((count, 2, 3))
        candidates = packed_pairs(boxes[: pairs.list_colliders(memory, Table(int, rows), Table(Box, boxes))], method)
        kept = np.empty((len(candidates), 2), np.int64)
        return kept[: pairs.narrow(memory, Table(int, rows), Table(int, candidates), Table(pairs.Rows, kept))]

    def _shoot(self, rows: Integers, earlier: Floats, threads: int) -> list[Impact]:
        memory, shots = self._columns.crowd, np.zeros(len(rows), dtype_of(Shot))
        shots["row"], shots["hit"]["fraction"] = rows, np.inf
        legend: Legend = [], {}
        if self._world is not None:
            legend = self._world._run_batch(
                lambda s, part: projectiles.shoot_at_world(s, memory, Table(Shot, shots[part])),
                len(rows),
                threads,
                shots["hit"],
            )
        boxes, motions = self._bounds_of(rows), self._columns.velocities[rows]
        tree = build_tree(boxes[:, 0] + np.minimum(motions, 0), boxes[:, 1] + np.maximum(motions, 0))
        projectiles.shoot_at_entities(memory, Table(Vec3, earlier), Table(Shot, shots), *tree)
        projectiles.land(memory, Table(Shot, shots))
        landed = shots[shots["hit"]["fraction"] < np.inf]
        return [Impact(projectile=int(self._columns.ids[shot["row"]]), hit=_hit_of(legend, shot)) for shot in landed]


def _hit_of(legend: Legend, shot: Any) -> Hit:
    row = shot["hit"]
    if not shot["entity"] and (hit := read_hit(legend, Table(queries.HitRow, row.tobytes())[0])):
        return hit
    point, normal = Vec3(*row["point"].tolist()), Vec3(*row["normal"].tolist())
    distance, fraction = float(row["distance"]), float(row["fraction"])
    return entity_hit(int(shot["entity"]), distance, fraction, point, normal)


def _filter(mask: int, exclude: ArrayLike | None) -> tuple[int, Table[int]]:
    return checks.integer(mask, "mask", 0, ALL_LAYERS), Table(
        int, id_array(() if exclude is None else exclude, "exclude")
    )


def _without(pairs: Integers, others: Integers) -> Integers:
    """The sorted pairs that are not among `others`. A complex number orders like a pair, and holds ids up to 2^53."""
    keys, other_keys = (array.astype(np.float64).view(np.complex128).ravel() for array in (pairs, others))
    is_absent = np.searchsorted(other_keys, keys, "left") == np.searchsorted(other_keys, keys, "right")
    return pairs.compress(is_absent, axis=0)
