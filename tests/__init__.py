"""The test suite. `oracles.py` holds the independent code that it is judged by."""
