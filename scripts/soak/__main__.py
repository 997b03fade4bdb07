"""Many moves through cluttered worlds, each judged by independent code. `make soak` runs it."""

import argparse
import sys
from pathlib import Path

import numpy as np
from tqdm import tqdm

from scripts.soak import judge
from scripts.soak.moves import soak_boxes, soak_cubes, soak_level, soak_scene
from scripts.soak.moving import soak_solids
from tests.support.scenes import SAMPLES

# Each kind of scene, with its share of the moves.
KINDS = {
    "boxes": (soak_boxes, 0.56),
    "cubes": (soak_cubes, 0.2),
    "triangles": (soak_scene, 0.16),
    "solids": (soak_solids, 0.08),
}


def soak_kind(kind, moves, first_seed):
    """Scenes of one kind, until they have made that many moves. Returns the counts and the number of scenes."""
    total, seed = np.zeros(1 + len(judge.FAULTS), np.int64), first_seed
    with tqdm(desc=kind, total=moves, unit="move", unit_scale=True, disable=None) as bar:
        while total.sum() < moves:
            counts = KINDS[kind][0](seed)
            if counts[1:].any():
                print(f"in the scene of kind {kind} and seed {seed}", file=sys.stderr)
            total, seed = total + counts, seed + 1
            bar.update(int(counts.sum()))
    return total, seed - first_seed


def report(counts, place):
    faults = ", ".join(f"{count} {name}" for count, name in zip(counts[1:], judge.FAULTS, strict=True))
    print(f"{counts.sum():,} moves in {place}: {faults}", flush=True)
    return counts


def main():
    parser = argparse.ArgumentParser(prog="python -m scripts.soak", description=__doc__)
    samples = [path for path in sorted(SAMPLES.rglob("*/*.*")) if path.parent.name != "licences" and path.is_file()]
    parser.add_argument("levels", nargs="*", type=Path, default=samples, help="world files to walk as well")
    parser.add_argument("--moves", type=int, default=125_000_000, help="in generated scenes")
    parser.add_argument("--only", choices=KINDS, action="append", help="run only this kind's share of the moves")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    total = 0
    for kind in options.only or KINDS:
        counts, scenes = soak_kind(kind, round(options.moves * KINDS[kind][1]), options.seed)
        total += report(counts, f"{scenes} scenes of {kind}")
    if options.levels:
        counts = sum(soak_level(path, rounds=4) for path in tqdm(options.levels, unit="level", disable=None))
        total += report(counts, f"{len(options.levels)} levels")
    return int(report(total, "all")[1:].any())


if __name__ == "__main__":
    sys.exit(main())
