"""Run benchmarks and print their tables. With --write, also put them, and a chart, into docs/performance.md."""

import argparse
import importlib
import importlib.metadata
import importlib.util
import os
import platform
import re
from pathlib import Path

TITLES = {
    "movement": "Movement",
    "terrain": "Real terrain",
    "rays": "Rays",
    "calls": "Single calls",
    "frames": "A game's loop",
    "arrays": "Arrays and streamed land",
    "ships": "Ships",
    "javascript": "Against JavaScript libraries",
    "anvillib": "AnvilLib's queries",
    "entities": "Entities",
    "dynamics": "Dynamic entities",
    "growth": "Creating entities one by one",
    "navigation": "Navigation",
    "shapes": "Convex shapes",
    "files": "Files",
    "viewer": "Viewer",
    "start": "Start",
}
CHARTED_PEERS = {
    "Rapier": "#2a6fb0",
    "Jolt": "#d9822b",
    "Embree": "#c23b4b",
    "cKDTree": "#3d9970",
    "python-fcl": "#8e6bbf",
}
OPTIONAL_PEERS = {"culverin": "Jolt", "embreex": "Embree"}
DOCS = Path(__file__).parent.parent / "docs"


def duration(seconds):
    unit, scale = next(pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)) if seconds >= pair[1])
    return f"{seconds / (scale or 1e-9):.3g} {unit}"


def table(rows):
    lines = [
        "| what | ours | peer | times as fast | in a typical round | note |",
        "| --- | ---: | --- | ---: | ---: | --- |",
    ]
    for row in rows:
        peer, ratio = (f"{row.peer_name}: {duration(row.peer)}", f"{row.ratio:.3g}") if row.peer else ("", "")
        typical = "" if row.typical_ratio is None else f"{row.typical_ratio:.3g}"
        lines.append(f"| {row.name} | {duration(row.ours)} | {peer} | {ratio} | {typical} | {row.note} |")
    return "\n".join(lines)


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


def draw(rows, path):
    import matplotlib

    matplotlib.use("Agg")
    from matplotlib import pyplot

    rows = [row for row in rows if row.peer_name in CHARTED_PEERS][::-1]
    figure, axes = pyplot.subplots(figsize=(8, 0.28 * len(rows) + 1), layout="constrained")
    for peer, color in CHARTED_PEERS.items():
        if all(row.peer_name != peer for row in rows):
            continue
        places, ratios = zip(*[(i, row.ratio) for i, row in enumerate(rows) if row.peer_name == peer], strict=True)
        bars = axes.barh(places, [ratio - 1 for ratio in ratios], left=1, color=color, label=f"against {peer}")
        axes.bar_label(bars, [f"{ratio:.3g}" for ratio in ratios], padding=3, fontsize=9)
    axes.set(xscale="log", xlabel="times as fast as the peer (left of the line, we lose)", xlim=(0.1, 400))
    axes.set_yticks(range(len(rows)), [row.name for row in rows])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.axvline(1, color="black", linewidth=1)
    axes.spines[["top", "right"]].set_visible(False)
    axes.margins(y=0.01)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"some of {', '.join(TITLES)}; all by default")
    parser.add_argument("--write", action="store_true", help="rewrite the figures of the manual; needs all suites")
    options = parser.parse_args()
    if not set(options.suites) <= TITLES.keys() or (options.write and options.suites):
        parser.error(f"name suites from {', '.join(TITLES)}, or use --write alone")
    sections, everything = [machine()], []
    print(sections[0], flush=True)
    for suite in options.suites or TITLES:
        rows = importlib.import_module(f"benchmarks.{suite}").rows()
        everything += rows
        sections.append(f"### {TITLES[suite]}\n\n{table(rows)}")
        print(f"\n{sections[-1]}", flush=True)
        for row in rows:
            if row.misses_target:
                print(f"Below its target of {row.target:.3g}: {row.name}", flush=True)
    if options.write:
        draw(everything, DOCS / "images" / "speed.png")
        page, start, end = DOCS / "performance.md", "<!-- figures -->", "<!-- end of figures -->"
        before, _, after = re.split(f"{start}|{end}", page.read_text(encoding="utf-8"))
        page.write_text("\n\n".join([before + start, *sections, end + after]), encoding="utf-8")


if __name__ == "__main__":
    main()
