"""Speed. `python -m benchmarks` runs every suite.

A suite's `rows()` gives a `Row` for each race with another library, and a `Budget` for every other cost. The method of
the rows is in docs/performance.md, and that of the budgets is in their suite's docstring.
"""
