"""What entities remember of the solids, as a list in the index and a table of poses, and back.

The pasts that are whole are the looks, in order. Each of the others is a list that some entities have for themselves.
"""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide._shapes.mesh import build_tree
from voxelcollide._support import checks
from voxelcollide.kernels.entities.fields import OWN_LOOK
from voxelcollide.kernels.runtime import Table, dtype_of, size_of
from voxelcollide.kernels.scene.records import SolidPose
from voxelcollide.world._character.state import check_poses
from voxelcollide.world._entities.past import Sights
from voxelcollide.world._storage.solids import new_tree


def saved_pasts(sights: Sights, arrays: dict[str, NDArray[Any]]) -> tuple[list[dict[str, Any]], NDArray[Any]]:
    """The entries and the poses. It makes the rows refer to the entries."""
    looks = [bytes(sights.tree.poses.memory), *sights.looks]
    numbers: dict[bytes, int] = {}
    column = arrays["tracks"]["look"]
    for row in np.flatnonzero(column == OWN_LOOK).tolist():
        column[row] = numbers.setdefault(sights.own.get(int(arrays["ids"][row]), b""), len(looks) + len(numbers))
    pasts = [*looks, *numbers]
    entries = [{"poses": len(each) // size_of(SolidPose), "is_whole": n < len(looks)} for n, each in enumerate(pasts)]
    return entries, np.frombuffer(b"".join(pasts), dtype_of(SolidPose))


def sights_from(entries: Any, poses: NDArray[Any], arrays: dict[str, NDArray[Any]]) -> Sights:
    """The rows refer to the entries. It makes them refer to the looks."""
    sizes = [checks.integer(entry["poses"], "the poses of a past", 0, len(poses)) for entry in entries]
    if sum(sizes) != len(poses):
        raise ValueError(f"the pasts have {sum(sizes):,} poses, but their table has {len(poses):,}")
    check_poses(poses, "a past", sizes)
    pasts = [poses[end - size : end].tobytes() for size, end in zip(sizes, itertools.accumulate(sizes), strict=True)]
    is_whole = np.array([checks.flag(entry["is_whole"], "is_whole") for entry in entries], np.bool_)
    column = arrays["tracks"]["look"]
    has_own = ~is_whole[column] & (np.array(sizes, np.int64)[column] > 0)
    own = dict(zip(arrays["ids"][has_own].tolist(), map(pasts.__getitem__, column[has_own].tolist()), strict=True))
    column[:] = np.where(is_whole, is_whole.cumsum() - 1, OWN_LOOK)[column]
    first, *looks = list(itertools.compress(pasts, is_whole)) or [b""]
    bounds = np.frombuffer(first, poses.dtype)["bounds"]
    items, nodes = build_tree(bounds[:, 0], bounds[:, 1])
    return Sights(new_tree().assign(poses=Table(SolidPose, first), solid_items=items, solid_nodes=nodes), looks, own)
