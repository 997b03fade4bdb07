"""The public API, the rules for names in the source, and the code in the manual."""

import argparse
import ast
import collections
import dataclasses
import inspect
import pickle
import re
import subprocess
import sys
import typing
from pathlib import Path

import numpy as np
import pytest

import voxelcollide
from scripts.public_api import MADE_BY_US, PACKAGES, exports, is_method, is_settable, member_names, signature
from tests.support.scenes import DATA
from voxelcollide._cli.main import COMMANDS

ROOT = Path(__file__).parent.parent
FOLDERS = {package: Path(package.__file__).parent for package in PACKAGES}
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def describe(name, value):
    """A line for each thing that a program can rely on."""
    if not inspect.isclass(value):
        yield name + (signature(value) if callable(value) else f" = {value!r}")
        return
    is_error = issubclass(value, Exception)
    yield name + (
        f": {value.__base__.__name__}" if is_error else "" if MADE_BY_US.fullmatch(value.__name__) else signature(value)
    )
    for member in member_names(value):
        yield f"{name}.{member}{details(getattr(value, member, None))}"


def details(member):
    return signature(member) if is_method(member) else " (settable)" if is_settable(member) else ""


def command_line():
    """A line for each argument of each command. One with no flag goes by its position."""
    for command, module in COMMANDS.items():
        parser = argparse.ArgumentParser(add_help=False)
        module.add_arguments(parser)
        positional = [action for action in parser._actions if not action.option_strings]
        for action in parser._actions:
            for name in action.option_strings or [f"#{positional.index(action) + 1}"]:
                facts = (f"{key}={getattr(action, key)!r}" for key in ("nargs", "default", "choices", "required"))
                yield " ".join(["voxelcollide", command, name, *facts])


def public_api():
    names = [(f"{package.__name__}.{name}", value) for package in PACKAGES for name, value in exports(package).items()]
    return [*(line for name, value in names for line in describe(name, value)), *command_line()]


def test_the_public_api_is_pinned():
    """A change that breaks a program needs its step in CHANGELOG.md. To pin anew: python -m tests.test_package"""
    assert public_api() == (DATA / "public-api.txt").read_text().splitlines()


def test_the_version_flag(tmp_path):
    assert run_python(tmp_path, "-m", "voxelcollide", "--version") == f"voxelcollide {voxelcollide.__version__}\n"


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.__name__)
def test_everything_public_is_listed(package):
    names = {name for name, value in vars(package).items() if not name.startswith("_") and not inspect.ismodule(value)}
    assert names == set(package.__all__)
    for value in filter(inspect.isclass, exports(package).values()):
        if dataclasses.is_dataclass(value):
            assert typing.get_type_hints(value)
            assert value.__match_args__ == ()


def test_importing_loads_nothing_heavy():
    code = "import sys, voxelcollide.world, voxelcollide.viewer; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "voxelcollide.world" in loaded
    heavy = {"numba", "pyglet", "mapbox_earcut", "DracoPy", "meshopt", "cramjam", "xxhash", "chardet"}
    assert not heavy & set(loaded)


def source_trees():
    """The syntax tree of every module, by its path. In a wheel, one package's folder holds the other two."""
    paths = {path for folder in FOLDERS.values() for path in folder.rglob("*.py")}
    return {path: ast.parse(path.read_text(encoding="utf-8")) for path in sorted(paths)}


def is_own_object(node):
    return ast.unparse(node) in ("self", "cls", "super()")


def defined_names(tree):
    """The functions, classes and variables of a module, and the attributes that its classes give themselves."""
    for node in ast.walk(tree):
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and is_own_object(node.value):
            yield node.attr


def foreign_private_accesses(tree):
    allowed = {*defined_names(tree), "_replace", "_fields", "_asdict"}  # these three are NamedTuple's public API
    for node in ast.walk(tree):
        is_private = isinstance(node, ast.Attribute) and node.attr.startswith("_") and not node.attr.endswith("__")
        if is_private and node.attr not in allowed and not is_own_object(node.value):
            yield node.lineno, ast.unparse(node)


def test_no_module_uses_the_private_attributes_of_another():
    """The owning module exposes what its package needs by a function, such as `record_of(shape)`."""
    found = [
        f"{path}:{line}: {access}"
        for path, tree in source_trees().items()
        for line, access in foreign_private_accesses(tree)
        if access != "os._exit"
    ]
    assert found == []


@pytest.mark.parametrize(
    ("code", "is_foreign"),
    [
        ("world._chunks", True),
        ("world._chunks = None", True),
        ("self._world._chunks", True),
        ("self._chunks, cls._chunks, super()._chunks, row._replace, row.__class__", False),
        ("self._chunks = None; other._chunks", False),
    ],
)
def test_the_search_for_private_attributes(code, is_foreign):
    assert any(foreign_private_accesses(ast.parse(code))) == is_foreign


def test_no_two_classes_share_a_name():
    places = collections.defaultdict(list)
    for path, tree in source_trees().items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                places[node.name.lstrip("_")].append(f"{path}:{node.lineno}")
    assert {name: found for name, found in places.items() if len(found) > 1} == {}


def test_vector_arithmetic():
    v = voxelcollide.Vec3(1.0, 2.0, 2.0)
    assert [v + (1, 1, 1), [1, 1, 1] - v, 2 * v, v / 2, -v] == [
        (2, 3, 3),
        (0, -1, -1),
        (2, 4, 4),
        (0.5, 1, 1),
        (-1, -2, -2),
    ]
    assert (v.length(), v.dot((1, 0, 1)), v.cross((1, 0, 0)), (v * 1e300).normalized()) == (3, 3, (0, 2, -2), v / 3)
    assert np.array_equal(v + np.eye(3), np.eye(3) + v)
    assert {type(part) for part in (v + np.ones(3, np.float32)) * np.float32(2)} == {float}
    assert pickle.loads(pickle.dumps(v)) == v


def run_python(folder, *arguments):
    result = subprocess.run([sys.executable, *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_and_the_links_of_the_manual(page, tmp_path):
    """Blocks marked `python` run in order. Those marked `py` need a window or a file, and are only parsed."""
    text = page.read_text(encoding="utf-8")
    for block in re.findall(r"```py\n(.*?)```", text, re.DOTALL):
        ast.parse(block)
    run_python(tmp_path, "-c", "\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)))
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    source = "../voxelcollide/"  # the tests may run beside an installed wheel, with no source folder
    places = [
        FOLDERS[voxelcollide] / link[len(source) :] if link.startswith(source) else page.parent / link for link in links
    ]
    assert [place for place in places if not place.exists()] == []


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose)}


def test_links_to_sections_of_the_manual():
    broken = [
        f"{page.name}: {file}#{anchor}"
        for page in PAGES
        for file, anchor in re.findall(r"\]\(([\w./-]+\.md)?#([^)]+)\)", page.read_text(encoding="utf-8"))
        if anchor not in anchors(page.parent / file if file else page)
    ]
    assert broken == []


def test_the_readme_links_every_page():
    links = re.findall(r"\]\(([^)#]+)", PAGES[0].read_text(encoding="utf-8"))
    assert set(PAGES[1:]) - {ROOT / link for link in links} == set()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "printed"),
    [
        ("parkour_bot", r"Replayed \d+ ticks and landed on gold_block"),
        ("platformer", r"(?s)coyote time.*double jumps.*lift.*ferry.*windmill.*dashes.*reaches the goal"),
        ("prediction", r"2 rollbacks and 0 desyncs.\nMobs agree, and blocks agree"),
        ("endless", r"(?s)went \d{3} blocks.*most [1-5]\d chunks.*for [1-9]\d+ ticks.\n0 of \d{3} .*gold_block is"),
        ("crowd", r"0 of 5,000 walkers overlap the world"),
        ("arrows", r"[1-9]\d* of 12 mobs fell"),
        ("survival", r"After 1200 ticks: [1-9]\d+ kills, [1-9]\d* meals and [1-9]\d* health"),
        ("siege", r"[1-9]\d* blocks placed, [1-9]\d* zombies shot"),
    ],
)
def test_headless_examples(example, printed, tmp_path):
    assert re.search(printed, run_python(tmp_path, ROOT / "examples" / f"{example}.py"))


if __name__ == "__main__":
    (DATA / "public-api.txt").write_text("\n".join(public_api()) + "\n")
