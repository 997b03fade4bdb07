"""From `python` to the first tick, with an empty cache and with a full one, against a bare `import numba`."""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.measure import Row, best_times

FIRST_TICK = """
from voxelcollide.world import Character, Input, World
world = World()
world.fill((-8, -1, -8), (8, -1, 8), "stone")
Character(world, (0, 0, 0)).tick(Input(forward=1))
"""


def against_limit(seconds, limit):
    return f"the limit is also {limit} s" + " **missed**" * (seconds > limit)


def rows():
    with tempfile.TemporaryDirectory() as cache:
        # An installed package has bytecode, as numba does here, so let the checkout write its own.
        variables = os.environ | {"VOXELCOLLIDE_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}

        def run(code):
            subprocess.run([sys.executable, "-c", code], env=variables, check=True)

        began = time.perf_counter()
        run(FIRST_TICK)
        cold = time.perf_counter() - began
        warm, bare = best_times(lambda: run(FIRST_TICK), lambda: run("import numba"), rounds=5)
    return [
        Row("first tick, empty cache", cold, bare, "import numba", 1 / 80, against_limit(cold, 30)),
        Row("first tick, cached", warm, bare, "import numba", 1 / 4, against_limit(warm, 1.5)),
    ]
