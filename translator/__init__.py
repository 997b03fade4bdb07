"""Turns the kernels into one extension module, by way of C++. It is no part of the wheel."""
