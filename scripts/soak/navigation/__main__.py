"""`python -m scripts.soak.navigation`, which `make soak` runs."""

import argparse
import sys
from collections import Counter

from tqdm import tqdm

from scripts.soak.navigation.trials import has_failed, soak_scene


def main():
    parser = argparse.ArgumentParser(prog="python -m scripts.soak.navigation", description=__doc__)
    parser.add_argument("--paths", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    counts, seed = Counter(), options.seed
    with tqdm(total=options.paths, unit="path", disable=None) as bar:
        while counts["paths"] < options.paths:
            found, faults = soak_scene(seed)
            for fault in faults:
                print(f"seed {seed}: {fault}", file=sys.stderr)
            counts, seed = counts + found, seed + 1
            bar.update(found["paths"])
    print(
        f"In {seed - options.seed:,} scenes:",
        *(f"{count:11,} {name}" for name, count in sorted(counts.items())),
        sep="\n",
    )
    return int(has_failed(counts))


if __name__ == "__main__":
    sys.exit(main())
