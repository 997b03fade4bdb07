"""The build hook: it puts the compiled kernels into the wheel. VOXELCOLLIDE_PLATFORM may name another platform."""

from __future__ import annotations

import os
import platform
import runpy
import subprocess
import sys
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

COMPILER = "ziglang>=0.17,<0.18"
WHEEL_TAGS = {
    "linux-x86_64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux-arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "macos-x86_64": "macosx_11_0_x86_64",
    "macos-arm64": "macosx_11_0_arm64",
    "windows-x86_64": "win_amd64",
}
_OLDEST_DARWIN = 22  # macOS 13, which the compiler needs


class CompileKernels(BuildHookInterface):  # type: ignore[type-arg]  # its parameters differ between releases
    def dependencies(self) -> list[str]:
        """They are asked for only where they are of use, since elsewhere they may not be installable."""
        return [COMPILER, "numpy>=1.26"] if self._target() else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        target = self._target()
        if target is None:
            self.app.display_warning("voxelcollide cannot be compiled for this Python, and will run as plain Python")
            build_data["infer_tag"] = True  # or pip's cache would offer this wheel to a Python that can do better
            return
        module = self._compile(target)
        if version == "editable":  # the checkout holds its module, and needs the compiler for each change to a kernel
            build_data["dependencies"].append(COMPILER)
            return
        name = "_compiled.pyd" if target.startswith("windows") else "_compiled.abi3.so"
        build_data["force_include"][module] = f"voxelcollide/kernels/{name}"
        build_data["tag"] = f"cp311-abi3-{WHEEL_TAGS[target]}"
        build_data["pure_python"] = False

    def _target(self) -> str | None:
        if chosen := os.environ.get("VOXELCOLLIDE_PLATFORM"):
            if chosen not in WHEEL_TAGS:
                raise ValueError(f"VOXELCOLLIDE_PLATFORM must be one of {', '.join(WHEEL_TAGS)}, not {chosen!r}")
            return chosen
        loader = runpy.run_path(os.path.join(self.root, "voxelcollide", "kernels", "runtime", "loader.py"))
        here: str = loader["this_platform"]()
        is_too_old = here.startswith("macos") and int(platform.release().split(".")[0]) < _OLDEST_DARWIN
        return here if here in WHEEL_TAGS and not is_too_old else None

    def _compile(self, target: str) -> str:
        command = [sys.executable, "-m", "translator", "compiled", target]
        if not os.access(self.root, os.W_OK):
            self._scratch = tempfile.TemporaryDirectory()  # it lasts as long as the hook does
            command += ["--folder", self._scratch.name]
        variables = os.environ | {"PYTHONSAFEPATH": "", "PYTHONIOENCODING": "utf-8"}
        build = subprocess.run(command, cwd=self.root, env=variables, stdout=subprocess.PIPE, encoding="utf-8")
        if build.returncode:
            raise SystemExit(build.returncode)  # the translator has said why
        return build.stdout.splitlines()[-1]
