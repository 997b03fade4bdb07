"""python -m translator [compiled | checked] [PLATFORM]: compile the kernels unless that is done, and print the path."""

from __future__ import annotations

import importlib
import os
import pkgutil
import sys
from pathlib import Path

from translator.build import TARGETS, BuildError, compile_module, this_platform


def main(mode: str = "compiled", platform_name: str = this_platform()) -> None:
    os.environ["VOXELCOLLIDE_KERNELS"] = "python"  # or importing the kernels would ask for this very build
    from translator.functions import TranslationError, translate
    from voxelcollide import kernels
    from voxelcollide.kernels.runtime import decorators, loader

    if platform_name not in TARGETS:
        sys.exit(f"the kernels cannot be compiled for {platform_name}, only for {', '.join(TARGETS)}")
    output = Path(loader.checkout_path(mode))
    if platform_name != this_platform():
        output = output.parent / platform_name / output.name
    if not output.exists():
        for module in pkgutil.walk_packages(kernels.__path__, f"{kernels.__name__}."):
            importlib.import_module(module.name)
        try:
            compile_module(translate(decorators.kernels), output, platform_name, checked=mode == "checked")
        except (TranslationError, BuildError) as error:
            sys.exit(str(error))
        for stale in set(output.parent.glob(f"{mode}-{sys.platform}-*")) - {output}:
            stale.unlink(missing_ok=True)
    print(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
