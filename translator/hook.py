"""The build hook: it puts the compiled kernels into the wheel. VOXELCOLLIDE_PLATFORM may name another platform."""

from __future__ import annotations

import os
import runpy
import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileKernels(BuildHookInterface):  # type: ignore[type-arg]  # its parameters differ between releases
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build = runpy.run_path(os.path.join(self.root, "translator", "build.py"))
        platform = os.environ.get("VOXELCOLLIDE_PLATFORM") or build["this_platform"]()
        command = [sys.executable, "-m", "translator", "compiled", platform]
        module = subprocess.run(command, cwd=self.root, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
        if version == "editable":  # the checkout holds its module, and needs the compiler for each change to a kernel
            build_data["dependencies"] += [name for name in self.metadata.build.requires if name.startswith("ziglang")]
            return
        name = "_compiled.pyd" if platform.startswith("windows") else "_compiled.abi3.so"
        build_data["force_include"][module] = f"voxelcollide/kernels/{name}"
        build_data["tag"], build_data["pure_python"] = f"cp311-abi3-{build['TARGETS'][platform].wheel_tag}", False
