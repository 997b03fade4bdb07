"""Items, crates, walkers, arrows and their children among moving solids, judged by independent code."""

import argparse
import sys
from collections import Counter, defaultdict

from tqdm import tqdm

from scripts.soak.cargo.referee import FAULTS
from scripts.soak.cargo.trials import soak_scene


def report(exercised, faults, seeds):
    print(f"{'entity ticks':>14}", *(f"{count:14,}  {name}" for name, count in sorted(exercised.items())), sep="\n")
    print(f"\n{'faults':>14}")
    for fault in FAULTS:
        print(f"{sum(count for (name, _), count in faults.items() if name == fault):14,}  {fault}")
        for (name, kind), found in sorted(seeds.items()):
            if name == fault:
                print(f"{'':18}{faults[name, kind]:,} as {kind}, in {len(found)} scenes. First seeds:", *found[:8])


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m scripts.soak.cargo", description=__doc__)
    parser.add_argument(
        "--ticks", type=int, default=20_000_000, help="run scenes until so many entity ticks are judged"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the first scene")
    parser.add_argument(
        "--replay", type=int, metavar="SEED", help="run only this scene, and describe it and its faults"
    )
    options = parser.parse_args(arguments)
    is_replay = options.replay is not None
    first, ticks = (options.replay, 1) if is_replay else (options.seed, options.ticks)
    if first < 0 or ticks < 1:
        parser.error("a seed cannot be negative, and --ticks must be at least 1")
    exercised, faults, seeds, seed = Counter(), Counter(), defaultdict(list), first
    with tqdm(total=ticks, unit="tick", unit_scale=True, disable=is_replay or None) as bar:
        while exercised["all"] < ticks:
            try:
                done, found = soak_scene(seed, tell=print if is_replay else None)
            except Exception:
                print(f"in the scene of seed {seed}", file=sys.stderr)
                raise
            for key in found:
                seeds[key].append(seed)
            exercised, faults, seed = exercised + done, faults + found, seed + 1
            bar.update(done["all"])
    print(f"Seeds {first} to {seed - 1}\n")
    report(exercised, faults, seeds)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
