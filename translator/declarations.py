"""The C++ of types, constants and entry points. They are read from the live objects, not from the source."""

from __future__ import annotations

import inspect
import json
import math
import types
import typing
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from voxelcollide.kernels.core import vector
from voxelcollide.kernels.runtime import List, Lock, Record, Table
from voxelcollide.kernels.runtime.caching import cached_property
from voxelcollide.kernels.runtime.decorators import Role, check_in, checks, name_of, parameters_of
from voxelcollide.kernels.runtime.memory import is_stored, layout_of
from voxelcollide.kernels.runtime.names import field_types
from voxelcollide.kernels.runtime.natives import OWN, native_fields

_PLAIN = {int: "Int", float: "Float", bool: "bool", bytes: "Bytes", type(None): "void"}
_NARROW = {"H": "unsigned short", "i": "int", "f": "float"}


class Unsupported(Exception):
    """Something that is not in the kernels' language."""


def is_record(hint: Any) -> bool:
    return inspect.isclass(hint) and issubclass(hint, Record)


def is_named_tuple(hint: Any) -> bool:
    """Of values alone. Any other is an object like the rest."""
    return inspect.isclass(hint) and issubclass(hint, tuple) and is_stored(hint)


def is_tuple(hint: Any) -> bool:
    return is_named_tuple(hint) or (get_origin(hint) is tuple and ... not in get_args(hint))


def is_object(hint: Any) -> bool:
    return not (hint in _PLAIN or is_tuple(hint) or is_stored(hint))


def fields_of(hint: Any) -> dict[str, Any]:
    """Of a record, a NamedTuple or a `tuple[...]`."""
    if get_origin(hint) is tuple:
        return {f"item{index}": part for index, part in enumerate(get_args(hint))}
    return field_types(hint)


def holds_address(hint: Any) -> bool:
    if get_origin(hint) is Annotated:
        return holds_address(get_args(hint)[0])
    if is_tuple(hint):
        return any(map(holds_address, fields_of(hint).values()))
    return is_record(hint) or get_origin(hint) in (Table, List)


class Declarations:
    """Names each type and function, and declares it on first use."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.functions: dict[Callable[..., Any], str] = {}
        self.attributes: set[str] = set()  # every name that follows a dot
        self._structs: dict[Any, str] = {}
        self._defined: set[Any] = set()
        self._depth = 0  # of the structs that are being defined
        self._classes: dict[type, str] = {}
        self._globals: dict[tuple[str | None, str], int] = {}

    def type(self, hint: Any) -> str:
        """The type of a variable, a parameter or a result."""
        if check := check_in(hint):
            hint = result_of(check)
        if hint in _PLAIN:
            return _PLAIN[hint]
        if get_origin(hint) is Table and self._depth and is_record(get_args(hint)[0]):
            # It is defined later, so that records may point at each other.
            return f"Table<{self._name_of(get_args(hint)[0])}>"
        if get_origin(hint) in (Table, List):
            return f"{get_origin(hint).__name__}<{self.row(get_args(hint)[0])}>"
        if is_object(hint):
            return f"Py<{self.class_of(hint)}>"
        return f"Ref<{self.struct(hint)}>" if is_record(hint) else self.struct(hint)

    def found(self, hint: Any) -> str:
        """The type of what Python gives: an attribute, or the result of a call."""
        return f"Shared<{self.struct(hint)}>" if is_record(hint) else "Any" if hint is bytes else self.type(hint)

    def stored(self, hint: Any) -> str:
        """The type of a field."""
        if get_origin(hint) is Annotated:
            inner, detail = get_args(hint)
            if detail == OWN:
                return self.struct(inner)
            return _NARROW.get(detail) or f"InPlace<{self.row(get_args(inner)[0])}, {detail}>"
        if get_origin(hint) is List:
            return f"Growing<{self.row(get_args(hint)[0])}>"
        return "Flag" if hint is bool else self.type(hint)

    def row(self, hint: Any) -> str:
        return self.struct(hint) if is_record(hint) else self.stored(hint)

    def struct(self, hint: Any) -> str:
        name = self._name_of(hint)
        if hint not in self._defined:
            self._defined.add(hint)
            self._depth += 1
            self.lines.append(self._record(hint, name) if is_record(hint) else self._tuple(hint, name))
            self._depth -= 1
            if get_origin(hint) is not tuple:
                layout = layout_of(hint)
                offsets = [f"__builtin_offsetof({name}, {key}_) == {at}" for key, (at, _) in layout.fields.items()]
                self.lines.append(f"static_assert({' && '.join([f'sizeof({name}) == {layout.size}', *offsets])});")
            for named in [] if self._depth else list(self._structs):
                self.struct(named)
        return name

    def _name_of(self, hint: Any) -> str:
        if hint not in self._structs:
            self._structs[hint] = f"{hint.__name__}{len(self._structs)}"
            self.lines.append(f"struct {self._structs[hint]};")
        return self._structs[hint]

    def _record(self, hint: Any, name: str) -> str:
        (base,) = hint.__bases__
        parent = "Record" if base is Record else self.struct(base)
        types = {key: self.stored(part) for key, part in fields_of(hint).items() if key in hint.__annotations__}
        members = "".join(f"{kind} {key}_{'' if kind.startswith('InPlace') else '{}'}; " for key, kind in types.items())
        return f"struct {name} : {parent} {{ {members}}};"

    def _tuple(self, hint: Any, name: str) -> str:
        fields = fields_of(hint)
        number = self._number_of(hint) if is_named_tuple(hint) else -1
        members = [f"{self.stored(part)} {key}_;" for key, part in fields.items()]
        members += [f"INLINE auto at(Call &, Index<{i}>) const {{ return {key}_; }}" for i, key in enumerate(fields)]
        return (
            f"struct {name} {{ {' '.join(members)} INLINE const {name} *operator->() const {{ return this; }} "
            f"INLINE auto apply(auto f) {{ return f({', '.join(f'{key}_' for key in fields)}); }} "
            f"static constexpr Int size = {len(fields)}, number = {number}; "
            f"static constexpr bool is_vector = {int(hint is vector.Vec3)}, "
            f"holds_address = {int(holds_address(hint))}; }};"
        )

    def class_of(self, hint: Any) -> str:
        """What an object points at. One that may be None is declared as if it could not; mypy guards its uses."""
        if get_origin(hint) in (typing.Union, types.UnionType):
            first, *others = (each for each in get_args(hint) if each is not type(None))
            return "Object" if others or not is_object(first) else self.class_of(first)
        if get_origin(hint) is Callable:
            return f"Returning<{self.found(get_args(hint)[1])}>"
        cls = get_origin(hint) or hint
        if cls is Lock:
            return "Lock"
        if not inspect.isclass(cls) or cls.__module__.partition(".")[0] in ("builtins", "numpy", "typing"):
            return "Object"
        if cls not in self._classes:
            self._classes[cls] = f"{cls.__name__}Class{len(self._classes)}"
            self.lines.append(f"struct {self._classes[cls]};")
        return self._classes[cls]

    def _class(self, cls: Any, name: str) -> str:
        """Native fields lie in the struct. Other annotated attributes, methods and cached properties are looked up."""
        hints = field_types(cls)
        fields = {key: hints.pop(key) for key in native_fields(cls)}
        for key in sorted(self.attributes - hints.keys() - fields.keys()):
            member = inspect.getattr_static(cls, key, None)
            if inspect.isfunction(member):
                hints[key] = Callable[..., result_of(member)]
            elif isinstance(member, cached_property):
                hints[key] = result_of(member.func)
        attributes = "".join(
            f"Attribute<{self._global(None, key)}, {self.found(hint)}> {key}_; "
            for key, hint in hints.items()
            if key in self.attributes
        )
        members = "".join(f"{self._field(hint)} {key}_; " for key, hint in fields.items())
        if fields:
            members += f"static constexpr Int number = {self._number_of(cls)}, is_native = 1; "
            members += f"INLINE void apply(auto f) {{ f({', '.join(f'{key}_' for key in fields)}); }} "
        return f"struct {name} {{ union {{ Object head; {attributes}}}; {members}}};"

    def _field(self, hint: Any) -> str:
        is_held = is_object(hint) or is_record(hint) or hint is bytes
        return f"Held<{self.found(hint)}>" if is_held else self.stored(hint)

    def classes(self) -> list[str]:
        """Their structs, for when all functions are translated. Declaring one may name more."""
        structs: list[str] = []
        while len(structs) < len(self._classes):
            structs.append(self._class(*list(self._classes.items())[len(structs)]))
        return structs

    def native_types(self) -> list[str]:
        rows = []
        for cls, name in self._classes.items():
            hints = field_types(cls)
            held = [key for key in native_fields(cls) if self._field(hints[key]).startswith("Held")]
            offsets = ", ".join(f"__builtin_offsetof({name}, {key}_)" for key in held)
            if native_fields(cls):
                rows.append(f'{{"{cls.__module__}.{cls.__name__}", sizeof({name}), Owning<{offsets}>::slots}},')
        return rows

    def object(self, module: str | None, name: str, hint: Any = Any) -> str:
        """What a name stands for in a module, which is looked up at its first use. With no module, a string."""
        return f"Py<{self.class_of(hint)}>{{global(call, {self._global(module, name)})}}"

    def _global(self, module: str | None, name: str) -> int:
        return self._globals.setdefault((module, name), len(self._globals))

    def _number_of(self, cls: Any) -> int:
        """Vectors are made while their public home is still being imported."""
        return self._global(vector.__name__ if cls in (vector.Vec3, vector.Cell) else cls.__module__, cls.__name__)

    def global_names(self) -> list[str]:
        return [f"{{{json.dumps(home) if home else 'nullptr'}, {json.dumps(name)}}}," for home, name in self._globals]

    def new(self, hint: Any, values: list[str]) -> str:
        """A tuple of this type."""
        types = [self.stored(part) for part in fields_of(hint).values()]
        if len(types) != len(values):
            raise Unsupported(f"{len(values)} values for the {len(types)} fields of {hint.__name__}")
        return f"({self.struct(hint)}{{{', '.join(map('as<{}>(call, {})'.format, types, values))}}})"

    def constant(self, value: Any) -> str:
        if value is None:
            return "none()"
        if type(value) is str:
            return self.object(None, value)
        if type(value) is bytes and not value:
            return "Bytes{}"
        if type(value) is bool:
            return str(value).lower()
        if type(value) is int and abs(value) < 2**63:
            return f"({value}LL)"
        if type(value) is float and not math.isnan(value):
            return f"({value.hex().replace('inf', '__builtin_inf()')})"
        if type(value) is Table and len(value) == 0:
            return f"Table<{self.row(value.row)}>()"
        if is_named_tuple(type(value)):
            return self.new(type(value), [self.constant(part) for part in value])
        raise Unsupported(f"the value {value!r}")

    def function(self, function: Callable[..., Any]) -> str:
        return self.functions.setdefault(function, f"{function.__name__}{len(self.functions)}")

    def test_of(self, check: Callable[..., Any] | None) -> str:
        """The function that says whether a plain value needs no check."""
        return self.function(is_valid) if (is_valid := check and checks[check]) else "always_valid"

    def entry_point(self, function: Callable[..., Any], role: Role) -> str:
        """Its row in the module's table. Records are taken last, as receiving a value runs Python code."""
        values: list[str] = []
        records: list[str] = []
        for index, (_, hint) in enumerate(parameters_of(function, role)):
            taking = f"auto a{index} = argument<{self.type(hint)}>(entry, {index}, {self.test_of(check_in(hint))}); "
            (records if is_record(hint) else values).append(taking)
        arguments = [str(int(role == "kernel")), self.function(function)]
        arguments += [f"a{index}" for index in range(len(values + records))]
        body = f"{''.join(values + records)}run(entry, {', '.join(arguments)});"
        return f'{{"{name_of(function)}", [](Entry &entry) {{ {body} }}}},'


def result_of(callee: Any) -> Any:
    """The type of what a call gives, as far as it is declared."""
    if inspect.isclass(callee):
        return callee if is_object(callee) else Any
    function = inspect.unwrap(callee)
    return get_type_hints(function, include_extras=True).get("return", Any) if inspect.isfunction(function) else Any
