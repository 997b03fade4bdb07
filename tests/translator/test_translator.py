"""The translator against Python itself, construct by construct; and what it must refuse."""

import builtins
import importlib
import inspect
import itertools
import math
import re
import subprocess
import sys

import numpy as np
import pytest

from tests.support.compiled import constructs
from voxelcollide import Vec3
from voxelcollide.kernels.runtime import Float32, Int32, Table, UInt16, decorators, loader

pytest.importorskip("translator.functions", reason="only a checkout has the translator")
from translator.build import BuildError, compile_module
from translator.functions import TranslationError, translate

pytestmark = pytest.mark.slow

FUNCTIONS = [
    function
    for name, function in inspect.getmembers(constructs, inspect.isfunction)
    if function.__module__ == constructs.__name__ and not name.startswith("_")
]
MISTAKES = {
    function: (getattr(builtins, found[1]), first + number)
    for function in FUNCTIONS
    for lines, first in [inspect.getsourcelines(function)]
    for number, line in enumerate(lines)
    if (found := re.search(r"# (\w+Error)$", line))
}
APART = (*MISTAKES, constructs.hoard, constructs.wide)
VALUES = {
    int: [0, 1, -1, 2, -2, 3, 7, -7, 63, 64, 4999, 2**40 + 1, -(2**40)],
    float: [0.0, -0.0, 0.1, -0.5, 1.0, -1.0, 2.5, -360.0, 1e-300, 1 + 2**-30, 2.0**60, math.inf, -math.inf, math.nan],
    bool: [False, True],
    Vec3: [Vec3(0.1, -0.0, 3.0), Vec3(-7.0, -1.0, 1e300)],
}


def parameter_types(function):
    return [hint for _, hint in decorators.parameters_of(function)]


class Build:
    def __init__(self, path, checked):
        compile_module(translate(dict.fromkeys(FUNCTIONS, "kernel")), path, loader.this_platform(), checked=checked)
        self.path, self.module, self.checked = path, loader.load(str(path)), checked

    def __getattr__(self, name):
        return decorators.compiled(self.module, getattr(constructs, name), "kernel")


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    return [Build(tmp_path_factory.mktemp("built") / "constructs.so", checked) for checked in (False, True)]


def test_the_module_builds_for_windows_where_no_address_in_python_is_a_constant(tmp_path):
    compile_module(translate(dict.fromkeys(FUNCTIONS[:3], "kernel")), tmp_path / "module", "windows-x86_64")
    assert (tmp_path / "module").read_bytes().startswith(b"MZ")


def outcome(function, arguments):
    """`repr` tells -0.0 from 0.0 and True from 1, and finds one NaN equal to another."""
    try:
        return repr(function(*arguments))
    except (ArithmeticError, ValueError):
        return "raises"


@pytest.mark.parametrize(
    "function",
    [f for f in FUNCTIONS if set(parameter_types(f)) <= VALUES.keys() and f not in APART],
    ids=lambda function: function.__name__,
)
def test_a_construct_means_what_it_does_in_python(builds, function):
    compared = 0
    for arguments in itertools.product(*map(VALUES.get, parameter_types(function))):
        expected = outcome(function, arguments)
        compared += expected != "raises"
        for build in builds:  # where Python raises, only the checked build has to
            if build.checked or expected != "raises":
                assert outcome(getattr(build, function.__name__), arguments) == expected, arguments
    assert compared >= 4


@pytest.mark.parametrize("function", MISTAKES, ids=lambda function: function.__name__)
def test_the_checked_build_raises_at_the_line_of_a_mistake(builds, function):
    error, line = MISTAKES[function]
    compiled, checked = (getattr(build, function.__name__) for build in builds)
    with pytest.raises(error, match=f"constructs.py:{line}$"):
        checked(True)
    assert checked(False) == compiled(False) == function(False)


@pytest.mark.parametrize("operation", range(7), ids=["+", "-", "*", "negation", "abs", "//", "<<"])
def test_an_integer_is_exact_or_the_checked_build_raises(builds, operation):
    edges = [0, 1, -1, 2, -2, 62, 63, 64, 2**31, -(2**32), 2**62, 2**63 - 1, -(2**63)]
    overflows = 0
    for a, b in itertools.product(edges, edges):
        expected = constructs.wide(operation, a, b)
        if -(2**63) <= expected < 2**63:
            assert [build.wide(operation, a, b) for build in builds] == [expected] * 2
        else:
            overflows += 1
            with pytest.raises(OverflowError):
                builds[1].wide(operation, a, b)
    assert overflows


def test_the_checked_build_refuses_to_round_an_integer_that_python_would_not(builds):
    assert builds[1].mixed(2**53, 2.0**53) == constructs.mixed(2**53, 2.0**53)
    with pytest.raises(OverflowError):
        builds[1].mixed(2**53 + 1, 2.0**53)


@pytest.mark.parametrize("byte", [b"\xa5", b"\xdb"])
def test_the_marks_of_the_checked_build_are_plain_values_in_a_table(builds, byte):
    rows = Table(float, np.frombuffer(byte * 8))
    assert builds[1].read_row(rows, 0) == rows[0]


def test_a_named_tuple_comes_back_as_its_class(builds):
    result = builds[0].named(True, -3, [1, 2, 3])
    assert repr(result) == repr(constructs.Mixed(True, -3, Vec3(1.0, 2.0, 3.0)))
    assert hash(result.place) == hash((1, 2, 3))


def test_narrow_rows_are_widened(builds):
    def run(function):
        arrays = np.uint16([65535]), np.int32([-5]), np.float32([0.1]), np.int64([0])
        return function(*map(Table, (UInt16, Int32, Float32, bool), arrays)), [array.tolist() for array in arrays]

    assert run(builds[0].narrow_rows) == run(builds[1].narrow_rows) == run(constructs.narrow_rows)


@pytest.mark.parametrize(
    ("name", "arguments"), [("read_row", [-1]), ("read_row", [2]), ("read_part", [1, 2]), ("read_part", [1, -1])]
)
def test_the_checking_modes_check_indices(builds, name, arguments):
    rows = Table(float, np.zeros(2))
    with pytest.raises(IndexError):
        getattr(constructs, name)(rows, *arguments)
    line = inspect.getsourcelines(getattr(constructs, name))[1] + 1
    with pytest.raises(IndexError, match=f"constructs.py:{line}$"):
        getattr(builds[1], name)(rows, *arguments)


@pytest.mark.parametrize(
    "rows", [Table(float, np.zeros(2, np.int64)), Table(int, np.zeros(2)), Table(float, b"abc"), np.zeros(2)]
)
def test_the_checking_modes_check_the_elements_of_a_buffer(builds, rows, monkeypatch):
    for module in builds[1].module, None:
        monkeypatch.setattr(loader, "compiled_module", lambda module=module: module)
        monkeypatch.setattr(decorators, "entry_points", {})
        read_row = decorators.kernel(constructs.read_row)
        assert read_row(Table(float, np.ones(2)), 1) == 1
        with pytest.raises(TypeError, match="rows"):
            read_row(rows, 0)


@pytest.mark.parametrize("arguments", [(), (1,), (1, "2"), (1, 2.0), (1, 2**64), (1, 2, 3)])
def test_wrong_arguments_raise(builds, arguments):
    with pytest.raises((TypeError, OverflowError)):
        builds[0].bits(*arguments)


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space")
def test_running_out_of_memory_raises_and_frees_what_was_taken(builds):
    program = f"""
import resource
from tests.support.compiled import constructs
from voxelcollide.kernels.runtime import decorators, loader
hoard = decorators.compiled(loader.load({str(builds[0].path)!r}), constructs.hoard, "kernel")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (200 << 20),) * 2)
for _ in range(3):
    try:
        hoard(1 << 40)
    except MemoryError:
        print(hoard(1 << 22))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == [str(1 << 22)] * 3


HEADER = """from tests.support.compiled.constructs import *
from tests.support.compiled.constructs import _note
NUMBERS = [1, 2]
def plain(a: int) -> int:
    return a
"""
TEMPLATE = (
    "def kernel{}(a: int, x: float, flag: bool, v: Vec3, log: Log, rows: Table[int]) -> int:\n    {}\n    return 0\n"
)
NOT_TRANSLATED = [
    "a = a**2",
    "a = NUMBERS[0]",
    "a = plain(a)",
    "a = [a][0]",
    "a = 2**64",
    "a = 9223372036854775808",
    "a = len('text')",
    "a = (b := 1)",
    "a = _note(digit=1, log=log)",
    "a = rows[0:1]",
    "b = a, a",
    "b: int = 1",
    "a, b = 1, 2, 3",
    "x = v.length()",
    "x = round(x)",
    "flag = a in (1, 2)",
    "assert a",
    "raise ValueError",
    "while flag: b = local(Log)",
    "b += 1",
    "b = b + 1",
    "rows[b], b = 1, 0",
]
NOT_COMPILED = [
    "a = x",
    "a /= 2",
    "flag = a",
    "flag += flag",
    "a = a or 1",
    "a = _note(log, x)",
    "a = rows[x]",
    "x = x // 2",
    "a = x & 1",
    "flag = v == v",
    "flag = not v",
    "flag = not log",
    "flag = log is log",
    "v.x = 1.0",
    "v = v * v",
    "log = log + 1",
    "x = v[a]",
    "x = v[3]",
    "a, x = v",
    "log.missing = 1",
    "log.value = log.value + log.value",
    "return x",
    "return",
]


def kernels_of(statements, folder, monkeypatch):
    """A kernel for each statement, with the file and line of that statement."""
    file = folder / f"{folder.name}.py"
    file.write_text(HEADER + "".join(TEMPLATE.format(*pair) for pair in enumerate(statements)))
    monkeypatch.syspath_prepend(folder)
    kernels = [getattr(importlib.import_module(file.stem), f"kernel{index}") for index in range(len(statements))]
    return [(kernel, f"{file}:{kernel.__code__.co_firstlineno + 1}:") for kernel in kernels]


@pytest.mark.parametrize("statement", NOT_TRANSLATED)
def test_unsupported_syntax_is_refused_with_its_line(statement, tmp_path, monkeypatch):
    ((kernel, place),) = kernels_of([statement], tmp_path, monkeypatch)
    with pytest.raises(TranslationError) as error:
        translate({kernel: "kernel"})
    assert str(error.value).startswith(place)


@pytest.mark.parametrize(
    "lines",
    [
        ["if flag: b = 1"],
        ["if flag: a = 1", "else: b = 1"],
        ["for b in rows: a = b"],
        ["for a in rows: b = a"],
        ["while flag: b = 1"],
        ["while True:", "    if flag: break", "    b = 1"],
    ],
    ids=" ".join,
)
def test_a_variable_that_may_be_unset_is_refused_with_its_line(lines, tmp_path, monkeypatch):
    ((kernel, _),) = kernels_of(["\n    ".join([*lines, "a = b"])], tmp_path, monkeypatch)
    with pytest.raises(TranslationError, match=f":{kernel.__code__.co_firstlineno + len(lines) + 1}: .*`b`"):
        translate({kernel: "kernel"})


def returns_its_rows() -> tuple[int, constructs.View]:
    return 0, constructs.View(0, constructs.local(constructs.Log).rows)


def test_a_result_cannot_point_into_a_local_record():
    with pytest.raises(TranslationError, match="`local`"):
        translate({returns_its_rows: "kernel"})


def test_unsupported_types_are_refused_with_their_line(tmp_path, monkeypatch):
    kernels = kernels_of(["x = a + flag", *NOT_COMPILED], tmp_path, monkeypatch)
    with pytest.raises(BuildError) as error:
        compile_module(
            translate({kernel: "kernel" for kernel, _ in kernels}),
            tmp_path / "out",
            loader.this_platform(),
            checked=True,
        )
    places = [line.partition(" ")[0] for line in str(error.value).splitlines() if ": error:" in line]
    is_refused = [any(each.startswith(place) for each in places) for _, place in kernels]
    assert [statement for statement, refused in zip(NOT_COMPILED, is_refused[1:], strict=True) if not refused] == []
    assert not is_refused[0]
