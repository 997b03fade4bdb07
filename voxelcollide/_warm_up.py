"""Compiling ahead of need."""

from __future__ import annotations

import importlib
import pkgutil

from voxelcollide import kernels as package
from voxelcollide.kernels.runtime import kernels


def warm_up(*, progress: bool = False) -> None:
    """Compile every kernel, or load it from the cache, so that no later call stalls.

    With `progress`, a bar on standard error follows the work.
    """
    from tqdm import tqdm

    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
    for kernel in tqdm(kernels, "Preparing kernels", unit="kernel", leave=False, delay=1.0, disable=not progress):
        kernel.load()
