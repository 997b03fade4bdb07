"""What the entities remember of the solids. `kernels/entities/past.py` has the method."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from voxelcollide._shapes.mesh import build_tree
from voxelcollide.kernels.entities.past import Past, PoseRange
from voxelcollide.kernels.runtime import Native, Table, dtype_of, inline, size_of
from voxelcollide.kernels.scene.records import SolidPose, SolidRow, SolidTree
from voxelcollide.world._entities.columns import words
from voxelcollide.world._storage.storage import Storage

_UNKNOWN = Table(SolidRow)


class Sights(NamedTuple):
    """Poses are rows of `SolidPose`, by ascending id."""

    tree: SolidTree  # look 0
    looks: Sequence[bytes]  # the later ones: the poses that had changed since the look before
    own: dict[int, bytes]  # by entity. One that has OWN_LOOK and is not here has seen no solid


NO_SIGHTS = Sights(SolidTree(), (), {})


class SolidMemory(Native):
    """It lasts from one step to the next. A look that no entity has taken does no harm, so it needs no journal."""

    own: dict[int, bytes]
    looks: list[bytes]
    revision: int  # of the world at the last look, if it is known
    _stamp: int  # of its tree, or -1 if the solids are unknown
    _past: Past
    _past_looks: int  # how many of the looks that holds, or -1

    def __init__(self, sights: Sights, solids: Table[SolidRow] = _UNKNOWN, revision: int = -1) -> None:
        self.tree, self.own = sights.tree, dict(sights.own)
        self.solids = solids  # the rows of the tree's solids. They are unknown after a restore, when none is asleep
        self._stamp = -1 if solids is _UNKNOWN else self.tree.stamp
        self.looks = list(sights.looks)
        self.revision = revision
        self._past_looks = -1

    def look(self, storage: Storage) -> int:
        poses, revision = storage.poses_since(self.revision)
        if poses:
            self.looks.append(poses)
        self.revision = revision
        return len(self.looks)

    def sights(self, owners: Iterable[int]) -> Sights:
        return Sights(self.tree, tuple(self.looks), {each: self.own[each] for each in owners if each in self.own})

    def past(self) -> Past:
        """As kernels see it."""
        past = self.shared_past()
        if not self.own:
            return past
        owners = sorted(self.own)
        lists = list(dict.fromkeys(map(self.own.__getitem__, owners)))  # copies of one state share theirs
        counts = [len(poses) // size_of(SolidPose) for poses in lists]
        spans = dict(zip(lists, zip(itertools.accumulate(counts, initial=0), counts, strict=False), strict=True))
        return past.copy().assign(
            owners=Table(int, np.array(owners, np.int64)),
            spans=Table(PoseRange, np.array([spans[self.own[each]] for each in owners], np.int64)),
            own_poses=Table(SolidPose, b"".join(lists)),
        )

    def shared_past(self) -> Past:
        """Without the lists that entities have for themselves."""
        if self._past_looks != len(self.looks):
            past = Past()
            past.take_over(self.tree)
            if any(self.looks):
                _merge(past, [bytes(self.tree.poses.memory), *self.looks])
            self._past, self._past_looks = past, len(self.looks)
        return self._past


@inline
def is_only(memory: SolidMemory, stamp: int) -> bool:
    """Whether it holds the tree of this stamp, with its solids, and nothing else."""
    return memory._stamp == stamp and len(memory.looks) + len(memory.own) == 0


@inline
def past_of(memory: SolidMemory) -> Any:
    """`SolidMemory.past`, which compiled code need not call while that stays as it is."""
    return memory._past if memory._past_looks == len(memory.looks) and len(memory.own) == 0 else memory.past()


def _merge(past: Past, looks: list[bytes]) -> None:
    poses = np.frombuffer(b"".join(looks), dtype_of(SolidPose))
    numbers = np.repeat(np.arange(len(looks)), [len(each) // poses.itemsize for each in looks])
    order = np.argsort(poses["id"], kind="stable")
    poses = words(poses)[order].view(poses.dtype).ravel()
    firsts = np.flatnonzero(np.diff(poses["id"], prepend=0))
    bounds = poses["bounds"]
    items, nodes = build_tree(np.minimum.reduceat(bounds[:, 0], firsts), np.maximum.reduceat(bounds[:, 1], firsts))
    items.memory["number"] = firsts[items.memory["number"]]
    past.assign(poses=Table(SolidPose, poses), looks=Table(int, numbers[order]), solid_items=items, solid_nodes=nodes)
