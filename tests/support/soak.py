"""Many moves through cluttered worlds, each judged by independent code. `make soak` runs it."""

import argparse
import sys
import warnings
from pathlib import Path

import numpy as np
from tqdm import tqdm

import voxelcollide as vc
from tests.support import judge
from tests.support.scenes import FAR, SAMPLES, height_field, quad, strip
from voxelcollide.world import Body, World, load

BODIES = [Body(), Body(), Body(width=1, height=2, step_height=1), Body(width=0.25, height=0.25, step_height=0)]
BLOCKS = [
    "stone",
    "stone",
    "oak_slab",
    "oak_stairs[facing=east]",
    "oak_fence[east=true]",
    "glass_pane[north=true]",
    "ramp",
]
WALKERS, TICKS = 1000, 50
SIZE = 12  # half the width of a generated scene
INSIDE = (-SIZE, 0, -SIZE), (SIZE, 5, SIZE)


def random_scene(rng, shifts=(0, 0, FAR, -FAR)):
    """Blocks, rough ground, loose triangles and boxes, in a cage. Returns the world and its centre."""
    world, center = World(), rng.choice(shifts) * np.array([1, 0, 1])
    world.define_block("ramp", triangles=np.add(strip((0, 0), (1, 1), (1, 0), half_width=0.5), (0, 0, 0.5)))
    world.fill(center + (-SIZE, -1, -SIZE), center + (SIZE, -1, SIZE), "stone")
    for _ in range(rng.choice([0, 60, 400])):
        world.set_block(center + rng.integers((-SIZE, 0, -SIZE), (SIZE, 4, SIZE)), rng.choice(BLOCKS))
    for corner in rng.uniform((-SIZE, -1, -SIZE), (SIZE, 3, SIZE), (rng.choice([0, 20]), 3)):
        world.add_box(vc.AABB(corner, corner + rng.uniform(0, 2, 3)), center)
    count = rng.choice([0, 40, 200])
    loose = rng.uniform((-SIZE, 0, -SIZE), (SIZE, 4, SIZE), (count, 1, 3)) + rng.normal(0, 1.5, (count, 3, 3))
    loose[::3] = np.round(loose[::3] * 2) / 2  # aligned faces and shared edges
    loose[1::10, 2] = loose[1::10, 1] + 1e-4  # slivers
    world.add_mesh(loose, center)
    if rng.random() < 0.5:
        world.add_mesh(
            height_field(rng.normal(0.5, rng.choice([0.1, 0.4, 1]), (2 * SIZE + 1,) * 2)), center - (SIZE, 0, SIZE)
        )
    for x, z in rng.normal(0, 1, (rng.integers(3), 2)):  # leaning sheets that nothing can get around
        foot, lean = np.array([z, 0, -x]) / np.hypot(x, z) * 40, rng.normal(0, 3, 3) + (0, 20, 0)
        world.add_mesh(quad(-foot - lean, foot - lean, foot + lean, -foot + lean), center + (3 * x, 0, 3 * z))
    world.add_mesh(vc.AABB((-SIZE, -2, -SIZE), (SIZE, 9, SIZE)).to_triangles(), center)
    return world, center


def wander(world, center, index, region, rng, walkers=WALKERS, rounded=False):
    """Let walkers loose, and count the verdicts on their moves."""
    body, counts = BODIES[rng.integers(len(BODIES))], np.zeros(4, np.int64)
    feet = rng.uniform(*region, (4 * walkers, 3))
    feet = feet[judge.are_clear(index, body.width, body.height, feet)][:walkers] + center
    speed = 10 ** rng.uniform(-3, 1.7, len(feet))
    speed[::2] = rng.uniform(0.05, 0.6, len(speed[::2]))
    angle, fall = rng.uniform(0, 2 * np.pi, len(feet)), np.zeros(len(feet))
    for _ in range(TICKS):
        angle += rng.normal(0, 1, len(feet)) * (rng.random(len(feet)) < 0.1)
        wishes = np.stack([np.cos(angle) * speed, fall - 0.08, np.sin(angle) * speed], axis=1)
        wishes[::7, 0] = 0  # along an axis
        starts = feet.astype(np.float32).astype(np.float64) if rounded else feet
        moves = world.move_many(body, starts, wishes)
        found = judge.verdicts(
            index,
            body.width,
            body.height,
            body.step_height,
            feet - center,
            wishes,
            moves.position - center,
            moves.on_ground,
        )
        for row in np.flatnonzero(found)[:2]:
            print(
                f"verdict {found[row]}: {body} from {starts[row].tolist()} by {wishes[row].tolist()}", file=sys.stderr
            )
        counts += np.bincount(found, minlength=4)
        jumps = moves.on_ground & (rng.random(len(feet)) < 0.1)
        fall = np.where(jumps, 0.5, np.where(moves.on_ground | moves.hit_ceiling, 0, wishes[:, 1] * 0.98))
        feet = moves.position
    return counts


def soak_scene(seed, walkers=WALKERS):
    rng = np.random.default_rng(seed)
    world, center = random_scene(rng)
    return wander(world, center, judge.index_world(world, center), INSIDE, rng, walkers)


def soak_level(path, rounds):
    with warnings.catch_warnings(action="ignore"):
        world = load(path)
    center, bounds = np.zeros(3, np.int64), world.bounds
    index, region = judge.index_world(world, center), (bounds.min, bounds.max + (0, 2, 0))
    return sum(wander(world, center, index, region, np.random.default_rng(seed)) for seed in range(rounds))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    samples = [path for path in sorted(SAMPLES.rglob("*/*.*")) if path.parent.name != "licences" and path.is_file()]
    parser.add_argument("levels", nargs="*", type=Path, default=samples, help="world files to walk as well")
    parser.add_argument("--moves", type=int, default=10_000_000, help="in generated scenes")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    total, seed = np.zeros(4, np.int64), options.seed
    with tqdm(total=options.moves, unit="move", unit_scale=True, disable=None) as bar:
        while total.sum() < options.moves:
            counts = soak_scene(seed)
            if counts[1:].any():
                print(f"in the scene of seed {seed}", file=sys.stderr)
            total, seed = total + counts, seed + 1
            bar.update(int(counts.sum()))
    for path in tqdm(options.levels, unit="level", disable=None):
        total += soak_level(path, rounds=4)
    print(f"{total.sum():,} moves in {seed - options.seed} scenes and {len(options.levels)} levels:", end=" ")
    print("{} overlaps, {} tunnellings, {} stalls".format(*total[1:]))
    return int(total[1:].any())


if __name__ == "__main__":
    sys.exit(main())
