"""Budgets for an install with nothing cached, and from `python` to the first tick on the first run after an install.

The base is `import numpy`, which that run includes.

By `cProfile`, the rest of it is making classes 41%, reading bytecode 18% and finding modules 8%.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from benchmarks.measure import Budget

ROOT = Path(__file__).parent.parent
ROUNDS = 9
MOST_TIMES_NUMPY, MOST_MEGABYTES = 2.5, 50
FIRST_TICK = """
from voxelcollide.world import Character, Input, World
world = World()
world.fill((-8, -1, -8), (8, -1, 8), "stone")
Character(world, (0, 0, 0)).tick(Input(forward=1))
"""
# Linux's own count. getrusage's would include the peak of the process that started this one.
PRINT_PEAK = "print(*[line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')])"


def rows():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        python = folder / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"

        def run(*arguments):
            began = time.perf_counter()
            output = subprocess.check_output([python, "-I", *arguments], cwd=folder, text=True)
            return time.perf_counter() - began, output

        venv.create(folder / "venv", with_pip=True)
        source = shutil.copytree(ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "build", "dist"))
        install, _ = run("-m", "pip", "install", "--quiet", "--no-cache-dir", source)
        run("-m", "pip", "wheel", "--quiet", "--no-deps", source)
        (wheel,) = folder.glob("*.whl")
        rounds = []
        for _ in range(ROUNDS):
            run("-m", "pip", "install", "--quiet", "--no-deps", "--force-reinstall", wheel)
            bare, _ = run("-c", "import numpy")
            first, peak = run("-W", "error::RuntimeWarning", "-c", FIRST_TICK + PRINT_PEAK * (sys.platform == "linux"))
            rounds.append((first, bare, int(peak or 0) * 1024 / 1e6))
    ours, bare, peaks = zip(*rounds, strict=True)
    base = "import numpy", MOST_TIMES_NUMPY
    memory = Budget("peak memory of that run", max(peaks), MOST_MEGABYTES, "allowed", 1, unit="MB")
    return [
        Budget(f"first tick after an install, best of {ROUNDS}", min(ours), min(bare), *base),
        Budget("first tick after an install, median", statistics.median(ours), statistics.median(bare), *base),
        *([memory] if max(peaks) else []),
        Budget("`pip install .` with nothing cached", install, note="with the dependencies and the compiler"),
    ]
