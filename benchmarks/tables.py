"""Rows and budgets as Markdown tables."""

RACE_COLUMNS = "what", "ours", "fastest peer", "times as fast", "slower peers", "note"
BUDGET_COLUMNS = "budget", "ours", "base", "ratio", "limit", "result", "note"
NUMBERS = {"ours", "times as fast"}


def figure(number):
    """Three digits, and no exponent."""
    return f"{float(f'{number:.3g}'):,g}"


def duration(seconds):
    seconds = float(f"{seconds:.3g}")
    unit, scale = next(pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)) if seconds >= pair[1])
    return f"{figure(seconds / (scale or 1e-9))} {unit}"


def table(columns, lines):
    rule = ["---:" if column in NUMBERS else "---" for column in columns]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (columns, rule, *lines))


def race_table(rows):
    """One line for each job. Its ratio is against the fastest peer."""
    jobs = {}
    for row in rows:
        jobs.setdefault(row.name, []).append(row)
    return table(RACE_COLUMNS, map(_race_cells, jobs.values()))


def read_races(text):
    """The name, the fastest peer and the ratio of each line of the race tables in a text."""
    lines = [line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("| ")]
    return [
        (name, peer.split(":")[0], float(ratio.replace(",", "")))
        for name, _, peer, ratio, *_ in lines
        if name not in (RACE_COLUMNS[0], "---")
    ]


def budget_table(budgets):
    return table(BUDGET_COLUMNS, map(_budget_cells, budgets))


def _race_cells(rows):
    best, *others = sorted(rows, key=lambda row: row.peer)
    fastest, *slower = (f"{row.peer_name}: {duration(row.peer)}" for row in (best, *others))
    return best.name, duration(best.ours), fastest, figure(best.ratio), ", ".join(slower), best.note


def _budget_cells(budget):
    def amount(value):
        return duration(value) if budget.unit == "s" else f"{figure(value)} {budget.unit}"

    base = ratio = limit = result = ""
    if budget.base is not None:
        base, cost = f"{budget.base_name}: {amount(budget.base)}", budget.ours / budget.base
        is_gain = (budget.most or 1) < 1
        ratio = f"{figure(1 / cost)} times as fast" if is_gain else f"{figure(cost)} times as costly"
        if budget.most is not None:
            limit = f"at least {figure(1 / budget.most)}" if is_gain else f"at most {figure(budget.most)}"
            result = "MISSED" if budget.is_missed else "met"
    return budget.name, amount(budget.ours), base, ratio, limit, result, budget.note
