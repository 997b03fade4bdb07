"""Compiling the translated kernels with the clang inside PyPI's `ziglang`, for any platform from any other."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FOLDER = Path(__file__).parent
ZIG = [sys.executable, "-m", "ziglang"]
# No fused multiply-add, so that every processor gives Python's bits. Packing the parts of a Vec3 into one register
# (SLP) costs more than it saves: it makes a BVH build a third slower. On Windows no start-up code would run a
# global's constructor.
_FLAGS = """-x c++ -std=c++20 -O3 -g0 -fPIC -ffp-contract=off -fwrapv -fno-math-errno -fno-strict-aliasing
-fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector -fno-sanitize=all -fomit-frame-pointer
-fvisibility=hidden -nostdinc -Werror=return-type -Werror=global-constructors -Wno-invalid-offsetof
-Wno-extern-initializer -ferror-limit=50 -fno-plt -fno-slp-vectorize -c""".split()  # noqa: SIM905
# Without zig's own run-time library, which no kernel needs and which takes half a minute to build.
_LINK = ["build-lib", "-dynamic", "-OReleaseFast", "-fno-compiler-rt", "-fno-ubsan-rt", "--name", "_compiled"]
# The checked build forces no inlining. This much saves a third of its run time, and compiles as quickly.
_INLINING = ["-mllvm", "-inlinehint-threshold=1200"]
_AVX2 = "baseline+avx2+bmi+bmi2"
_WINDOWS_C_FUNCTIONS = "malloc free memcpy memmove memset sin cos atan2 fmod longjmp __intrinsic_setjmp"
TARGETS = {
    "linux-x86_64": "x86_64-linux-gnu",
    "linux-arm64": "aarch64-linux-gnu",
    "macos-x86_64": "x86_64-macos.11.0",
    "macos-arm64": "aarch64-macos.11.0",
    "windows-x86_64": "x86_64-windows-gnu",
}


class BuildError(Exception):
    """The compiler refused the kernels. Its message gives their file and line."""


def check_compiler() -> None:
    """Raise OSError unless the compiler starts. pip also installs it on systems that are too old for it."""
    result = subprocess.run([*ZIG, "version"], capture_output=True, text=True, errors="replace")
    if result.returncode:
        reason = result.stderr.strip().splitlines() or [f"its exit status is {result.returncode}"]
        raise OSError(f"the compiler does not start: {reason[-1]}")


def digest_of(source: str, *, checked: bool) -> str:
    """A hash of all that decides a module. Line numbers matter only to a checked one."""
    code = source if checked else re.sub(r"(?m)^#line .*", "", source)
    files = [file.read_bytes() for file in (*sorted(FOLDER.glob("*.?pp")), Path(__file__))]
    return hashlib.sha256(b"".join([code.encode(), *files])).hexdigest()[:16]


def compile_module(source: str, output: Path, platform_name: str, *, checked: bool = False) -> None:
    """Compile what `translate` gave. `output` appears whole or not at all."""
    target = ["-target", TARGETS[platform_name]]
    has_avx2 = platform_name.endswith("x86_64") and not checked
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        folder = Path(scratch).resolve()
        (folder / "kernels.cpp").write_text(source, encoding="utf-8")
        for file in FOLDER.glob("*.?pp"):  # zig cannot read back a path with a backslash, so it is given none
            shutil.copyfile(file, folder / file.name)
        units = {"baseline": ["kernels.cpp", "-DKERNELS=kernels_baseline", "-mcpu=baseline"]}
        if has_avx2:
            units["avx2"] = ["kernels.cpp", "-DKERNELS=kernels_avx2", f"-mcpu={_AVX2}"]
        units["module"] = ["module.cpp", "-mcpu=baseline", *["-DWITH_AVX2"] * has_avx2]
        common = ["cc", *target, *_FLAGS, f"-DCHECKED={int(checked)}", *_INLINING * checked]
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda name: _zig(folder, *common, *units[name], "-o", f"{name}.o"), units))
        objects = [f"{name}.o" for name in units]
        _zig(folder, *_LINK, *target, *objects, *_link_flags(folder, platform_name), "-femit-bin=out")
        os.replace(folder / "out", output)


def _link_flags(folder: Path, platform_name: str) -> list[str]:
    """A module refers to Python and to a few C functions by name alone, so no C library is needed to link it."""
    if platform_name.startswith("windows"):
        return ["-fstrip", "-fentry=start_library", *_import_libraries(folder)]
    if platform_name.startswith("macos"):
        return ["-fallow-shlib-undefined", "-install_name", "_compiled.abi3.so"]
    return ["-fallow-shlib-undefined"]


def _import_libraries(folder: Path) -> list[str]:
    """Windows links against lists of names. Making them here spares minutes of building MinGW's C runtime."""
    declared = "".join(re.findall(r"^IMPORT .*", (FOLDER / "python.hpp").read_text(encoding="utf-8"), re.MULTILINE))
    exports = {"python3": re.findall(r"\b_?Py\w+", declared), "ucrtbase": _WINDOWS_C_FUNCTIONS.split()}
    for library, names in exports.items():
        (folder / f"{library}.def").write_text("\n".join([f"LIBRARY {library}.dll", "EXPORTS", *names]))
        _zig(folder, "dlltool", "-m", "i386:x86-64", "-d", f"{library}.def", "-l", f"{library}.lib")
    return [f"{library}.lib" for library in exports]


def _zig(folder: Path, *arguments: str) -> None:
    variables = os.environ | {"ZIG_GLOBAL_CACHE_DIR": "cache", "ZIG_LOCAL_CACHE_DIR": "cache"}
    command = [*ZIG, *arguments]
    result = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, errors="replace")
    if result.returncode:
        raise BuildError("\n".join(line[:400] for line in result.stderr.splitlines()))
