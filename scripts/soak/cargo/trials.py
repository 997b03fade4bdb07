"""One scene, run and judged."""

from collections import Counter

import numpy as np

from scripts.soak.cargo.load import KINDS
from scripts.soak.cargo.referee import Referee
from scripts.soak.cargo.scenes import SCENES, EntityMachine

SIZES = 60, 400, 1200, 1200  # a step of up to 128 entities takes another path
TICKS = 150
TWINS = 7  # one seed in so many is also run with its load created in another order


def scene_of(seed, size=None, order=0):
    return SCENES[seed % len(SCENES)](seed, size or SIZES[seed % len(SIZES)], order)


def tick(scene):
    """Returns the frames before and after."""
    scene.stir()
    before = scene.load.frame()
    scene.advance()
    scene.load.step()
    return before, scene.load.latest


def features_of(scene):
    features = {
        f"in a {type(scene).__name__.lower()}": True,
        "with a ship": any(machine.plan.blocks is not None for machine in scene.machines),
        "with a machine of solid entities": any(isinstance(machine, EntityMachine) for machine in scene.machines),
        "with a conveyor": scene.belts,
        "with a one-way solid": scene.gratings,
        "at 30 to 144 ticks a second": scene.entities.rate != 20,
        "far from the origin": scene.center.any(),
        "in a step of up to 128": len(scene.entities) <= 128,
    }
    return [name for name, is_there in features.items() if is_there]


def _describe(row, load, before, after):
    frames = (
        f"{name} {frame.feet[row].tolist()} at {frame.velocities[row].tolist()}{', crushed' * int(frame.crushed[row])}"
        for name, frame in (("from", before), ("to", after))
    )
    return f"{load.kinds[row]} {load.ids[row]}, {load.widths[row]:.3g} by {after.heights[row]:.3g}, {' '.join(frames)}"


def soak_scene(seed, size=None, ticks=TICKS, tell=None):
    """Returns the entity ticks by what they exercised, and the faults by name and kind. `tell` is given the details."""
    scene, exercised, faults = scene_of(seed, size), Counter(), Counter()
    twin = scene_of(seed, size, order=1) if seed % TWINS == 0 else None
    load, referee, judged = scene.load, Referee(scene), np.zeros(len(scene.load.ids), np.int64)
    if tell:
        tell(f"Seed {seed}: {', '.join(features_of(scene))}. Rate {scene.entities.rate}, centre {scene.center}.")
        for each in scene.machines:
            way = f"way {each.plan.way} at {each.speed:.3g}, axis {each.plan.axis} at {each.degrees:.3g} degrees"
            tell(f"  {len(each.solids)} solids of {each.material or 'stone'}: {'still' if scene.is_still else way}")
        for sort, rows in zip(load.sorts, load.rows, strict=True):
            tell(f"  {len(rows)} of {sort.kind}, {sort.width:.3g} by {sort.heights[0]:.3g}")
    for number in range(ticks):
        before, after = tick(scene)
        judged += referee.is_judged
        found = referee.verdicts(before, after, tick(twin)[1] if twin and referee.is_in_step else None)
        exercised["crushed"] += int((after.crushed & referee.is_judged).sum())
        exercised.update(
            {f"judged for {name}": int((rows & referee.is_judged).sum()) for name, rows in referee.judged.items()}
        )
        for fault, rows in found.items():
            for row in np.flatnonzero(rows):
                faults[fault, str(load.kinds[row])] += 1
                if tell:
                    tell(f"tick {number}, {fault}: {_describe(row, load, before, after)}")
    exercised.update({f"as {kind}": int(judged[load.are[kind]].sum()) for kind in KINDS})
    exercised.update(dict.fromkeys(["all", *features_of(scene)], int(judged.sum())))
    return exercised, faults
