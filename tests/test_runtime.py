"""The compiler and its cache, in fresh processes on a copy of the package."""

import compileall
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import voxelcollide

pytestmark = pytest.mark.slow

HELPER = """
from voxelcollide.kernels.runtime import helper

@helper
def factor() -> float:
    return {}
"""
KERNEL = """
from voxelcollide.kernels.probe_helper import factor
from voxelcollide.kernels.runtime import Table, kernel

@kernel
def scaled(values: Table[float], index: int) -> float:
    return values[index] * factor()
"""
PROGRAM = """
import array, logging, sys
from voxelcollide.kernels.probe import scaled
logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="compiled%(message).0s")
print(scaled(array.array("d", [1, 5]), {}))
"""


class Install:
    def __init__(self, folder):
        self.folder, self.kernels, self.cache = folder, folder / "voxelcollide" / "kernels", folder / "cache"
        source = Path(voxelcollide.__file__).parent
        shutil.copytree(source, folder / "voxelcollide", ignore=shutil.ignore_patterns("__pycache__"))
        (self.kernels / "probe.py").write_text(KERNEL)
        self.set_factor(2.0)

    def set_factor(self, value):
        (self.kernels / "probe_helper.py").write_text(HELPER.format(value))

    def start(self, index=1, first="", **variables):
        plain = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_", "VOXELCOLLIDE_"))}
        command, environment = (
            [sys.executable, "-B", "-c", first + PROGRAM.format(index)],
            {"XDG_CACHE_HOME": str(self.cache)},
        )
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=plain | environment | variables, **pipes)

    def run(self, **options):
        return self.start(**options).communicate()[0].split()


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_a_changed_helper_in_another_file_gives_the_new_answer(install):
    assert install.run() == ["compiled", "10.0"]
    assert install.run() == ["10.0"]
    install.set_factor(3.0)
    assert install.run() == ["compiled", "15.0"]


def test_an_upgrade_under_a_running_program_leaves_no_stale_code(install):
    upgrade = f"open('voxelcollide/kernels/probe_helper.py', 'w').write({HELPER.format(3.0)!r})"
    assert install.run(first=f"import voxelcollide.kernels.probe; {upgrade}") == ["compiled", "10.0"]
    assert install.run() == ["compiled", "15.0"]


def test_an_install_of_bytecode_alone_is_keyed_on_that(install):
    for factor in 2.0, 3.0:
        install.set_factor(factor)
        compileall.compile_dir(install.folder, legacy=True, force=True, quiet=1)
        for source in list(install.folder.rglob("*.py")):
            source.unlink()
        assert [install.run(), install.run()] == [["compiled", str(5 * factor)], [str(5 * factor)]]


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:999] + bytes(999) + b[1998:], lambda b: b""]
)
def test_a_damaged_cache_is_rebuilt(install, damage):
    install.run()
    (entry,) = install.kernels.glob("__pycache__/kernels-*/*")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [install.run(), install.run()] == [["compiled", "10.0"], ["10.0"]]


def test_a_read_only_install_uses_the_home_cache_or_none(install):
    (install.kernels / "__pycache__").touch()  # a file in the way stops even root, whom permissions do not
    assert [install.run(), install.run()] == [["compiled", "10.0"], ["10.0"]]
    shutil.rmtree(install.cache)
    install.cache.touch()
    assert [install.run(), install.run()] == [["compiled", "10.0"]] * 2


def test_processes_may_compile_at_once(install):
    processes = [install.start() for _ in range(3)]
    assert [process.communicate()[0].split()[-1] for process in processes] == ["10.0"] * 3
    assert install.run() == ["10.0"]


@pytest.mark.parametrize("variable", ["NUMBA_BOUNDSCHECK", "NUMBA_DISABLE_JIT"])
@pytest.mark.parametrize("index", [-1, 2])
def test_the_checking_modes_do_check(install, variable, index):
    install.run()
    assert "IndexError:" in install.run(index=index, **{variable: "1"})
