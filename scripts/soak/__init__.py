"""Many moves through cluttered worlds, each judged by independent code."""
