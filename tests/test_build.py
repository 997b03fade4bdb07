"""How a checkout keeps its module current, and what a build gives. Each test has a tiny copy of the project."""

import ast
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import pytest

from voxelcollide.kernels.runtime import loader

ROOT = Path(__file__).parent.parent
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (ROOT / "translator").is_dir() or not find_spec("ziglang"), reason="it needs a checkout"),
]

PROBE = """from voxelcollide.kernels.part import double
from voxelcollide.kernels.runtime import kernel

OFFSET = 1


@kernel
def probe(x: int) -> int:
    return double(x) + OFFSET
"""
PART = """from voxelcollide.kernels.runtime import helper


@helper
def double(x: int) -> int:
    return 2 * x
"""
CALL = "from voxelcollide.kernels.probe import probe; print(probe(10), type(probe).__name__)"
BUILD = "import translator.backend as backend; print(backend.build_wheel('dist'))"
COMPILING = "voxelcollide: compiling the kernels\n"
WARNING = "RuntimeWarning: voxelcollide is running as plain Python"
AS_32_BIT = "import sys; sys.maxsize = 2**31 - 1; "
AS_FREE_THREADED = "import sysconfig; sysconfig.get_config_vars()['Py_GIL_DISABLED'] = 1; "


def python(root, code=CALL, **variables):
    variables = os.environ | {"VOXELCOLLIDE_KERNELS": "", "PYTHONDONTWRITEBYTECODE": ""} | variables
    return subprocess.run([sys.executable, "-c", code], cwd=root, env=variables, capture_output=True, text=True)


def outcome(root, **variables):
    result = python(root, **variables)
    return result.stdout.strip(), result.stderr


def edit(root, name, old, new):
    """It keeps the file's time, as two edits in one second do."""
    path = root / "voxelcollide" / "kernels" / name
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def modules(root):
    return [path for path in root.glob("build/kernels/*/*") if path.name != "lock"]


def as_interpreter(root, code):
    """Variables under which each Python process starts by running `code`."""
    (root / "site").mkdir()
    (root / "site" / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": str(root / "site")}


def assert_runs_as_python(result, *words):
    assert result.stdout == "21 function\n"
    assert result.stderr.count("Warning:") == result.stderr.count(WARNING) == 1
    assert [word for word in words if word not in result.stderr] == []


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("original")
    for folder in ("translator", "voxelcollide/kernels/runtime", "voxelcollide/kernels/core"):
        shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE", "NOTICE.md", ".gitignore"):
        shutil.copy(ROOT / file, root / file)
    sources = {"__init__": '__version__ = "1"', "kernels/__init__": "", "kernels/probe": PROBE, "kernels/part": PART}
    for name, text in sources.items():
        (root / "voxelcollide" / f"{name}.py").write_text(text)
    assert outcome(root) == ("21 compiled", COMPILING)
    return root


@pytest.fixture
def built(original, tmp_path):
    return shutil.copytree(original, tmp_path / "a clone")


@pytest.fixture
def clone(built):
    shutil.rmtree(built / "build")
    return built


def test_an_unchanged_checkout_is_not_built_again_even_if_it_moves(built):
    (built / "voxelcollide" / "kernels" / ".#probe.py").write_text("an editor's lock")
    assert outcome(built) == ("21 compiled", "")


@pytest.mark.parametrize(
    ("name", "old", "new", "result"),
    [("probe.py", "+ OFFSET", "- OFFSET", 19), ("part.py", "2 * x", "3 * x", 31), ("probe.py", "= 1", "= 5", 25)],
    ids=["kernel", "helper", "constant"],
)
def test_an_edit_is_compiled(built, name, old, new, result):
    edit(built, name, old, new)
    assert outcome(built) == (f"{result} compiled", COMPILING)
    assert len(modules(built)) == 1


@pytest.mark.parametrize("wrong", ["sum([x, x])", "x / 2"], ids=["by the translator", "by the compiler"])
def test_a_kernel_that_does_not_compile_is_refused_with_its_line(built, wrong):
    edit(built, "part.py", "2 * x", wrong)
    result = python(built)
    assert (result.returncode, result.stdout) == (1, "")
    assert "part.py:6" in result.stderr


def test_without_the_compiler_an_edit_runs_as_python(built):
    edit(built, "part.py", "2 * x", "2 * x  # edited")
    without_compiler = "import sys; sys.modules['ziglang'] = None; " + CALL
    assert_runs_as_python(python(built, without_compiler), "pip install -e", str(built))
    assert "ImportError" in python(built, without_compiler, VOXELCOLLIDE_KERNELS="checked").stderr


def test_a_compiler_that_cannot_start_leaves_plain_python(clone):
    """As on a macOS that is older than the compiler needs, though its wheel can be installed there."""
    variables = as_interpreter(clone, "")
    (clone / "site" / "ziglang.py").write_text("raise SystemExit('built for a newer system')")
    assert_runs_as_python(python(clone, **variables), "built for a newer system")
    name, installed = unpacked_wheel(clone, **variables)
    assert "abi3" not in name
    assert_runs_as_python(python(installed))
    assert python(clone, BUILD, VOXELCOLLIDE_PLATFORM="linux-arm64", **variables).returncode != 0


def test_a_path_may_hold_a_backslash_and_quotes(clone):
    root = clone.rename(clone.with_name("it's odd" if os.name == "nt" else 'a\\b "c\\" d\'e'))
    assert outcome(root) == ("21 compiled", COMPILING)
    edit(root, "part.py", "2 * x", "x << 62")
    assert f"OverflowError: in a kernel, at {root}" in outcome(root, VOXELCOLLIDE_KERNELS="checked")[1]


def test_a_checkout_that_cannot_be_written_runs_as_python(clone):
    (clone / "build").write_text("a file in the way stops root too")
    assert_runs_as_python(python(clone), "cannot be compiled here", "build")


@pytest.mark.parametrize(("code", "name"), [(AS_32_BIT, "32bit"), (AS_FREE_THREADED, "free-threaded")])
def test_an_interpreter_that_cannot_load_the_module_does_not_try(built, code, name):
    assert_runs_as_python(python(built, **as_interpreter(built, code)), name)


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_module_is_built_again(built, kept):
    (module,) = modules(built)
    os.truncate(module, int(module.stat().st_size * kept))
    assert outcome(built) == ("21 compiled", COMPILING)


def test_several_processes_start_at_once(clone):
    with ThreadPoolExecutor(4) as pool:
        assert {output for output, _ in pool.map(outcome, [clone] * 4)} == {"21 compiled"}
    assert len(modules(clone)) == 1


def test_the_variable(clone):
    assert outcome(clone, VOXELCOLLIDE_KERNELS="python") == ("21 function", "")
    _, error = outcome(clone, VOXELCOLLIDE_KERNELS="fast")
    assert "ValueError: VOXELCOLLIDE_KERNELS must be one of compiled, checked, python, not 'fast'" in error
    assert modules(clone) == []


def unpacked_wheel(root, prefix="", **variables):
    pytest.importorskip("hatchling")
    result = python(root, prefix + BUILD, **variables)
    assert result.returncode == 0, result.stderr
    with zipfile.ZipFile(root / "dist" / result.stdout.strip()) as wheel:
        wheel.extractall(root / "installed")
    return result.stdout, root / "installed"


def test_a_wheel_holds_the_module_and_nothing_that_made_it(built):
    name, installed = unpacked_wheel(built)
    assert "-cp311-abi3-" in name
    assert "musl" not in name
    assert {path.name.split("-")[0] for path in installed.iterdir()} == {"voxelcollide"}
    assert list(installed.rglob("*.?pp")) == []
    assert outcome(installed) == ("21 compiled", "")
    assert "needs a checkout" in outcome(installed, VOXELCOLLIDE_KERNELS="checked")[1]
    (module,) = installed.rglob("_compiled.*")
    module.write_text("damaged")
    assert_runs_as_python(python(installed), "install it again")


@pytest.mark.skipif(sys.platform != "linux", reason="it is about Linux's tags")
def test_without_glibc_a_wheel_is_only_for_its_own_machine(built):
    as_musl = "import packaging.tags; packaging.tags.platform_tags = lambda: ['musllinux_1_2_x86_64']; "
    assert "-cp311-abi3-linux_" in unpacked_wheel(built, as_musl)[0]


def test_an_editable_install_asks_for_the_compiler_however_its_metadata_is_found(built):
    """uv reads pyproject.toml if nothing there is dynamic, then tries the backend's short cut, and only then builds."""
    pytest.importorskip("hatchling")
    settings = tomllib.loads((built / "pyproject.toml").read_text())
    assert "version" in settings["project"]["dynamic"]
    code = f"""import {settings["build-system"]["build-backend"]} as backend
assert not hasattr(backend, "prepare_metadata_for_build_editable")
print(backend.build_editable("dist"))"""
    with zipfile.ZipFile(built / "dist" / python(built, code).stdout.strip()) as wheel:
        lines = wheel.read("voxelcollide-1.dist-info/METADATA").decode().splitlines()
    assert any(line.startswith("Requires-Dist: ziglang") and "extra" not in line for line in lines)


def test_a_tool_that_follows_import_statements_finds_the_module():
    """Nuitka and PyInstaller do."""
    tree = ast.parse(Path(loader.__file__).read_text())
    assert loader.MODULE in [node.names[0].name for node in ast.walk(tree) if isinstance(node, ast.Import)]


def test_a_python_that_cannot_be_served_still_gets_a_wheel(clone):
    name, installed = unpacked_wheel(clone, AS_32_BIT)
    assert "abi3" not in name
    assert modules(clone) == []
    assert_runs_as_python(python(installed), "64-bit CPython")
