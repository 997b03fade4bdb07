"""Finding the compiled kernels. An installed package holds them; a checkout builds them again whenever they change."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
import sys
import warnings
import zlib
from types import ModuleType

VARIABLE = "VOXELCOLLIDE_KERNELS"
MODES = ("compiled", "checked", "python")
MODULE = "voxelcollide.kernels._compiled"

_KERNELS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_ROOT = os.path.dirname(os.path.dirname(_KERNELS))
_TRANSLATOR = os.path.join(_ROOT, "translator")


@functools.cache
def compiled_module() -> ModuleType | None:
    """The extension module, or None if the kernels are to run as Python."""
    mode = os.environ.get(VARIABLE) or "compiled"
    if mode not in MODES:
        raise ValueError(f"{VARIABLE} must be one of {', '.join(MODES)}, not {mode!r}")
    if mode == "python":
        return None
    is_checkout = os.path.isfile(os.path.join(_TRANSLATOR, "prelude.hpp"))
    if mode == "checked" and not is_checkout:
        raise ImportError(f"{VARIABLE}=checked needs a checkout of voxelcollide, installed with `pip install -e .`")
    try:
        return _from_checkout(mode) if is_checkout else importlib.import_module(MODULE)
    except ImportError as error:
        if mode == "checked":
            raise
        advice = f'run `pip install -e "{_ROOT}"`' if is_checkout else "install voxelcollide again, for this Python"
        warnings.warn(
            f"voxelcollide is running as plain Python, hundreds of times slower, because {error}. "
            f"To compile it, {advice}.",
            RuntimeWarning,
            stacklevel=1,
        )
        return None


def checkout_path(mode: str) -> str:
    """Where a checkout keeps its module. The name holds a checksum of every source, so a stale one is never found."""
    checksum = 0
    for folder, _, names in sorted([*os.walk(_KERNELS), *os.walk(_TRANSLATOR)]):
        for name in sorted(names):
            if name.endswith((".py", ".hpp", ".cpp")):
                with open(os.path.join(folder, name), "rb") as file:
                    checksum = zlib.crc32(name.encode() + file.read(), checksum)
    suffix = "pyd" if sys.platform == "win32" else "so"
    return os.path.join(_ROOT, "build", "kernels", f"{mode}-{sys.platform}-{checksum:08x}.{suffix}")


def load(path: str) -> ModuleType:
    specification = importlib.util.spec_from_file_location(MODULE, path)
    assert specification is not None
    return importlib.util.module_from_spec(specification)


def _from_checkout(mode: str) -> ModuleType:
    path = checkout_path(mode)
    if not os.path.exists(path):
        if importlib.util.find_spec("ziglang") is None:
            raise ImportError("its kernels have not been compiled as they are now")
        import subprocess

        print("voxelcollide: compiling the kernels, which have changed", file=sys.stderr, flush=True)
        build = subprocess.run([sys.executable, "-m", "translator", mode], cwd=_ROOT, capture_output=True, text=True)
        if build.returncode:
            raise RuntimeError(f"the kernels do not compile:\n{build.stderr}")
    return load(path)
