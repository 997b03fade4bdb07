"""Run the pinned trajectories from the wheels in dist/ on other platforms, emulated. `make platforms` calls this.

It needs x86-64 Linux with micromamba, wine and qemu-user-static. Interpreters are kept in build/platforms.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
KEPT = ROOT / "build" / "platforms"
PYTHON = "3.12"
TESTS = ["tests/test_platform.py", "tests/test_determinism.py", "-k", "test_platform or pinned"]
# The platform module's queries through _wmi crash under Wine.
PYTEST = "import sys; sys.modules['_wmi'] = None; import pytest; sys.exit(pytest.main())"


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def interpreter(platform, *packages):
    """The folder of conda-forge's Python for that platform."""
    folder = KEPT / platform
    if not (folder / "complete").exists():
        options = ["-y", "-q", "-p", folder, "--platform", platform, "-c", "conda-forge"]
        run("micromamba", "create", *options, f"python={PYTHON}", *packages)
        (folder / "complete").touch()
    return folder


def windows(scratch):
    variables = {
        "WINEPREFIX": str(scratch / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe,mscoree,mshtml=d",
    }
    python = interpreter("win-64") / "python.exe"
    run("wine", "winecfg", "-v", "win10", env=os.environ | variables)
    return "win_amd64", ["wine", python], variables


def arm(scratch):
    folder = interpreter("linux-aarch64", "sysroot_linux-aarch64>=2.28")
    system = folder / "aarch64-conda-linux-gnu" / "sysroot"
    variables = {"LD_LIBRARY_PATH": str(folder / "lib")}  # for numpy's wheel, which needs libstdc++ and zlib
    return "aarch64", ["qemu-aarch64-static", "-L", system, folder / "bin" / "python"], variables


def without_avx2(scratch):
    command = ["qemu-x86_64-static", "-cpu", "Nehalem", interpreter("linux-64") / "bin" / "python"]
    return "x86_64", command, {"VOXELCOLLIDE_EXPECT_AVX2": "0"}


PLATFORMS = {"windows": windows, "arm": arm, "no-avx2": without_avx2}


def passes(name):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        machine, python, variables = PLATFORMS[name](Path(folder))
        tags = [machine] if name == "windows" else [f"manylinux_2_{minor}_{machine}" for minor in (17, 28)]
        (wheel,) = ROOT.glob(f"dist/*{tags[0]}*.whl")
        options = ["--target", folder, "--only-binary=:all:", "--python-version", PYTHON, "--no-compile", "--quiet"]
        options += [f"--platform={tag}" for tag in tags]
        packages = [wheel, "pytest", "hypothesis", "colorama"]  # pip judges markers here, and would leave out colorama
        run(sys.executable, "-m", "pip", "install", *options, *packages)
        shutil.copytree(ROOT / "tests", Path(folder, "tests"))
        shutil.copy(ROOT / "pyproject.toml", folder)
        command = [*python, "-c", PYTEST, "-v", *TESTS]
        variables = os.environ | variables | {"VOXELCOLLIDE_KERNELS": "compiled"}
        # Python under Wine needs all three streams to be pipes or terminals.
        result = subprocess.run(command, cwd=folder, env=variables, input="", capture_output=True, text=True)
    print(f"\n== {name}: {wheel.name}, status {result.returncode}\n{result.stdout}{result.stderr}", flush=True)
    return result.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PLATFORM", help=f"some of {', '.join(PLATFORMS)}; all by default")
    names = parser.parse_args().names or list(PLATFORMS)
    if not set(names) <= PLATFORMS.keys():
        parser.error(f"name platforms from {', '.join(PLATFORMS)}")
    if failed := [name for name in names if not passes(name)]:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
