"""The decorators of all compiled code, and how an entry point receives its arguments from Python."""

from __future__ import annotations

import functools
import linecache
import operator
import reprlib
from collections.abc import Callable
from types import FunctionType, MethodType, ModuleType
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, cast, get_args, get_origin, get_type_hints

import numpy as np

from voxelcollide.kernels.runtime import loader, names
from voxelcollide.kernels.runtime.memory import (
    MEMORY_SLOT,
    Record,
    Table,
    check_buffer,
    is_stored,
    layout_of,
)
from voxelcollide.kernels.runtime.names import field_types

Function = TypeVar("Function", bound=Callable[..., Any])
Role: TypeAlias = Literal["kernel", "quick", "native"]

_INSPECTED = "__code__", "__defaults__", "__kwdefaults__", "__globals__", "__closure__"

# The translator reads these.
helpers: dict[Callable[..., Any], bool] = {}  # each helper, and whether it is always inlined
entry_points: dict[Callable[..., Any], Role] = {}
checks: dict[Callable[..., Any], Callable[..., bool] | None] = {}  # each check, and the helper that spares calling it


def helper(function: Function) -> Function:
    """Let compiled code call `function`. Called from Python, it stays the plain function."""
    helpers[function] = False
    return function


def inline(function: Function) -> Function:
    """A `helper` that is always inlined: for hot loops, where a call would cost more than the work."""
    helpers[function] = True
    return function


def kernel(function: Function) -> Function:
    """Make `function` an entry point that runs without the GIL. Compiled code calls it as it does a helper."""
    return _with_typed_arguments(function, "kernel")


def quick_kernel(function: Function) -> Function:
    """A `kernel` that keeps the GIL: beside a busy thread, winning it back would take far longer than the work."""
    return _with_typed_arguments(function, "quick")


def native(function: Function) -> Function:
    """Compile a function or a method that users call. It keeps the GIL, and checks its own arguments."""
    entry_points[function] = "native"
    module = loader.compiled_module()
    return function if module is None else cast(Function, compiled(module, function, "native"))


def check(is_valid: Callable[..., bool] | None = None) -> Callable[[Function], Function]:
    """Mark a Python function `(value, name, *limits)` that converts an argument, or raises an error that names it.

    Compiled code skips the call for a value that is plainly of its result's type, if the helper `is_valid(value,
    *limits)` holds. For a table, that goes for each row, and the first limit is how many there must be: then one value
    stands for all. A kernel applies a check to a parameter that is `Annotated[what users pass, the check]`.
    """

    def mark(function: Function) -> Function:
        checks[function] = is_valid
        return function

    return mark


def derived(cls: type, name: str, statement: str, parameters: str = "self", *, is_getter: bool = False) -> Any:
    """A native method of one statement, for what follows from a declaration. A getter is called as it is read."""
    qualified = f"{cls.__qualname__}.{name}"
    if module := loader.compiled_module():
        listed = tuple(parameters.split(", "))
        key = f"{cls.__module__}.{qualified}/{len(listed)}"
        receive = functools.partial(_refuse_self, cls)
        return module.function(
            imports(module), key, {}, receive, None, is_getter, len(listed), listed, (listed,) * 2, None
        )
    result = "object" if statement.startswith("return") else "None"
    source = f"def {name}({parameters.replace(', value', ', value: object')}) -> {result}: {statement}\n"
    file, scope = f"<{cls.__module__}.{qualified}({parameters})>", dict[str, Any]()
    linecache.cache[file] = len(source), None, [source], file
    exec(compile(source, file, "exec"), names.globals_of(cls.__module__), scope)
    scope[name].__qualname__ = qualified
    return _Getter(native(scope[name])) if is_getter else native(scope[name])


class _Getter:
    """Unlike a property, it gives way to what an instance holds under its name."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def __get__(self, owner: object, cls: type) -> Any:
        return self if owner is None else self._function(owner)


def name_of(function: Callable[..., Any]) -> str:
    """With the number of its parameters, which tells a property's getter from its setter."""
    return f"{function.__module__}.{function.__qualname__}/{function.__code__.co_argcount}"


@functools.cache
def parameters_of(function: Callable[..., Any], role: Role = "kernel") -> list[tuple[str, Any]]:
    """What a native function is given is as yet unchecked, apart from `self`."""
    hints = get_type_hints(function, include_extras=True)
    pairs = [(name, Any if role == "native" else hints[name]) for name in _parameter_names(function) if name in hints]
    if owner := function.__qualname__.rpartition(".")[0]:
        return [("self", names.find(function.__module__, owner)), *pairs]
    return pairs


def check_in(hint: Any) -> Callable[..., Any] | None:
    detail = get_args(hint)[1] if get_origin(hint) is Annotated else None
    return detail if detail in checks else None


@functools.cache
def imports(module: ModuleType) -> object:
    """What the module needs of this import of the package."""
    return module.imports(names.find, MEMORY_SLOT, np.ndarray, np.int64, MethodType)


def compiled(module: ModuleType, function: Callable[..., Any], role: Role) -> Any:
    """The compiled twin of a function, which passes for it with `inspect` and with mocks."""

    def receive(index: int, value: Any) -> Any:
        return _received(*parameters_of(function, role)[index], value)

    def refuse(count: int, keywords: tuple[str, ...] | None) -> None:
        function(*[None] * count, **dict.fromkeys(keywords or ()))  # so that Python says what is wrong with the call

    listed, positional = _parameter_names(function), function.__code__.co_argcount
    defaults = dict(zip(reversed(listed[:positional]), reversed(function.__defaults__ or ()), strict=False))
    defaults |= function.__kwdefaults__ or {}
    attributes = {name: getattr(function, name) for name in _INSPECTED}
    attributes["__reduce_ex__"] = lambda _: function.__qualname__
    values = tuple(defaults.get(name, listed) for name in listed)
    twin = module.function(
        imports(module), name_of(function), attributes, receive, refuse, False, positional, listed, values, FunctionType
    )
    return functools.update_wrapper(twin, function)


def _parameter_names(function: Callable[..., Any]) -> tuple[str, ...]:
    code = function.__code__
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def _with_typed_arguments(function: Function, role: Role) -> Function:
    entry_points[function] = role
    module = loader.compiled_module()
    target = function if module is None else compiled(module, function, role)
    if module is not None and not module.is_checked():
        return cast(Function, target)

    @functools.wraps(function)
    def call_checked(*arguments: Any) -> Any:
        return target(
            *[_received(*pair, value) for pair, value in zip(parameters_of(function), arguments, strict=True)]
        )

    return cast(Function, call_checked)


def _refuse_self(cls: type, _: int, value: Any) -> None:
    raise TypeError(f"self must be of type {cls.__name__}, not {reprlib.repr(value)}")


@functools.cache
def _part_types(hint: type) -> tuple[Any, ...]:
    return tuple(field_types(hint).values())


def _received(name: str, hint: Any, value: Any) -> Any:
    """A Python argument as the kernel takes it."""
    if checker := check_in(hint):
        hint, value = _result_of(checker), checker(value, name)
    if name == "self" and not is_stored(hint) and not issubclass(type(value), hint):
        _refuse_self(hint, 0, value)
    if not is_stored(hint):
        return value
    layout = layout_of(hint)
    if layout.kind == "number":
        return operator.index(value) if hint is int else hint(value)
    if layout.kind == "value":
        parts = zip(_part_types(hint), value, strict=True)
        return hint(*[_received(name, kind, part) for kind, part in parts])
    if not (
        isinstance(value, Table) and value.row == layout.hint if layout.kind == "table" else isinstance(value, hint)
    ):
        raise TypeError(f"{name} must be a {hint}, not {value!r}")
    if isinstance(value, Record) and len(bytes(value)) < layout.size:
        raise TypeError(f"{name} is too short for a {hint}")
    if isinstance(value, Table):
        check_buffer(value, name)
    return value


@functools.cache
def _result_of(function: Callable[..., Any]) -> Any:
    return get_type_hints(function)["return"]
