"""An install with nothing cached, and from `python` to the first tick on the very first run after an install."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from benchmarks.measure import Row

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
    memory = f"peak memory {max(peaks):.0f} MB, of at most {MOST_MEGABYTES}" if max(peaks) else ""
    memory += " **missed**" * (max(peaks) > MOST_MEGABYTES)
    peer = "import numpy", 1 / MOST_TIMES_NUMPY
    return [
        Row(f"first tick after an install, best of {ROUNDS}", min(ours), min(bare), *peer, memory),
        Row("first tick after an install, median", statistics.median(ours), statistics.median(bare), *peer),
        Row("`pip install .` with nothing cached", install, note="with the dependencies and the compiler"),
    ]
