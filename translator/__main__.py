"""Compile the kernels, unless that is done, and print the module's path."""

from __future__ import annotations

import argparse
import importlib.util
import os
import pkgutil
import shutil
import sys
from pathlib import Path

os.environ["VOXELCOLLIDE_KERNELS"] = "python"  # or importing the kernels would ask for this very build
importlib.import_module("numpy")
# Cached bytecode outlives an edit that keeps a file's size and second, so all that follows is read from source.
sys.dont_write_bytecode = True
sys.pycache_prefix = os.devnull

from translator.build import TARGETS, BuildError, check_compiler, compile_module, digest_of  # noqa: E402
from translator.functions import TranslationError, translate  # noqa: E402
from voxelcollide import kernels  # noqa: E402
from voxelcollide.kernels.runtime import decorators, loader  # noqa: E402


def build(mode: str, platform: str, folder: Path) -> str:
    if platform not in TARGETS:
        raise OSError(f"{platform} is not one of {', '.join(TARGETS)}")
    sources = loader.sources_checksum()
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        if sys.platform != "win32":  # there, processes that start together each build the same file
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX)
        if found := loader.find_module(str(folder)):
            return found
        check_compiler()
        for module in pkgutil.walk_packages(kernels.__path__, f"{kernels.__name__}."):
            importlib.import_module(module.name)
        if importlib.util.find_spec("voxelcollide.world"):
            importlib.import_module("voxelcollide.world")
        draft = folder / f"draft-{os.getpid()}"
        source = translate(decorators.entry_points)
        digest = digest_of(source, checked=mode == "checked")
        if same := _made_from(digest, folder):
            shutil.copyfile(same, draft)
        else:
            compile_module(source, draft, platform, checked=mode == "checked")
        if loader.sources_checksum() != sources:
            draft.unlink()
            raise BuildError("a source changed during the build; run it again")
        output = folder / f"{digest}-{loader.module_name(sources, str(draft))}"
        try:
            draft.replace(output)
            for stale in set(folder.glob(f"*{output.suffix}")) - {output}:
                stale.unlink()
        except PermissionError:  # Windows keeps a module that a process has loaded
            draft.unlink(missing_ok=True)
        return str(output)


def _made_from(digest: str, folder: Path) -> Path | None:
    """A module of the same C++. Most edits change only Python that is not translated."""
    for path in folder.glob(f"{digest}-*"):
        if path.name.endswith(loader.module_name(int(path.name.split("-")[1], 16), str(path))):
            return path
    return None


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m translator", description=__doc__)
    parser.add_argument("mode", nargs="?", choices=("compiled", "checked"), default="compiled")
    parser.add_argument("platform", nargs="?", default=loader.this_platform(), help=", ".join(TARGETS))
    parser.add_argument("--folder", help="where the module goes; by default under build/kernels")
    options = parser.parse_args()
    folder = options.folder or loader.checkout_folder(options.mode, options.platform)
    try:
        print(loader.find_module(folder) or build(options.mode, options.platform, Path(folder)))
    except (TranslationError, BuildError) as error:
        sys.exit(str(error))
    except OSError as error:
        parser.exit(loader.CANNOT_BUILD_HERE, f"the kernels cannot be compiled here ({error})\n")


if __name__ == "__main__":
    main()
