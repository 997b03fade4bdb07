"""Speed, each figure beside a peer's from the same run. `python -m benchmarks` runs them all."""
