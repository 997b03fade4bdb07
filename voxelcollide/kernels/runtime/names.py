"""Looking names up among the modules of this import of the package.

A hot reloader drops the package from `sys.modules` and imports it again. What the first import made must go on seeing
its own classes, so `sys.modules` will not do, nor will `get_type_hints` of a class, which reads it.
"""

from __future__ import annotations

import builtins
import functools
import sys
from operator import attrgetter
from types import ModuleType, SimpleNamespace
from typing import Any, get_type_hints

_PACKAGES = SimpleNamespace(voxelcollide=sys.modules["voxelcollide"])  # each module is an attribute of its package


def find(module: str, name: str) -> Any:
    """`name` may be a built-in, and may have dots."""
    first, *rest = name.split(".")
    found = globals_of(module)
    return functools.reduce(getattr, rest, found[first] if first in found else getattr(builtins, first))


def field_types(cls: type) -> dict[str, Any]:
    """Those of its bases come first."""
    types: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        if annotations := getattr(base, "__annotations__", None):
            own = type("own", (), {"__annotations__": annotations})
            types |= get_type_hints(own, globals_of(base.__module__), {}, include_extras=True)
    return types


def globals_of(module: str) -> dict[str, Any]:
    try:
        found: ModuleType = attrgetter(module)(_PACKAGES)
    except AttributeError:  # it is still being imported, or is no part of the package
        found = sys.modules[module]
    return vars(found)
