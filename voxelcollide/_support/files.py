"""The `path` argument of `load` and `save`."""

from __future__ import annotations

import os
import reprlib
from pathlib import Path
from typing import Any


def checked_path(path: Any) -> Path:
    if not isinstance(path, (str, os.PathLike)):
        raise TypeError(f"path must be a string or a Path, not {reprlib.repr(path)}")
    if not os.fspath(path):
        raise ValueError("path must not be empty")
    return Path(path)
