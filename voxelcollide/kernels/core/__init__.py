"""Vectors, tolerances and limits: the values that all kernels share."""
