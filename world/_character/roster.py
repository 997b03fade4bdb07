"""What a character needs of the entities that it is one of."""

from __future__ import annotations

from voxelcollide._support.journal import Journal
from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.entities.crowd import row_of
from voxelcollide.kernels.entities.fields import NONE, WALKER, Crowd
from voxelcollide.kernels.runtime import Native, Table, helper, inline, size_of
from voxelcollide.world._character.clock import AT_REST, Clock

LONGEST_TRAIL = 256  # for a view that ticks more often than its entities step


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
        """Make it ready."""
        raise NotImplementedError

    def recall(self, row: int, size: float) -> bytes:
        """The solids that were near a walker of this size when it last saw them, if not through its view."""
        raise NotImplementedError

    def drive_of(self, entity: int) -> Drive:
        return self.drives.get(entity) or self.drives.setdefault(entity, Drive())


@inline
def crowd_of(roster: Roster) -> Crowd:
    """Hold the lock."""
    if not roster.is_ready:
        roster.prepare()
    return roster.crowd


@inline
def note_move(roster: Roster) -> None:
    """Of a change that may alter which entities meet."""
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


def _no_walker(entity: int, cure: str) -> ValueError:
    return ValueError(f"entity {entity} is no walker: {cure}")


@helper
def extend_trail(drive: Drive, ring: Table[Vec3], place: Vec3) -> None:
    ring[drive.end % LONGEST_TRAIL] = place
    drive.end += 1


def trail_of(drive: Drive) -> tuple[Vec3, ...]:
    ring, end = Table(Vec3, drive.trail), drive.end
    return tuple(ring[number % LONGEST_TRAIL] for number in range(max(drive.first, end - LONGEST_TRAIL), end))
