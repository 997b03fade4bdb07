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
from packaging.tags import platform_tags

COMPILER = "ziglang>=0.17,<0.18"
WHEEL_TAGS = {
    "linux-x86_64": "manylinux_2_17_x86_64",
    "linux-arm64": "manylinux_2_17_aarch64",
    "macos-x86_64": "macosx_11_0_x86_64",
    "macos-arm64": "macosx_11_0_arm64",
    "windows-x86_64": "win_amd64",
}
_OLDEST_DARWIN = 24  # macOS 15, which the compiler needs


class CompileKernels(BuildHookInterface):  # type: ignore[type-arg]  # its parameters differ between releases
    def dependencies(self) -> list[str]:
        """They are asked for only where they are of use, since elsewhere they may not be installable."""
        return [COMPILER, "numpy>=1.26"] if self._target() else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        target = self._target()
        module = target and self._compile(target)
        if not (target and module):
            self.app.display_warning("voxelcollide cannot be compiled here, and will run as plain Python")
            build_data["infer_tag"] = True  # or pip's cache would offer this wheel to a Python that can do better
            return
        if version == "editable":  # the checkout holds its module, and needs the compiler for each change to a kernel
            build_data["dependencies"].append(COMPILER)
            return
        name = "_compiled.pyd" if target.startswith("windows") else "_compiled.abi3.so"
        build_data["force_include"][module] = f"voxelcollide/kernels/{name}"
        tag = WHEEL_TAGS[target]
        if target.startswith("linux") and not _chosen() and tag not in platform_tags():
            tag = tag.replace("manylinux_2_17", "linux")  # as with musl: a wheel that is only for this machine
        build_data["tag"] = f"cp311-abi3-{tag}"
        build_data["pure_python"] = False

    def _target(self) -> str | None:
        if chosen := _chosen():
            return chosen
        here: str = self._loader()["this_platform"]()
        is_too_old = here.startswith("macos") and int(platform.release().split(".")[0]) < _OLDEST_DARWIN
        return here if here in WHEEL_TAGS and not is_too_old else None

    def _loader(self) -> dict[str, Any]:
        return runpy.run_path(os.path.join(self.root, "voxelcollide", "kernels", "runtime", "loader.py"))

    def _compile(self, target: str) -> str | None:
        """The module's path, or None if this machine cannot compile one for itself."""
        command = [sys.executable, "-m", "translator", "compiled", target]
        if not os.access(self.root, os.W_OK):
            self._scratch = tempfile.TemporaryDirectory()  # it lasts as long as the hook does
            command += ["--folder", self._scratch.name]
        variables = os.environ | {"PYTHONSAFEPATH": "", "PYTHONIOENCODING": "utf-8"}
        build = subprocess.run(command, cwd=self.root, env=variables, stdout=subprocess.PIPE, encoding="utf-8")
        if build.returncode == self._loader()["CANNOT_BUILD_HERE"] and not _chosen():
            return None
        if build.returncode:
            raise SystemExit(build.returncode)  # the translator has said why
        return build.stdout.splitlines()[-1]


def _chosen() -> str | None:
    chosen = os.environ.get("VOXELCOLLIDE_PLATFORM")
    if chosen and chosen not in WHEEL_TAGS:
        raise ValueError(f"VOXELCOLLIDE_PLATFORM must be one of {', '.join(WHEEL_TAGS)}, not {chosen!r}")
    return chosen
