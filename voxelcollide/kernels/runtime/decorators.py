"""The decorators of all compiled code.

A function's annotations are its one signature. numba is not even imported until a kernel is called.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast, get_type_hints

from voxelcollide.kernels.runtime import cache  # noqa: F401 - it notes the sources as they are now, at import
from voxelcollide.kernels.runtime.memory import Table, layout_of

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

helpers: dict[Callable[..., Any], bool] = {}  # each helper, and whether it is always inlined
kernels: list[Kernel] = []


def helper(function: Function) -> Function:
    """Let kernels and other helpers call `function`. Called from Python, it stays the plain function."""
    helpers[function] = False
    return function


def inline(function: Function) -> Function:
    """A `helper` that is always inlined: for hot loops, where a call would cost more than the work."""
    helpers[function] = True
    return function


def kernel(function: Callable[..., Result]) -> Callable[..., Result]:
    """Make `function` an entry point: compiled on first use, cached on disk, and run without the GIL.

    Python passes any contiguous buffer for a `Table` or a `Record`, and a tuple for a NamedTuple.
    """
    kernels.append(Kernel(function))
    return kernels[-1].call


class Kernel:
    """An entry point that loads itself on first use."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.loaded = False
        # A partial can be pointed at the machine code later, and costs a fifth of what a Python wrapper would.
        self.call = functools.update_wrapper(functools.partial(self._load_and_call), function)

    def load(self) -> None:
        if self.loaded:
            return
        from voxelcollide.kernels.runtime import compiler

        target = compiler.machine_code(self.function, helpers) if compiler.ENABLED else _interpreted(self.function)
        cast(Any, self.call).__setstate__((target, (), {}, vars(self.call)))
        self.loaded = True

    def _load_and_call(self, *arguments: Any) -> Any:
        self.load()
        return self.call(*arguments)


def _interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    hints = [hint for name, hint in get_type_hints(function, include_extras=True).items() if name != "return"]
    return lambda *arguments: function(*[_receive(hint, value) for hint, value in zip(hints, arguments, strict=True)])


def _receive(hint: Any, value: Any) -> Any:
    """What the compiled entry point would make of a Python argument."""
    layout = layout_of(hint)
    if layout.kind == "table":
        return Table(layout.hint, value)
    if layout.kind == "value":
        return hint(*[_receive(part, item) for part, item in zip(get_type_hints(hint).values(), value, strict=True)])
    return hint(value)
