"""What a character needs of the entities that it is one of."""

from __future__ import annotations

import weakref

from voxelcollide._support.journal import Journal
from voxelcollide.kernels.core.vector import Box, Vec3
from voxelcollide.kernels.entities.crowd import row_of
from voxelcollide.kernels.entities.fields import ATTACHED, NONE, WALKER, Crowd
from voxelcollide.kernels.entities.shoves import shove_entity
from voxelcollide.kernels.runtime import Native, Table, helper, inline, quick_kernel, size_of
from voxelcollide.world._character.clock import AT_REST, Clock
from voxelcollide.world._storage.solid import driver_of
from voxelcollide.world._storage.storage import Storage

LONGEST_TRAIL = 256  # places, for a view that ticks more often than its entities step


class Drive(Native):
    """What the views of one walker share, beyond its row. The clock counts if it is DRIVEN, and the trail if TICKED."""

    __slots__ = ()

    clock: Clock
    trail: bytes  # a ring of the places that its ticks have passed since the last step
    first: int  # these two count on past the end of the ring
    end: int

    def __init__(self) -> None:
        self.clock, self.first, self.end = AT_REST, 0, 0
        self.trail = bytearray(LONGEST_TRAIL * size_of(Vec3))  # type: ignore[assignment]


class Roster(Journal, Native):
    """The base of the entities' table."""

    __slots__ = ()

    crowd: Crowd  # while `is_ready`
    revision: int  # counts the changes
    drives: dict[int, Drive]  # by entity
    own_poses: dict[int, bytes]  # by entity: the solids that its view has seen
    pairs: object  # these two are caches, of where the entities are
    index: object
    scanned: int  # the rows that queries have gone through for want of an index

    def prepare(self) -> None:
        """Bring `crowd` up to date, and set `is_ready`."""
        raise NotImplementedError

    def recall(self, row: int, size: float) -> bytes:
        """The solids that were near a walker of this size when it last saw them, if not through its view."""
        raise NotImplementedError

    def crates_ahead(self, region: Box) -> bytes:
        """The poses that the next step will carry crates to; none unless a deck in the region has moved."""
        raise NotImplementedError

    def drive_of(self, entity: int) -> Drive:
        return self.drives.get(entity) or self.drives.setdefault(entity, Drive())


# By the token on their solids: the entities that last moved those.
DRIVERS: weakref.WeakValueDictionary[int, Roster] = weakref.WeakValueDictionary()


def shove_crate(storage: Storage, solid_id: int, velocity: Vec3) -> None:
    """For a character that is no entity. Hold no lock: that of the entities comes before the world's."""
    solid = storage.solid(solid_id)
    driver = None if solid is None else driver_of(solid)
    roster = None if driver is None else DRIVERS.get(driver.token)
    if driver is not None and roster is not None:
        _shove(roster, driver.entity, velocity)


@quick_kernel
def _shove(roster: Roster, entity: int, velocity: Vec3) -> None:
    with roster.lock:
        roster.revision += shove_entity(crowd_of(roster), entity, velocity)


@inline
def crowd_of(roster: Roster) -> Crowd:
    """Hold the lock."""
    if not roster.is_ready:
        roster.prepare()
    return roster.crowd


@inline
def note_move(roster: Roster) -> None:
    """Count a change that may alter which entities meet, and drop the caches of where they are."""
    roster.revision += 1
    roster.pairs = roster.index = None
    roster.scanned = 0


@inline
def living_row(crowd: Crowd, entity: int, name: str) -> int:
    row = row_of(crowd, entity)
    if row == NONE:
        raise no_entity(entity, name)
    return row


@inline
def check_walker(crowd: Crowd, row: int, cure: str) -> None:
    if not crowd.flags[row] & WALKER:
        raise _no_walker(crowd.ids[row], cure)


@inline
def walker_row(crowd: Crowd, entity: int) -> int:
    row = living_row(crowd, entity, "ids")
    check_walker(crowd, row, "give it a profile")
    return row


def no_entity(entity: int, name: str) -> ValueError:
    return ValueError(f"{name}: there is no entity {entity}; it was destroyed, or never created")


def moved_child(entity: int, parent: int, name: str) -> ValueError:
    return ValueError(f"{name}: entity {entity} goes where its parent goes: detach it first, or move entity {parent}")


@inline
def check_unattached(crowd: Crowd, row: int, name: str) -> None:
    if crowd.flags[row] & ATTACHED:
        raise moved_child(crowd.ids[row], crowd.links[row].parent, name)


def _no_walker(entity: int, cure: str) -> ValueError:
    return ValueError(f"entity {entity} is no walker: {cure}")


@helper
def extend_trail(drive: Drive, ring: Table[Vec3], place: Vec3) -> None:
    ring[drive.end % LONGEST_TRAIL] = place
    drive.end += 1


def trail_of(drive: Drive) -> tuple[Vec3, ...]:
    ring, end = Table(Vec3, drive.trail), drive.end
    return tuple(ring[number % LONGEST_TRAIL] for number in range(max(drive.first, end - LONGEST_TRAIL), end))
