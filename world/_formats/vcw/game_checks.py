"""What saved entities must obey beyond the range of each field. The writer refuses whatever the reader would."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide import AABB, ConvexShape
from voxelcollide._support.checks import Integers
from voxelcollide.kernels.entities.fields import DRIVEN, DYNAMIC, LANDED, MAX_ENTITIES, NONE, PROJECTILE, SOLID
from voxelcollide.world._character.state import check_walkers
from voxelcollide.world._entities.kinds import ENTITY_KINDS
from voxelcollide.world._formats.problems import MAX_TRIANGLES
from voxelcollide.world._formats.vcw import game_layout


def check_counts(entities: int, pasts: int, poses: int, pairs: int, bends: int) -> None:
    check_count(entities, MAX_ENTITIES, "entities")
    check_count(pasts, game_layout.MAX_PASTS, "pasts")
    check_count(poses, game_layout.MAX_POSES, "poses of solids in pasts")
    check_count(pairs, game_layout.MAX_PAIRS, "polled pairs")
    check_count(bends, game_layout.MAX_BENDS, "bends of paths")


def check_rows(
    arrays: dict[str, NDArray[Any]], next_id: int, shapes: int, profiles: int, pasts: int, guides: int
) -> None:
    """The rows refer to shapes, profiles, pasts and guides by their numbers in the file."""
    flags = arrays["flags"]
    problems = {
        "the ids of the entities do not ascend to next_id": np.diff(arrays["ids"], append=next_id) <= 0,
        "an entity has a collider that does not exist": arrays["colliders"] >= shapes,
        "an entity has a profile that does not exist": arrays["profiles"] >= profiles,
        "an entity watches a past that does not exist": arrays["tracks"]["look"] >= pasts,
        "an entity follows a guide that does not exist": arrays["followed"] >= guides,
        "an entity follows a guide, but is no walker": (arrays["followed"] != NONE) & (arrays["profiles"] == NONE),
        "an entity has a kind that this release does not know": arrays["physics"]["kind"] > len(ENTITY_KINDS),
        "an entity has landed, but is no projectile": flags & (LANDED | PROJECTILE) == LANDED,
        "an entity is driven, but is no walker": (flags & DRIVEN != 0) & (arrays["profiles"] == NONE),
        "an entity has a solid, but is not solid": (flags & SOLID == 0) & (arrays["physics"]["solid"] != 0),
    }
    for problem, rows in problems.items():
        if rows.any():
            raise ValueError(problem)
    check_walkers(arrays["walkers"], "walker")
    _check_families(arrays)


def _check_families(arrays: dict[str, NDArray[Any]]) -> None:
    ids, parents = arrays["ids"], arrays["links"]["parent"]
    is_child = parents != 0
    if not is_child.any():
        return
    if (arrays["flags"][is_child] & (SOLID | LANDED)).any() or (arrays["followed"][is_child] != NONE).any():
        raise ValueError("an entity has a parent, but is solid, has landed or follows a guide")
    ancestors = np.where(is_child, np.searchsorted(ids, parents).clip(max=len(ids) - 1), np.arange(len(ids)))
    if (ids[ancestors] != parents)[is_child].any():
        raise ValueError("an entity has a parent that does not exist")
    for _ in range(len(ids).bit_length()):  # each round looks twice as far up
        ancestors = ancestors[ancestors]
    if is_child[ancestors].any():
        raise ValueError("the parents of some entities make a cycle")


def check_solids(arrays: dict[str, NDArray[Any]], shapes: Sequence[ConvexShape]) -> None:
    """Each solid entity gets a mesh of its own, unless it is a box. So a small file could take all memory."""
    flags = arrays["flags"]
    check_count(int(np.count_nonzero(flags & SOLID)), game_layout.MAX_SOLID_ENTITIES, "solid entities")
    numbers, counts = np.unique(arrays["colliders"][flags & (SOLID | DYNAMIC) == SOLID], return_counts=True)
    triangles = 0
    for number, count in zip(numbers.tolist(), counts.tolist(), strict=True):
        if number != NONE and not isinstance(shapes[number], AABB):
            triangles += count * len(shapes[number].to_triangles())
            check_count(triangles, MAX_TRIANGLES, "triangles in solid entities")


def check_clocks(arrays: dict[str, NDArray[Any]], entities: Iterable[int]) -> None:
    if not np.isin(np.fromiter(entities, np.int64), arrays["ids"][arrays["flags"] & DRIVEN != 0]).all():
        raise ValueError("a clock belongs to no driven walker")


def check_bends(bends: NDArray[Any]) -> None:
    later = np.diff(bends["entity"])
    if (later < 0).any() or (np.diff(bends["time"])[later == 0] < 0).any():
        raise ValueError("the bends of the paths are out of order")


def check_pairs(pairs: Integers, next_id: int) -> None:
    first, second = np.diff(pairs, axis=0).T
    is_sorted = ((first > 0) | ((first == 0) & (second > 0))).all()
    if not is_sorted or (pairs[:, 0] >= pairs[:, 1]).any() or (pairs >= next_id).any():
        raise ValueError("the polled pairs are out of order, or name an entity that never was")


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(f"there are too many {what}: {count:,}, and the limit is {limit:,}")
