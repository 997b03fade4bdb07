"""The C++ of types, constants and entry points. They are read from the live objects, not from the source."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin

from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.runtime.decorators import LAZY, argument_in, name_of, parameters_of
from voxelcollide.kernels.runtime.memory import List, Record, Table, layout_of
from voxelcollide.kernels.runtime.names import field_types

_PLAIN = {int: "Int", float: "Float", bool: "bool", bytes: "Bytes", type(None): "void"}
_NARROW = {"H": "unsigned short", "i": "int", "f": "float"}


class Unsupported(Exception):
    """Something that is not in the kernels' language."""


def is_record(hint: Any) -> bool:
    return inspect.isclass(hint) and issubclass(hint, Record)


def is_named_tuple(hint: Any) -> bool:
    return inspect.isclass(hint) and issubclass(hint, tuple) and hasattr(hint, "_fields")


def fields_of(hint: Any) -> dict[str, Any]:
    """Of a record, a NamedTuple or a `tuple[...]`."""
    if get_origin(hint) is tuple:
        return {f"item{index}": part for index, part in enumerate(get_args(hint))}
    return field_types(hint)


def holds_address(hint: Any) -> bool:
    if get_origin(hint) is Annotated:
        return holds_address(get_args(hint)[0])
    if is_named_tuple(hint) or get_origin(hint) is tuple:
        return any(map(holds_address, fields_of(hint).values()))
    return is_record(hint) or get_origin(hint) in (Table, List)


class Declarations:
    """Names each type and function, and declares it on first use."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.functions: dict[Callable[..., Any], str] = {}
        self._structs: dict[Any, str] = {}

    def type(self, hint: Any) -> str:
        """The type of a variable, a parameter or a result."""
        if argument := argument_in(hint):
            hint = argument.hint
        if LAZY in get_args(hint):
            return self._lazy(get_args(hint)[0])
        if hint in _PLAIN:
            return _PLAIN[hint]
        if get_origin(hint) in (Table, List):
            return f"{get_origin(hint).__name__}<{self._row(get_args(hint)[0])}>"
        return f"Ref<{self.struct(hint)}>" if is_record(hint) else self.struct(hint)

    def stored(self, hint: Any) -> str:
        """The type of a field."""
        if get_origin(hint) is Annotated and LAZY not in get_args(hint):
            inner, detail = get_args(hint)
            return _NARROW.get(detail) or f"InPlace<{self._row(get_args(inner)[0])}, {detail}>"
        if get_origin(hint) is List:
            return f"Growing<{self._row(get_args(hint)[0])}>"
        return "Flag" if hint is bool else self.type(hint)

    def _row(self, hint: Any) -> str:
        return self.struct(hint) if is_record(hint) else self.stored(hint)

    def struct(self, hint: Any) -> str:
        if hint not in self._structs:
            if not (is_record(hint) or is_named_tuple(hint) or get_origin(hint) is tuple):
                raise Unsupported(f"the type {hint!r}")
            name = self._structs[hint] = f"{hint.__name__}{len(self._structs)}"
            self.lines.append(self._record(hint, name) if is_record(hint) else self._tuple(hint, name))
            if get_origin(hint) is not tuple:
                layout = layout_of(hint)
                offsets = [f"__builtin_offsetof({name}, {key}_) == {at}" for key, (at, _) in layout.fields.items()]
                self.lines.append(f"static_assert({' && '.join([f'sizeof({name}) == {layout.size}', *offsets])});")
        return self._structs[hint]

    def _record(self, hint: Any, name: str) -> str:
        (base,) = hint.__bases__
        parent = "Record" if base is Record else self.struct(base)
        types = {key: self.stored(part) for key, part in fields_of(hint).items() if key in hint.__annotations__}
        members = "".join(f"{kind} {key}_{'' if kind.startswith('InPlace') else '{}'}; " for key, kind in types.items())
        return f"struct {name} : {parent} {{ {members}}};"

    def _tuple(self, hint: Any, name: str) -> str:
        fields = fields_of(hint)
        number = sum(map(is_named_tuple, self._structs))  # before those of its fields are declared
        members = [f"{self.stored(part)} {key}_;" for key, part in fields.items()]
        members += [f"INLINE auto at(Call &, Index<{i}>) const {{ return {key}_; }}" for i, key in enumerate(fields)]
        home = f'"{hint.__module__}"' if is_named_tuple(hint) else "nullptr"
        return (
            f"struct {name} {{ {' '.join(members)} INLINE const {name} *operator->() const {{ return this; }} "
            f"INLINE auto apply(auto f) {{ return f({', '.join(f'{key}_' for key in fields)}); }} "
            f"static constexpr Int size = {len(fields)}, number = {number}; "
            f"static constexpr bool is_vector = {int(hint is Vec3)}, holds_address = {int(holds_address(hint))}; "
            f'static constexpr const char *module = {home}, *name = "{hint.__name__}"; }};'
        )

    def _lazy(self, hint: Any) -> str:
        name = self.struct(hint)
        getters = "".join(f'{{"{key}", read<{name}, &{name}::{key}_>}}, ' for key in fields_of(hint))
        if (line := f"const Getter {name}_getters[] = {{{getters}{{}}}};") not in self.lines:
            self.lines.append(line)
        return f"Lazy<{name}, {name}_getters>"

    def new(self, hint: Any, values: list[str]) -> str:
        """A tuple of this type."""
        types = [self.stored(part) for part in fields_of(hint).values()]
        if len(types) != len(values):
            raise Unsupported(f"{len(values)} values for the {len(types)} fields of {hint.__name__}")
        return f"({self.struct(hint)}{{{', '.join(map('as<{}>(call, {})'.format, types, values))}}})"

    def constant(self, value: Any) -> str:
        if type(value) is bool:
            return str(value).lower()
        if type(value) is int and abs(value) < 2**63:
            return f"({value}LL)"
        if type(value) is float and not math.isnan(value):
            return f"({value.hex().replace('inf', '__builtin_inf()')})"
        if type(value) is Table and len(value) == 0:
            return f"Table<{self._row(value.row)}>()"
        if is_named_tuple(type(value)):
            return self.new(type(value), [self.constant(part) for part in value])
        raise Unsupported(f"the value {value!r}")

    def function(self, function: Callable[..., Any]) -> str:
        return self.functions.setdefault(function, f"{function.__name__}{len(self.functions)}")

    def entry_point(self, kernel: Callable[..., Any], releases_gil: bool) -> str:
        """Its row in the module's table of functions. Records are taken last, as taking a value can run Python code."""
        values: list[str] = []
        records: list[str] = []
        name = self.function(kernel)
        for index, (_, hint) in enumerate(parameters_of(kernel)):
            marker = argument_in(hint)
            test = self.function(marker.is_valid) if marker and marker.is_valid else "always_valid"
            taking = f"auto a{index} = entry.argument<{self.type(hint)}>({index}, {test}); "
            (records if is_record(hint) else values).append(taking)
        count = len(values + records)
        arguments = [str(int(releases_gil)), name, *(f"a{index}" for index in range(count))]
        body = f"[](Entry &entry) {{ {''.join(values + records)}entry.run({', '.join(arguments)}); }}"
        return f'{{"{name_of(kernel)}", enter<+{body}, {count}>, FAST_CALL}},'
