"""The referee for cargo. It knows the library only by its frames and by the poses of its solids.

Each rule takes the frames before and after a tick, and gives a mask of the rows that break it.
"""

import numpy as np

from scripts.soak import judge, moving_judge
from scripts.soak.cargo.load import ARROW, CHILD, CRATE, ITEM, WALKER
from scripts.soak.cargo.scenes import Cabin, Deck
from scripts.soak.judge import OVERLAP, compiled
from scripts.soak.moving import OWN_GAIN

FAULTS = LEFT, SLIPPED, INSIDE, OVERLAPPED, TUNNELLED, PASSED, GAINED, ORDERED, ASTRAY = (
    "leaving a closed cabin",
    "slipping on a deck",
    "ending inside a solid entity",
    "ending inside anything else",
    "passing a still surface",
    "passing a moving surface",
    "gaining energy",
    "depending on the order of creation",
    "straying from a parent",
)
SLIP = 1e-4  # in a whole voyage
SINK = 1e-3  # as in Minecraft, a walker may stand a third of this above its ground
BELT_SLIP = 0.04  # the share of a conveyor's way by which rates may differ
SAME = 1e-6  # between two places
HIGHEST_JUMP = 1.3
NEAR = 0.1  # a solid that is farther from a body's path does not act on it


@compiled
def _overlap_any(boxes, others, selves, depth):
    """Which boxes overlap one of the others by more than `depth`. `selves` says which of those each is, if any."""
    result = np.zeros(len(boxes), np.bool_)
    for row in range(len(boxes)):
        for other in range(len(others)):
            overlaps = other != selves[row]
            for axis in range(3):
                overlaps &= boxes[row, axis + 3] - others[other, axis] > depth
                overlaps &= others[other, axis + 3] - boxes[row, axis] > depth
            result[row] |= overlaps
    return result


def _rows_among(chosen, first=0):
    """For each row, its number among the chosen ones, or -1."""
    return np.where(chosen, first + np.cumsum(chosen) - 1, -1)


def _own(poses, places):
    """In the coordinates of one pose for each place."""
    return np.einsum("nij,ni->nj", poses[:, :, :3], places - poses[:, :, 3])


class Watched:
    """Solids, and how they moved in the last tick."""

    def __init__(self, solids, center):
        self.solids, self.center, self.shapes = solids, center, moving_judge.shapes_of(solids)
        self.poses = moving_judge.poses_of(solids, center)
        self.screws = moving_judge.screws_between(self.shapes, self.poses, self.poses)

    def watch(self):
        if self.solids:
            old, self.poses = self.poses, moving_judge.poses_of(self.solids, self.center)
            self.screws = moving_judge.screws_between(self.shapes, old, self.poses)


class Referee:
    """Judges one tick of a scene after another. A row counts once: after its first fault it is judged no more."""

    def __init__(self, scene):
        self.scene, self.load = scene, scene.load
        self.all = Watched(scene.solids + self.load.crates, scene.center)
        self.gratings = Watched(scene.gratings, scene.center)
        self.is_belt = np.array([solid in scene.belts for solid in self.all.solids], bool)
        count = len(self.load.ids)
        self.is_judged, self.was_crushed, self.is_stirred = np.ones(count, bool), *np.zeros((2, count), bool)
        self.berths, self.is_in_step = None, True
        self.headroom, self.rises = np.zeros((2, count))  # above its berth: how high each may be, and is
        self.climbs = np.zeros(count)  # its upward velocity after the last tick
        self.judged = {}  # for the rules that apply only to some, the rows to which they did in the last tick

    def verdicts(self, before, after, twin=None):
        """The rows that commit each fault. `twin` is `after` in the same scene, created in another order."""
        self.all.watch()
        self.gratings.watch()
        self.was_crushed |= after.crushed
        self.judged, found = {}, {fault: np.zeros(len(self.is_judged), bool) for fault in FAULTS}
        found[INSIDE] = self.inside_crates(after)
        if isinstance(self.scene, Cabin):
            found[LEFT] = self.out_of_cabin(after)
        paths = self.paths(before, after, self.is_judged & ~found[LEFT])  # a search that must fail takes long
        found[OVERLAPPED], found[TUNNELLED] = paths == judge.OVERLAPPED, paths == judge.TUNNELLED
        found[PASSED] = (paths == judge.PASSED_THROUGH) | self.through_gratings(before, after)
        found[SLIPPED], found[GAINED] = self.loose_arrows(before, after), self.gains(before, after)
        if isinstance(self.scene, Deck) and self.scene.time >= 0:
            slipped, risen = self.off_berths(before, after)
            found[SLIPPED] |= slipped
            found[GAINED] |= risen
        found = {fault: rows & ~self.load.are[CHILD] for fault, rows in found.items()}
        self.judged = {fault: rows & ~self.load.are[CHILD] for fault, rows in self.judged.items()}
        found[ASTRAY] = self.astray(after)
        if twin is not None and self.is_in_step:
            found[ORDERED] = self.out_of_step(after, twin)
        for fault, rows in found.items():
            found[fault] = rows & self.is_judged
            self.is_judged &= ~rows
        return found

    def boxes(self, frame):
        half = self.load.widths[:, None] * (0.5, 0, 0.5)
        return np.hstack([frame.feet - half, frame.feet + half + frame.heights[:, None] * (0, 1, 0)])

    def reaches(self, before, after):
        """Bounds around all that each can have touched in the tick."""
        first, last = self.boxes(before), self.boxes(after)
        margin = (np.linalg.norm(before.velocities, axis=1) + self.load.gravities + NEAR)[:, None]
        return np.hstack([np.minimum(first, last)[:, :3] - margin, np.maximum(first, last)[:, 3:] + margin])

    def excused(self, frame):
        """Those that say they are crushed, where they can be. Without a machine, only an item can: under a crate."""
        if isinstance(self.scene, Deck):
            return np.zeros_like(frame.crushed)
        return frame.crushed & self.load.are[ITEM] if self.scene.is_still else frame.crushed

    def paths(self, before, after, chosen):
        """The verdicts of the characters' referee. Crates are no obstacles to each other, or to a crushed item."""
        load, result, crushed = self.load, np.zeros(len(self.is_judged), np.int64), self.excused(after)
        everything = self.scene.index, self.all.shapes, self.all.screws
        machines = *everything[:2], moving_judge.Screws(*(each[: len(self.scene.solids)] for each in self.all.screws))
        speeds = np.linalg.norm(before.velocities, axis=1) + OWN_GAIN
        passes_crates = load.are[CRATE] | (load.are[ITEM] & crushed)
        for sort, rows in zip(load.sorts, load.rows, strict=True):
            rows = rows[chosen[rows]]
            if sort.kind == CHILD:
                continue
            if sort.kind == ARROW:
                flights = before.feet[rows], before.velocities[rows], after.shares[rows]
                result[rows] = moving_judge.shots_through(*everything, *flights) * judge.PASSED_THROUGH
                continue
            size = float(sort.width), float(sort.heights[-1]), sort.step_height
            for scene, some in ((machines, rows[passes_crates[rows]]), (everything, rows[~passes_crates[rows]])):
                if len(some):
                    ends = before.feet[some], before.heights[some], after.feet[some], after.heights[some]
                    result[some] = moving_judge.verdicts(*scene, size, *ends, speeds[some], crushed[some])[0]
        return result

    def inside_crates(self, after):
        """Of two crates that overlap, one must be crushed. Anything else in a crate must be crushed itself."""
        load, boxes, is_free = self.load, self.boxes(after), ~self.excused(after)
        crates, free_crates = load.are[CRATE], load.are[CRATE] & is_free
        in_any = _overlap_any(boxes, boxes[crates], _rows_among(crates), OVERLAP)
        in_free = _overlap_any(boxes, boxes[free_crates], _rows_among(free_crates), OVERLAP)
        return np.where(crates, in_free, in_any) & is_free & ~load.are[ARROW]

    def through_gratings(self, before, after):
        """Above a level one-way solid and then below its top, too far from its edges to have gone around.

        Such a solid crushes nothing: it passes a body that it has no room to lift.
        """
        result, screws = np.zeros(len(self.is_judged), bool), self.gratings.screws
        must_stay = ~(after.crushed | before.sneaking | after.sneaking | self.load.are[ARROW])
        margin = np.linalg.norm(before.velocities, axis=1, keepdims=True) + OWN_GAIN
        for bounds, old, new in zip(self.gratings.shapes.bounds, screws.old, screws.new, strict=True):
            start, end = (before.feet - old[:, 3]) @ old[:, :3], (after.feet - new[:, 3]) @ new[:, :3]
            is_within = (np.minimum(start, end) > bounds[:3] + margin) & (np.maximum(start, end) < bounds[3:] - margin)
            has_sunk = (start[:, 1] > bounds[4] - OVERLAP) & (end[:, 1] < bounds[4] - SINK)
            for row in np.flatnonzero(must_stay & has_sunk & is_within[:, ::2].all(axis=1)):
                room = self.reaches(before, after)[row]
                room[1], room[4] = before.feet[row, 1] + SINK, room[4] + bounds[4] - end[row, 1]
                result[row] |= self.is_empty(room, row)
        return result

    def is_empty(self, box, row):
        """Of all but one-way solids and that row."""
        itself = _rows_among(self.load.are[CRATE], len(self.scene.solids))[[row]]
        center, half = tuple((box[:3] + box[3:]) / 2), tuple((box[3:] - box[:3]) / 2)
        has_solid = _overlap_any(box[None], self.all.screws.swept, itself, 0.0)[0]
        return not (has_solid or judge.meets(self.scene.index, center, half, judge.STILL))

    def loose_arrows(self, before, after):
        """An arrow that has landed in a solid moves with it."""
        result = np.zeros(len(self.is_judged), bool)
        for watched in (self.all, self.gratings):
            rows, solids = np.nonzero(before.anchors[:, None] == [solid.id for solid in watched.solids])
            start, end = (
                _own(watched.screws.old[solids], before.feet[rows]),
                _own(watched.poses[solids], after.feet[rows]),
            )
            result[rows] = np.abs(end - start).max(axis=1, initial=0) > SAME
        return result

    def gains(self, before, after):
        """Only a moving solid, a conveyor or a shove gives energy, and a one-way top lifts what is just under it.

        Each of them excuses a body until it next rests. A loose item's bounce, as in Minecraft, leaves it on the
        ground with the speed of a tick later, so this sum does not hold for it.
        """
        load, screws, reaches = self.load, self.all.screws, self.reaches(before, after)
        is_active = (screws.speeds > 0) | self.is_belt
        active = np.vstack([np.where(is_active[:, None], screws.swept, np.nan), self.gratings.screws.swept])
        is_near = _overlap_any(reaches, active, _rows_among(load.are[CRATE], len(self.scene.solids)), 0.0)
        shovers = reaches[load.are[WALKER] | load.are[CRATE]]
        selves = _rows_among(load.are[WALKER] | load.are[CRATE])
        is_near[load.are[CRATE]] |= _overlap_any(reaches[load.are[CRATE]], shovers, selves[load.are[CRATE]], 0.0)
        self.is_stirred |= is_near | before.crushed | after.crushed
        self.judged[GAINED] = judged = load.are_dynamic & ~self.is_stirred & (load.loose == 0)
        self.is_stirred &= is_near | (before.feet != after.feet).any(axis=1) | after.velocities.any(axis=1)
        speeds = (after.velocities**2 - before.velocities**2).sum(axis=1)
        return judged & (speeds / 2 + load.gravities * (after.feet - before.feet)[:, 1] > load.gravities * 4 * SAME)

    def out_of_cabin(self, after):
        """Its centre is beyond the walls. Only a walker may be, and only if a wall has crushed it."""
        centres = self.scene.own(after.feet + after.heights[:, None] * (0, 0.5, 0))
        self.judged[LEFT] = judged = ~(self.load.are[WALKER] & self.was_crushed) & (after.shares > 0)
        return judged & (np.abs(centres) > self.scene.outside + SLIP).any(axis=1)

    def off_berths(self, before, after):
        """Which are not over their places on the deck, and which are higher than their last hop can take them."""
        scene, load, places = self.scene, self.load, self.scene.own(after.feet)
        if self.berths is None:
            self.berths = places
        carried = scene.belt * scene.ticks * scene.time
        offsets = places - self.berths - carried
        hops = np.maximum(before.velocities[:, 1], 0) ** 2 / (2 * np.where(load.are_dynamic, load.gravities, 1))
        self.headroom = np.where(before.velocities[:, 1] != self.climbs, self.rises + hops, self.headroom)  # if kicked
        self.headroom[load.are[WALKER]] = HIGHEST_JUMP * scene.is_plain
        self.rises, self.climbs = offsets[:, 1], after.velocities[:, 1]
        self.judged[SLIPPED] = np.ones(len(places), bool)
        slipped = np.hypot(offsets[:, 0], offsets[:, 2]) > SLIP + BELT_SLIP * np.linalg.norm(carried)
        return slipped | (offsets[:, 1] < -SINK), offsets[:, 1] > self.headroom + SINK

    def astray(self, after):
        """Children that are not where their parents put them. Only a walker among them has a yaw of its own."""
        load, result, yaws = self.load, np.zeros(len(self.is_judged), bool), np.radians(self.load.yaws)
        for sort, rows in zip(load.sorts, load.rows, strict=True):
            if sort.kind == CHILD:
                parents, (x, y, z) = load.parents[rows], load.offsets[rows].T
                turned = (x + 1j * z) * np.exp(1j * yaws[parents])  # a yaw of 90 takes +Z to -X
                seats = after.heights[parents, None] * (0, 1, 0)
                offsets = np.where(np.isnan(y)[:, None], seats, np.column_stack([turned.real, y, turned.imag]))
                result[rows] = np.abs(after.feet[rows] - after.feet[parents] - offsets).max(axis=1) > SAME
                yaws[rows] = np.where(load.has_keys[rows], yaws[rows], yaws[parents])
        return result

    def out_of_step(self, after, twin):
        """Which are elsewhere in the twin. After the first difference, the two are compared no more.

        There is one tie: what is no crate may land on two crates at once, and go with either.
        """
        self.judged[ORDERED] = np.ones(len(self.is_judged), bool)
        differs = np.abs(np.hstack([after.feet - twin.feet, after.velocities - twin.velocities])).max(axis=1) > SAME
        self.is_in_step = not differs.any()
        crates = self.boxes(after)[self.load.are[CRATE]]
        for row in np.flatnonzero(differs & ~self.load.are[CRATE]):
            is_level = np.abs(crates[:, 4] - after.feet[row, 1]) < SAME
            if _overlap_any(crates[is_level], self.boxes(after)[[row]], np.full(len(crates), -1), -SINK).sum() > 1:
                return np.zeros_like(differs)
        return differs
