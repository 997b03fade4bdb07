"""The numba type of each annotation. A table is an address and a length; a record and a list are an address."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, get_args, get_origin

from llvmlite import ir
from numba.core import types
from numba.core.typeconv import Conversion
from numba.core.typing import templates
from numba.extending import lower_builtin, models, register_model, typeof_impl

from voxelcollide.kernels.runtime import memory
from voxelcollide.kernels.runtime.memory import Layout, layout_of

Emit = Callable[..., Any]

BYTE, WORD = ir.IntType(8), ir.IntType(64)
ADDRESS = BYTE.as_pointer()
SPAN = ir.LiteralStructType([ADDRESS, WORD])  # rows, count
HEAP_SPAN = ir.LiteralStructType([ADDRESS, WORD, WORD])  # rows, count, capacity
NUMBERS = {float: types.float64, int: types.int64, bool: types.boolean, type(None): types.none}
NARROW = {"H": types.uint16, "i": types.int32, "f": types.float32}


class RecordType(types.Type):  # type: ignore[misc]
    def __init__(self, hint: Any) -> None:
        self.hint = hint
        super().__init__(f"{hint.__module__}.{hint.__name__}")

    def can_convert_to(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, RecordType) and issubclass(self.hint, other.hint) else None


class RowsType(types.IterableType):  # type: ignore[misc]
    def __init__(self, row: Any) -> None:
        self.row = row
        super().__init__(f"{type(self).__name__}[{row!r}]")

    @property
    def iterator_type(self) -> CursorType:
        return CursorType(self.row)


class TableType(RowsType):
    pass


class ListType(RowsType):
    pass


class CursorType(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, row: Any) -> None:
        self.row = row
        super().__init__(f"Cursor[{row!r}]", type_of(row))


def type_of(hint: Any) -> Any:
    """The numba type of an annotation."""
    if hint in NUMBERS:
        return NUMBERS[hint]
    if get_origin(hint) is tuple:
        return types.BaseTuple.from_types([type_of(part) for part in get_args(hint)])
    return type_in(layout_of(hint))


def type_in(layout: Layout) -> Any:
    if layout.kind == "number":
        return NUMBERS[layout.hint]
    if layout.kind == "value":
        return types.BaseTuple.from_types([type_in(field.layout) for field in layout.fields.values()], layout.hint)
    if layout.kind in ("record", "reference"):
        return RecordType(layout.hint)
    return ListType(layout.hint) if layout.kind == "list" else TableType(layout.hint)


def _represent(numba_type: type, llvm_type: Any) -> None:
    class Model(models.PrimitiveModel):  # type: ignore[misc]
        def __init__(self, manager: Any, instance: Any) -> None:
            super().__init__(manager, instance, llvm_type)

    register_model(numba_type)(Model)


_represent(RecordType, ADDRESS)
_represent(TableType, SPAN)
_represent(ListType, ADDRESS)
_represent(CursorType, SPAN.as_pointer())
typeof_impl.register(memory.RecordClass, lambda record, _: types.TypeRef(RecordType(record)))


def lowers(function: Any, *argument_types: Any) -> Callable[[Emit], Emit]:
    register: Callable[[Emit], Emit] = lower_builtin(function, *argument_types)
    return register


def typed_by(function: Any, rule: Callable[..., Any]) -> None:
    """Type calls of `function` by `rule`, which gives a signature, or something false where it does not apply."""

    @templates.infer_global(function)
    class Typing(templates.AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: Any, keywords: Any) -> Any:
            return rule(*arguments) or None
