"""Run benchmarks, and print their rows against peers and their budgets."""

import argparse
import importlib.metadata
import importlib.util
import multiprocessing
import os
import platform
import re
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import page
from benchmarks.measure import Budget, Row, results_of
from benchmarks.tables import budget_table, race_table, read_races

# In the page's order. The suites that have only budgets come last, so that the page is complete early.
TITLES = {
    "frames": "A game's frame",
    "movement": "Movement",
    "javascript": "Against JavaScript libraries",
    "rays": "Rays",
    "calls": "Single calls",
    "entities": "Entities",
    "dynamics": "Dynamic entities",
    "navigation": "Navigation",
    "anvillib": "A box against triangles",
    "shapes": "Convex shapes",
    "files": "Files",
    "forms": "Forms of a call",
    "terrain": "Real terrain",
    "arrays": "Arrays and streamed land",
    "ships": "Ships",
    "growth": "Creating entities one by one",
    "viewer": "Viewer",
    "start": "Start",
}
OPTIONAL_PEERS = {"culverin": "Jolt", "embreex": "Embree"}


def machine():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    missing = [name for name in OPTIONAL_PEERS if not importlib.util.find_spec(name)]
    names = [name for name in ("numpy", "rapier3d", *OPTIONAL_PEERS, "scipy", "python-fcl") if name not in missing]
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in names)
    skipped = [f" The rows against {OPTIONAL_PEERS[name]} are skipped: {name} is not installed." for name in missing]
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {platform.system()}. " + (
        f"Python {platform.python_version()}, {versions}.{''.join(skipped)}"
    )


def run(suite):
    """In a process of its own, so that no suite inherits another's heap or threads, and a crash ends only one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        results = process.submit(results_of, suite).result()
    rows = [each for each in results if isinstance(each, Row)]
    return rows, [row.budget for row in rows if row.target] + [each for each in results if isinstance(each, Budget)]


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"some of {', '.join(TITLES)}; all by default")
    parser.add_argument("--write", action="store_true", help="rewrite their sections of performance.md, and its chart")
    options = parser.parse_args()
    if not set(options.suites) <= TITLES.keys():
        parser.error(f"name suites from {', '.join(TITLES)}")
    if options.write and not importlib.util.find_spec("matplotlib"):
        parser.error("the chart needs matplotlib: install the extra `bench`")
    if options.write and options.suites and measured_tables() and page.read()[0] != machine():
        parser.error("the page's figures come from another machine or other versions: use --write alone")
    return options


def measured_tables():
    return {title: table for title, table in page.read()[1].items() if read_races(table)}


def main():
    options, missed, failed = parse_options(), [], []
    tables = measured_tables() if options.write and options.suites else {}
    print(machine(), flush=True)
    for suite in options.suites or TITLES:
        began = time.perf_counter()
        try:
            rows, budgets = run(suite)
        except Exception:
            traceback.print_exc()
            failed.append(suite)
            continue
        missed += [budget for budget in budgets if budget.is_missed]
        printed = [show(each) for show, each in ((race_table, rows), (budget_table, budgets)) if each]
        print(f"\n### {TITLES[suite]} ({time.perf_counter() - began:.0f} s)", *printed, sep="\n\n", flush=True)
        if options.write and rows:  # at once, so that a run which is cut short keeps what it has measured
            tables[TITLES[suite]] = race_table(rows)
            tables = {title: tables[title] for title in TITLES.values() if title in tables}
            page.write(machine(), tables)
            page.draw(tables)
    if missed:
        print(f"\n### Missed budgets\n\n{budget_table(missed)}")
    if failed:
        sys.exit(f"These suites failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()
