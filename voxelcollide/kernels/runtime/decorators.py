"""The decorators of all compiled code, and how a kernel receives its arguments from Python."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple, ParamSpec, TypeAlias, TypeVar, cast, get_args, get_type_hints

from voxelcollide.kernels.runtime import loader, names
from voxelcollide.kernels.runtime.memory import Record, Table, check_buffer, layout_of

Function = TypeVar("Function", bound=Callable[..., Any])
Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# The translator reads these.
helpers: dict[Callable[..., Any], bool] = {}  # each helper, and whether it is always inlined
kernels: dict[Callable[..., Any], bool] = {}  # each entry point, and whether it releases the GIL

# A NamedTuple that a kernel returns as `Lazy[...]` reaches Python as one object, whose fields are converted as they are
# read. Making them all would take longer than a move does. Use nothing of it but its attributes.
LAZY = "lazy"
Lazy: TypeAlias = Annotated[Result, LAZY]


class Argument(NamedTuple):
    """Marks a parameter that comes straight from a user: `Annotated[what users pass, Argument(...)]`.

    Compiled code accepts a plain value for which `is_valid` holds. It hands anything else to `check`, which converts it
    or raises an error that names the parameter.
    """

    hint: Any  # what the kernel receives
    check: Callable[[Any, str], Any]
    is_valid: Callable[[Any], bool] | None = None  # a helper


def helper(function: Function) -> Function:
    """Let kernels and other helpers call `function`. Called from Python, it stays the plain function."""
    helpers[function] = False
    return function


def inline(function: Function) -> Function:
    """A `helper` that is always inlined: for hot loops, where a call would cost more than the work."""
    helpers[function] = True
    return function


def kernel(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Make `function` an entry point that runs without the GIL. Its arguments are passed by position."""
    kernels[function] = True
    return _entry_point(function)


def quick_kernel(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """A `kernel` that keeps the GIL: beside a busy thread, winning it back would take far longer than the work."""
    kernels[function] = False
    return _entry_point(function)


def constructor(cls: type[Result], *slots: str) -> Callable[..., Result]:
    """A function that makes an instance from the values of these slots. `__init__` would take longer than a move."""
    descriptors = [getattr(cls, name) for name in slots]
    if module := loader.compiled_module():
        return cast(Callable[..., Result], module.constructor((cls, *descriptors)))

    def construct(*values: Any) -> Result:
        instance = object.__new__(cls)
        for descriptor, value in zip(descriptors, values, strict=True):
            descriptor.__set__(instance, value)
        return instance

    return construct


class Declined(Exception):
    """A kernel from `declining` has not run, and has left its arguments as they were."""


def is_atomic() -> bool:
    """Whether no other thread, and no Python code, runs between a quick kernel's taking its records and its end."""
    module = loader.compiled_module()
    return module is not None and not module.is_checked()


def declining(entry: Function) -> Function:
    """A quick kernel that raises `Declined` for a record whose `memory` is None. It is for use only if `is_atomic`."""
    module = loader.compiled_module()
    if module is None or module.is_checked():
        return entry

    (function,) = (each for each in kernels if name_of(each) == entry.__name__)

    def receive(index: int, value: Any) -> Any:
        if isinstance(value, (Record, Iterator)):  # reading an iterator would spoil it for a second try
            raise Declined
        return _received(*parameters_of(function)[index], value)

    return cast(Function, module.bind(entry.__name__, receive, names.find))


def name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}"


@functools.cache
def parameters_of(function: Callable[..., Any]) -> list[tuple[str, Any]]:
    return [pair for pair in get_type_hints(function, include_extras=True).items() if pair[0] != "return"]


def argument_in(hint: Any) -> Argument | None:
    return next((part for part in get_args(hint) if isinstance(part, Argument)), None)


def _entry_point(function: Function) -> Function:
    def receive(index: int, value: Any) -> Any:
        return _received(*parameters_of(function)[index], value)

    module = loader.compiled_module()
    target = function if module is None else module.bind(name_of(function), receive, names.find)
    if module is not None and not module.is_checked():
        return cast(Function, target)

    @functools.wraps(function)
    def call_checked(*arguments: Any) -> Any:
        return target(
            *[_received(*pair, value) for pair, value in zip(parameters_of(function), arguments, strict=True)]
        )

    return cast(Function, call_checked)


def _received(name: str, hint: Any, value: Any) -> Any:
    """A Python argument as the kernel takes it."""
    if argument := argument_in(hint):
        hint = argument.hint
        value = argument.check(value, name)
    layout = layout_of(hint)
    if layout.kind == "number":
        return hint(value)
    if layout.kind == "value":
        parts = zip(layout.fields.values(), value, strict=True)
        return hint(*[_received(name, field.layout.hint, part) for field, part in parts])
    if not (
        isinstance(value, Table) and value.row == layout.hint if layout.kind == "table" else isinstance(value, hint)
    ):
        raise TypeError(f"{name} must be a {hint}, not {value!r}")
    if isinstance(value, Record) and len(bytes(value)) < layout.size:
        raise TypeError(f"{name} is too short for a {hint}")
    if isinstance(value, Table):
        check_buffer(value, name)
    return value
