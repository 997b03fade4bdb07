"""Finding the compiled kernels. An installed package holds them; a checkout builds them again whenever they change."""

from __future__ import annotations

import functools
import importlib.util
import os
import sys
import warnings
import zlib
from types import ModuleType
from typing import cast

VARIABLE = "VOXELCOLLIDE_KERNELS"
MODES = ("compiled", "checked", "python")
MODULE = "voxelcollide.kernels._compiled"
CANNOT_BUILD_HERE = 3  # the translator's exit status when the machine is at fault, not the kernels

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_ROOT = os.path.dirname(_PACKAGE)
_TRANSLATOR = os.path.join(_ROOT, "translator")
_SERVED = "64-bit CPython with the GIL, on Linux, macOS 15 or later, or x86-64 Windows"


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
        return load(_built(mode)) if is_checkout else _installed()
    except ImportError as error:
        if mode == "checked":
            raise
        advice = f'run `pip install -e "{_ROOT}"`' if is_checkout else "install it again"
        warnings.warn(
            f"voxelcollide is running as plain Python, hundreds of times slower: {error}. "
            f"To compile it, {advice} with {_SERVED}. To silence this, set {VARIABLE}=python.",
            RuntimeWarning,
            stacklevel=1,
        )
        return None


def load(path: str) -> ModuleType:
    specification = importlib.util.spec_from_file_location(MODULE, path)
    assert specification is not None
    return importlib.util.module_from_spec(specification)


def this_platform() -> str:
    """Such as `linux-arm64`. Two interpreters that give the same name can load the same module."""
    import platform
    import sysconfig

    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    machine = platform.machine().lower().replace("aarch64", "arm64")
    if sys.platform == "win32":  # an x86-64 Python also runs on ARM
        machine = "x86_64" if sysconfig.get_platform() == "win-amd64" else "arm64"
    name = f"{system}-{machine if sys.maxsize > 2**32 else '32bit'}"
    if sys.implementation.name != "cpython":
        return f"{name}-{sys.implementation.name}"
    return f"{name}-free-threaded" if sysconfig.get_config_var("Py_GIL_DISABLED") else name


def checkout_folder(mode: str, platform: str) -> str:
    return os.path.join(_ROOT, "build", "kernels", f"{mode}-{platform}")


def sources_checksum() -> int:
    checksum = 0
    for folder, _, names in sorted([*os.walk(_PACKAGE), *os.walk(os.path.join(_ROOT, "world")), *os.walk(_TRANSLATOR)]):
        for path in sorted(os.path.join(folder, name) for name in names if not name.startswith(".")):
            if path.endswith((".py", ".hpp", ".cpp")):
                checksum = zlib.crc32(path.removeprefix(_ROOT).encode() + _read(path), checksum)
    return checksum


def module_name(sources: int, path: str) -> str:
    """The checksums of a module's sources and of its own bytes. Loading a damaged one could crash the process."""
    return f"{sources:08x}-{zlib.crc32(_read(path)):08x}.{'pyd' if sys.platform == 'win32' else 'so'}"


def find_module(folder: str) -> str | None:
    """The path of a module that is neither stale nor damaged."""
    sources = sources_checksum()
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        path = os.path.join(folder, name)
        if f"-{sources:08x}-" in name and name.endswith(module_name(sources, path)):
            return path
    return None


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _installed() -> ModuleType:
    """By an import statement, which is what PyInstaller and Nuitka look for."""
    import voxelcollide.kernels._compiled as module

    return cast(ModuleType, module)


def _built(mode: str) -> str:
    """The path of a checkout's module, which is built first if need be."""
    if path := find_module(checkout_folder(mode, this_platform())):
        return path
    if importlib.util.find_spec("ziglang") is None:
        raise ImportError("its kernels have not been compiled as they are now, and ziglang is not installed")
    import subprocess

    print("voxelcollide: compiling the kernels", file=sys.stderr, flush=True)
    command = [sys.executable, "-m", "translator", mode]
    variables = os.environ | {"PYTHONSAFEPATH": "", "PYTHONIOENCODING": "utf-8"}
    build = subprocess.run(command, cwd=_ROOT, env=variables, capture_output=True, encoding="utf-8")
    if build.returncode == CANNOT_BUILD_HERE:
        raise ImportError(build.stderr.strip())
    if build.returncode:
        raise RuntimeError(f"the kernels do not compile:\n{build.stderr}")
    return build.stdout.splitlines()[-1]
