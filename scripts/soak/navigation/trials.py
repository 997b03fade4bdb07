"""All that the soak tries in one scene. A count whose name has a colon is one of faults."""

import math
import random
from collections import Counter

import numpy as np

from scripts.soak.navigation.referee import ROUNDING, Referee
from scripts.soak.navigation.scenes import CLUTTER, HAZARDS, SIZE, make
from voxelcollide.world import Entities, Navigator, toggle_block

PATHS, FIELD_FOLLOWERS, EDITS, CROWD = 24, 12, 3, 12
PATHLESS = "reached places: no path"
MOST_PATHLESS = 0.001
CROWD_SECONDS = 120


def has_failed(counts):
    is_fault = (":" in name and name != PATHLESS for name in counts)
    return any(is_fault) or counts[PATHLESS] > MOST_PATHLESS * counts["reached places"]


def soak_scene(seed):
    """The counts, and a line for each fault."""
    trial = Trial(seed)
    trial.run()
    return trial.counts, trial.faults


class Trial:
    def __init__(self, seed):
        self.scene, self.profile, self.options = make(seed)
        self.chance, self.world = random.Random(seed), self.scene.build()
        self.navigator = Navigator(self.world, self.profile, **self.options)
        self.referee = Referee(self.world, self.profile, self.options)
        self.counts, self.faults = Counter(), []
        self.reach = 48 if self.options["travel"] == "fly" else 256  # the sky has no end

    def note(self, what, fault, *details):
        self.counts[what] += 1
        if fault:
            self.counts[f"{what}: {fault}"] += 1
            self.faults.append(f"{what}: {fault}: {[tuple(map(float, each)) for each in details]}")

    def run(self):
        points = [
            (self.chance.uniform(0, SIZE), self.chance.uniform(0, 7) ** 2 / 7, self.chance.uniform(0, SIZE))
            for _ in range(40)
        ]
        places = [place for place in map(self.navigator.snap, points) if place is not None]
        if len(places) < 2:
            return
        pairs = [self.chance.sample(places, 2) for _ in range(PATHS)]
        paths = [self.follow_path(*pair) for pair in pairs]
        self.compare_with_twins(pairs, paths)
        if self.options.get("max_gap", 0) >= 2:
            self.wander(places[0])
        self.escape(places[0])
        field = self.navigator.flow_field(places[0], max_distance=16 if self.options["travel"] == "fly" else 256)
        starts = [tuple(each) for each in self.chance.choices(field.points.tolist(), k=FIELD_FOLLOWERS)]
        for start in starts:
            self.note(
                "field followers",
                self.referee.fate(field, start, places[0], self.chance.random() < 0.3),
                start,
                places[0],
            )
        self.crowd(field, starts, places[0])
        for path in [path for path in paths if path][:EDITS]:
            self.edit_beside(path)

    def follow_path(self, start, goal):
        path = self.navigator.find_path(start, goal, max_distance=self.reach)
        if path is not None:
            sprint = self.chance.random() < 0.25
            self.note("paths", self.referee.fate(path, start, path.points[-1], sprint), start, goal, [sprint])
        return path

    def compare_with_twins(self, pairs, paths):
        """Bamboo and dripstone stand elsewhere in another cell, so a scene with those has no twins."""
        if any(self.world.block_type(name).max_offset for name in set(self.scene.blocks.values())):
            return
        shift = [self.chance.randint(-5000, 5000), self.chance.randint(-100, 100), self.chance.randint(-5000, 5000)]
        twins = [("shifted", {"shift": shift}), ("mirrored", {"mirrored": True})]
        for name, change in twins + [("jittered", {"jitter": 1e-7})] * bool(self.scene.triangles):
            twin = Navigator(self.scene.build(**change), self.profile, **self.options)
            for pair, path in zip(pairs, paths, strict=True):
                ends = np.multiply(pair, (-1 if name == "mirrored" else 1, 1, 1)) + change.get("shift", 0)
                differs = (twin.find_path(*ends, max_distance=self.reach) is None) != (path is None)
                self.note(f"{name} searches", differs and "a way came or went", *pair, change.get("shift", ()))

    def wander(self, start):
        for place in self.referee.wander(start, self.chance, 8):
            self.note("reached places", self.follow_path(start, place) is None and "no path", start, place)

    def escape(self, goal):
        """One who stands in fire or on magma is led out, if it could walk out were that harmless."""
        cells = [cell for cell, name in self.scene.blocks.items() if name in ("fire", "magma_block")]
        if cells and self.options["travel"] == "walk":
            x, y, z = cell = self.chance.choice(cells)
            start = (x + 0.5, y + (self.scene.blocks[cell] != "fire"), z + 0.5)
            if self.referee.character(start).embedded or self.scene.blocks.get((x, start[1] - 1, z), "air") == "air":
                return
            path = self.navigator.find_path(start, goal, partial=True)
            if path is not None or self.has_way_out(start):
                self.note(
                    "escapes", self.referee.fate(path, start, path.points[-1]) if path else "no path", start, goal
                )

    def has_way_out(self, start):
        harmless = Navigator(self.world, self.profile, costs={"fire": 1, "magma_block": 1}, **self.options)
        path = harmless.find_path(start, start)
        if path is None or math.dist(path.points[0], start) > ROUNDING:
            return False
        ends = [place for place in harmless.flow_field(start).points[:50] if not self.referee.in_hazard(place)[0]]
        return any(harmless.find_path(start, end) for end in ends)

    def edit_beside(self, path):
        index = self.chance.randrange(len(path.points))
        point = path.points[index] + (path.points[index - 1] - path.points[index]) * self.chance.random() * (index > 0)
        cell = np.floor(point).astype(int) + [self.chance.choice([-1, 0, 0, 0, 1]) for _ in range(3)]
        old = self.world.get_block(cell)
        if "door" in old:
            return
        self.world.set_block(
            cell, self.chance.choice(["air", "air", "stone", *self.chance.sample(CLUTTER + HAZARDS, 2)])
        )
        referee = Referee(self.world, self.profile, self.options)
        is_valid, fate = path.is_valid, referee.fate(path, path.points[0], path.points[-1])
        is_harmed = fate is not None or referee.in_hazard(path.points[0])[0] > self.referee.in_hazard(path.points[0])[0]
        self.note("edits", is_valid == is_harmed and f"is_valid was {is_valid}", path.points[0], path.points[-1], cell)
        self.world.set_block(cell, old)

    def crowd(self, field, starts, goal):
        """All must arrive unharmed, and then stand still."""
        entities, before = Entities(self.world), self.world.snapshot()
        ids = entities.create_many(starts[:CROWD], profile=self.profile, flying=self.options["travel"] == "fly")
        entities.follow(ids, field)
        trail, fell, rested = [entities.get_positions(ids)], np.zeros(len(ids), bool), 0
        for _ in range(CROWD_SECONDS * round(entities.rate)):
            for cell in field.doors(trail[-1]):
                toggle_block(self.world, cell)
            entities.step()
            status = entities.get_status(ids)
            trail.append(entities.get_positions(ids))
            fell |= (status.landed_fall > self.referee.max_drop + ROUNDING) | (trail[-1][:, 1] < -30)
            is_still = (
                np.abs(trail[-1] - trail[-2])[:, ::2].max(axis=1) < np.where(status.in_water, 1, 0.1) / entities.rate
            )
            rested = rested + 1 if (fell | (status.arrived & is_still)).all() else 0
            if rested == entities.rate:
                break
        for index, start in enumerate(starts[:CROWD]):
            harmed = self.referee.in_hazard(np.array(trail)[:, index]).any()
            fault = "fell too far" if fell[index] else "entered a forbidden block" if harmed else None
            if not fault and rested < entities.rate and not (status.arrived & is_still)[index]:
                fault = "did not come to rest" if status.arrived[index] else "did not arrive"
            self.note("followers in crowds", fault, start, goal, trail[-1][index])
        self.world.restore(before)
