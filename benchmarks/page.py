"""The figures of docs/performance.md, and its chart."""

import re
from pathlib import Path

from benchmarks.tables import figure, read_races

DOCS = Path(__file__).parent.parent / "docs"
PAGE, CHART = DOCS / "performance.md", DOCS / "images" / "speed.png"
START, END = "<!-- figures -->", "<!-- end of figures -->"
WON, LOST = "#2a6fb0", "#c23b4b"


def _parts():
    return re.split(f"{START}|{END}", PAGE.read_text(encoding="utf-8"))


def read():
    """The line that names the machine, and the table under each title."""
    machine, *rest = (part.strip() for part in re.split(r"^### (.*)$", _parts()[1], flags=re.MULTILINE))
    return machine, dict(zip(rest[::2], rest[1::2], strict=True))


def write(machine, tables):
    before, _, after = _parts()
    sections = [f"### {title}\n\n{table}" for title, table in tables.items()]
    PAGE.write_text("\n\n".join([before + START, machine, *sections, END + after]), encoding="utf-8")


def draw(tables):
    """From the page's own text, so that the two agree after a run of some suites."""
    from matplotlib.figure import Figure

    lines = [line for title, table in tables.items() for line in [(title, None, None), *read_races(table)]]
    places, peers, ratios = zip(*[(i, peer, ratio) for i, (_, peer, ratio) in enumerate(lines) if peer], strict=True)
    chart = Figure(figsize=(10, 0.22 * len(lines) + 1), layout="constrained")
    axes = chart.subplots()
    axes.barh(places, [ratio - 1 for ratio in ratios], left=1, color=[WON if r >= 1 else LOST for r in ratios])
    for place, peer, ratio in zip(places, peers, ratios, strict=True):
        label = f"{figure(ratio)}, {peer}"
        axes.annotate(label, (max(ratio, 1), place), (4, 0), textcoords="offset points", va="center", fontsize=8)
    axes.set(xscale="log", xlim=(min(*ratios, 1) / 1.5, max(*ratios, 10) * 10), ylim=(len(lines) - 0.3, -0.7))
    axes.set_xlabel("times as fast as the fastest peer (left of the line, we lose)")
    axes.set_yticks(range(len(lines)), [name.replace("`", "") for name, _, _ in lines], fontsize=9)
    for label, (_, peer, _) in zip(axes.get_yticklabels(), lines, strict=True):
        label.set_fontweight("normal" if peer else "bold")
    axes.tick_params(axis="y", length=0)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.axvline(1, color="black", linewidth=1)
    axes.spines[["top", "right", "left"]].set_visible(False)
    chart.savefig(CHART, dpi=100)
