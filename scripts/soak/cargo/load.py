"""The entities of a scene: their sorts, how they are made and kept busy, and what is read from them in each tick."""

from typing import NamedTuple

import numpy as np

import voxelcollide as vc
from scripts.soak.moving import PROFILES

KINDS = ITEM, CRATE, WALKER, ARROW, CHILD = "item", "crate", "walker", "arrow", "child"
# All meet crates, and nothing else. So walkers do not push each other, and any number fit in one place.
LAYERS = {kind: {"layer": 1} if kind == CRATE else {"layer": 2, "mask": 1} for kind in KINDS}
NOTHING = -1
ITEMS = (0.25, 0.25, {}), (0.25, 0.25, {"loose": True}), (0.5, 0.2, {}), (0.98, 0.98, {})  # width, height and rule


class Sort(NamedTuple):
    """Entities that differ only in where they are."""

    kind: str
    width: float
    heights: tuple  # of each pose that it can take, the tallest first
    components: dict
    step_height: float = 0.0


def _dynamic(kind, width, height, rng, ticks, **components):
    components |= {
        "collider": vc.AABB((-width / 2, 0, -width / 2), (width / 2, height, width / 2)),
        "dynamic": True,
        "gravity": rng.choice([0.04, 0.04, 0.08]) * ticks * ticks,
        "drag": rng.choice([1, 0.98]) ** ticks,
    }
    return Sort(kind, width, (height,), components)


def item(rng, ticks, must_settle=False):
    """`ticks` is the length of a tick, in 1/20 s."""
    width, height, rule = ITEMS[rng.integers(len(ITEMS))]
    friction = 0.6 if must_settle else rng.choice([0.6, 0.6, 0.1, 0])
    bounce = rng.choice([0, 0.5, 0.8, 1])
    bounce = 0.8 if must_settle and rule and bounce == 1 else bounce  # or a loose one may hop for ever
    return _dynamic(ITEM, width, height, rng, ticks, bounce=bounce, friction=friction * ticks, **rule)


def crate(rng, ticks):
    width, height = [(1, 1), (1, 1), (0.5, 0.5), (0.75, 1.25), (1.5, 0.5)][rng.integers(5)]
    bounce, pushable = rng.choice([0, 0, 0.5]), bool(rng.integers(2))
    return _dynamic(CRATE, width, height, rng, ticks, solid=True, bounce=bounce, pushable=pushable)


def walker(rng, ticks):
    profile = PROFILES[rng.integers(len(PROFILES))]
    heights = np.float32(profile.height * np.array([1, profile.crouch_scale, profile.crawl_scale])).tolist()
    width, step_height = float(np.float32(profile.width)), float(profile.step_height)
    return Sort(WALKER, width, tuple(heights), {"profile": profile}, step_height)


def arrow(rng, ticks):
    return Sort(ARROW, 0.0, (0.0,), {"projectile": True, "gravity": rng.choice([0, 0.05]) * ticks * ticks})


def child(rng, ticks):
    """A rider, a piece of luggage or a hit zone."""
    zone = Sort(CHILD, 2.0, (1.0,), {"collider": vc.AABB((-1, 0, -1), (1, 1, 1))})
    return [walker(rng, ticks), item(rng, ticks), zone][rng.integers(3)]._replace(kind=CHILD)


class Frame(NamedTuple):
    """All rows of a load at one moment. Places are relative to the centre of the scene."""

    feet: np.ndarray
    heights: np.ndarray
    velocities: np.ndarray
    on_ground: np.ndarray
    crushed: np.ndarray
    sneaking: np.ndarray
    landed: np.ndarray  # for arrows
    shares: np.ndarray  # of the last tick, for which an arrow flew
    anchors: np.ndarray  # the id of the solid in which an arrow sticks, or NOTHING


class Load:
    """Rows are in the order of `groups`, which are sorts with their places. `order` shuffles the order of creation.

    A child's parent is in an earlier group. Its offset is NaN if it is on the seat.
    """

    def __init__(self, entities, center, groups, rng, order):
        self.entities, self.center, self.rng, self.ticks = entities, center, rng, 20 / entities.rate
        self.sorts, counts = [sort for sort, _ in groups], [len(feet) for _, feet in groups]
        self.homes, count = np.concatenate([feet for _, feet in groups]), sum(counts)
        self.rows = np.split(np.arange(count), np.cumsum(counts)[:-1])
        self.kinds = np.repeat([sort.kind for sort in self.sorts], counts)
        self.are = {kind: self.kinds == kind for kind in KINDS}
        self.are_dynamic = self.are[ITEM] | self.are[CRATE]
        self.widths = np.repeat([sort.width for sort in self.sorts], counts).astype(float)
        self.gravities, self.pushable, self.loose = (
            np.repeat([sort.components.get(name, 0) for sort in self.sorts], counts)
            for name in ("gravity", "pushable", "loose")
        )
        self.ids = np.zeros(count, np.int64)
        for number in order.permutation(len(groups)):
            sort, rows = self.sorts[number], order.permutation(self.rows[number])
            self.ids[rows] = entities.create_many(self.homes[rows] + center, **sort.components, **LAYERS[sort.kind])
        # The path of a solid is not known to what is older than it, so all that meet crates start afresh.
        entities.teleport(self.ids[~self.are[CRATE]], self.homes[~self.are[CRATE]] + center)
        self.row_of = dict(zip(self.ids.tolist(), range(count), strict=True))
        solids = {solid.entity: solid for solid in entities.world.solids}
        self.crates = [solids[each] for each in self.ids[self.are[CRATE]].tolist()]
        self.yaws, self.forward = rng.uniform(0, 360, count), rng.choice([0, 0, 0.3, 1, 1], count)
        self.sneaking, self.landed = np.zeros((2, count), bool)
        self.shares, self.anchors = np.ones(count), np.full(count, NOTHING)
        self.has_keys = np.repeat(["profile" in sort.components for sort in self.sorts], counts)
        self.parents, self.offsets = np.full(count, NOTHING), np.zeros((count, 3))
        self.attach(self.are[CHILD])
        self.face(self.has_keys | ~self.are[CHILD])
        self.latest = self.frame()

    def attach(self, chosen):
        """Give children new parents and offsets."""
        for rows in self.rows:
            first, rows = rows[0], rows[chosen[rows]]
            if len(rows):
                is_seated = self.rng.random() < 0.3
                self.parents[rows] = self.rng.integers(first * self.rng.random(), first, len(rows))
                self.offsets[rows] = np.nan if is_seated else self.rng.normal(0, 1, (len(rows), 3))
                self.entities.attach(
                    self.ids[rows], self.ids[self.parents[rows]], None if is_seated else self.offsets[rows]
                )

    def face(self, chosen):
        walkers, others = chosen & self.has_keys, chosen & ~self.has_keys
        self.entities.set_inputs(self.ids[walkers], yaw=self.yaws[walkers])
        if others.any():
            self.entities.configure(self.ids[others], yaw=self.yaws[others])

    def step(self):
        self.shares = np.where(self.landed, 0.0, 1.0)
        for impact in self.entities.step():
            row, hit = self.row_of[impact.projectile], impact.hit
            self.landed[row], self.shares[row] = True, hit.fraction
            self.anchors[row] = NOTHING if hit.solid is None else hit.solid.id
        self.latest = self.frame()

    def frame(self):
        entities, ids = self.entities, self.ids
        (low, high), status = entities.get_bounds(ids), entities.get_status(ids)
        places = entities.get_positions(ids) - self.center, (high - low)[:, 1], entities.get_velocities(ids)
        own = self.sneaking, self.landed, self.shares, self.anchors
        return Frame(*places, status.on_ground, status.crushed, *map(np.copy, own))

    def some(self, among, chance):
        """A mask of those whose turn it is. `chance` is for 1/20 s."""
        return among & (self.rng.random(len(among)) < chance * self.ticks)

    def kick(self, chosen, velocities):
        """`velocities` are for all rows, and for 1/20 s."""
        self.entities.set_velocities(self.ids[chosen], velocities[chosen] * self.ticks)

    def press(self, **keys):
        """`keys` are for all rows."""
        walkers = self.are[WALKER]
        keys = {name: values[walkers] for name, values in keys.items()}
        self.entities.set_inputs(self.ids[walkers], **keys)

    def turn(self):
        """Walkers turn. Now and then so do all others that have a yaw of their own, and children change parents."""
        is_shuffled = self.rng.random() < 0.1
        chosen = self.some(self.has_keys | (is_shuffled & ~self.are[CHILD]), 0.1)
        self.yaws += self.rng.normal(0, 60, len(self.ids)) * chosen
        self.face(chosen)
        if is_shuffled:
            self.attach(self.some(self.are[CHILD], 0.2))

    def romp(self, sources):
        """Walkers roam, items and crates are thrown, and arrows are shot again, each from its row of `sources`."""
        rng, count = self.rng, len(self.ids)
        self.turn()
        self.sneaking ^= self.some(self.are[WALKER], np.where(self.sneaking, 0.08, 0.02))
        self.press(forward=self.forward, sneak=self.sneaking, jump=self.some(self.are[WALKER], 0.05))
        throws = rng.normal(0, 1, (count, 3)) * 10 ** rng.uniform(-1.5, 0.2, (count, 1))
        self.kick(self.some(self.are_dynamic, np.where(self.are[CRATE], 0.02, 0.05)), throws)
        shot = self.some(self.are[ARROW], np.where(self.landed, 0.4, 0.1))
        self.entities.teleport(self.ids[shot], sources[shot] + self.center, velocities=2 * self.ticks * throws[shot])
        self.landed[shot], self.anchors[shot] = False, NOTHING
