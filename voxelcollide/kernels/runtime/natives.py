"""Classes whose fields compiled code reads as it does those of a record, and the locks that it can hold."""

from __future__ import annotations

import threading
from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Any, Protocol, TypeAlias, TypeVar, cast, get_args

from voxelcollide.kernels.runtime import loader, names
from voxelcollide.kernels.runtime.decorators import derived, imports
from voxelcollide.kernels.runtime.memory import Record, size_of

Value = TypeVar("Value")

_ITSELF = "_itself"  # a method that a proxy passes on

# A record that lies in the object itself. Assigning to it copies, and so does reading it from Python.
OWN = "own"
Own: TypeAlias = Annotated[Value, OWN]


class _NativeType(type):
    """It makes a plain `type` over a base that holds the fields, so that a subclass may have any metaclass."""

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> Any:
        if not bases:
            return super().__new__(cls, name, bases, namespace)
        parent = object if bases[0] is Native else bases[0]
        fields = namespace["__annotations__"]
        module = loader.compiled_module()
        if module is None:
            base = type("fields", (parent,), {"__slots__": tuple(fields)})
        else:
            base = module.native_type(imports(module), f"{namespace['__module__']}.{name}", parent)
        added = {"_NATIVE_FIELDS": (*native_fields(parent), *fields), _ITSELF: lambda self: self}
        made = type(name, (base,), namespace | added)
        for key, hint in fields.items():
            is_own = hint.startswith("Own[")
            get = derived(made, key, f"return bytes(self.{key})" if is_own else f"return self.{key}")
            put = derived(made, key, f"self.{key} = value", "self, value")
            if is_own:
                setattr(base, key, _OwnRecord(made, key, *((get, put) if module else _accessors(vars(base)[key]))))
            elif module:
                setattr(base, key, property(get, put))
        return made


class Native(metaclass=_NativeType):
    """The annotations of a class that lists this as its last base are its fields: values, records or any objects.

    The fields of a base count too, if that is native and has empty `__slots__`. Neither pickle nor copy sees them.
    """


class _OwnRecord:
    """Compiled, it gives Python a copy. As plain Python it gives the record itself, for kernels to write to."""

    def __init__(self, cls: type, name: str, get: Any, put: Any) -> None:
        self._cls, self._name, self._get, self._put = cls, name, get, put
        self._record: Any = None

    def _type(self) -> Any:
        self._record = self._record or get_args(names.field_types(self._cls)[self._name])[0]
        return self._record

    def __get__(self, owner: object, cls: type) -> Any:
        return self if owner is None else self._type()(self._get(owner))

    def __set__(self, owner: object, record: Record) -> None:
        self._put(owner, self._type()(bytearray(bytes(record)[: size_of(self._type())])))


def _accessors(slot: Any) -> tuple[Any, Any]:
    return lambda owner: slot.__get__(owner).memory, slot.__set__


def native_fields(cls: type) -> tuple[str, ...]:
    return getattr(cls, "_NATIVE_FIELDS", ())


def is_proxy(value: object, cls: type) -> bool:
    """Whether something that passes for a native object lacks its fields, as a weak proxy or a mock does."""
    return not issubclass(type(value), cls) and bool(native_fields(cls))


def behind_proxy(proxy: Any) -> object:
    return getattr(proxy, _ITSELF)()


def fill(instance: Value, *values: Any) -> Value:
    """Set all native fields in their order, even those of a frozen class."""
    for name, value in zip(native_fields(type(instance)), values, strict=True):
        object.__setattr__(instance, name, value)
    return instance


def made(cls: type[Value], *values: Any) -> Value:
    """A new instance with these native fields, or with none of them set. Its `__init__` is not called."""
    return fill(object.__new__(cls), *values) if values else object.__new__(cls)


def show(cls: type, **expressions: str) -> None:
    """Give a result attributes that are worked out from `self` as they are read. Making all at once takes too long."""
    for name, expression in expressions.items():
        setattr(cls, name, derived(cls, name, f"return {expression}", is_getter=True))


class Lock(Protocol):
    """Reentrant. While it is free, compiled code takes it only if that code comes to call Python or release the GIL."""

    def __enter__(self) -> object: ...
    def __exit__(self, kind: Any, error: Any, trace: Any, /) -> None: ...


def new_lock() -> Lock:
    lock, module = threading.RLock(), loader.compiled_module()
    return lock if module is None else cast(Lock, module.lock(lock.acquire, lock.release))


def released(is_wanted: bool) -> AbstractContextManager[None]:
    """`with released(is_long):` lets other threads run beside compiled code, which must touch no object meanwhile."""
    return nullcontext()
