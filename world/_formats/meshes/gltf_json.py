"""The JSON of a glTF file. Any part may be missing or of any type, so each is checked as it is read."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from voxelcollide._support.checks import Floats
from voxelcollide.world._formats.problems import BadFile, quoted


class GltfObject:
    """A JSON object. Its `path`, such as "meshes[2].primitives[0]", names it in messages and tells it from others."""

    def __init__(self, fields: Any, path: str = "", document: GltfObject | None = None) -> None:
        self.path = path
        self.document = document or self
        if not isinstance(fields, dict):
            raise BadFile(f"its {path} should be an object, not {quoted(fields)}")
        self._fields = fields

    def __contains__(self, key: str) -> bool:
        return self._fields.get(key) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def get(self, key: str, default: Any = None) -> Any:
        """A field of any type. Without a default it must be there."""
        if key not in self and default is None:
            raise BadFile(f"its {self._path_of(key)} is missing")
        return self._fields[key] if key in self else default

    def refuse(self, key: str, expected: str) -> NoReturn:
        raise BadFile(f"its {self._path_of(key)} should be {expected}, not {quoted(self._fields.get(key))}")

    def integer(self, key: str, default: int | None = None) -> int:
        value = _as_index(self.get(key, default))
        return self.refuse(key, "a whole number, 0 or more") if value is None else value

    def text(self, key: str, default: str | None = None) -> str:
        value = self.get(key, default)
        return value if isinstance(value, str) else self.refuse(key, "text")

    def numbers(self, key: str, default: Sequence[float]) -> Floats:
        """As many as the default has."""
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            return np.array(self.get(key, default), np.float64).reshape(len(default))
        self.refuse(key, f"{len(default)} numbers")

    def items(self, key: str) -> list[Any]:
        """A list, which is empty if it is absent."""
        value = self.get(key, []) or []
        return value if isinstance(value, list) else self.refuse(key, "a list")

    def child(self, key: str) -> GltfObject:
        """An object, which is empty if it is absent."""
        return GltfObject(self.get(key, {}) or {}, self._path_of(key), self.document)

    def children(self, key: str) -> list[GltfObject]:
        path = self._path_of(key)
        return [GltfObject(item, f"{path}[{number}]", self.document) for number, item in enumerate(self.items(key))]

    def extension(self, name: str) -> GltfObject | None:
        extensions = self.child("extensions")
        return extensions.child(name) if name in extensions else None

    def target(self, key: str, table: str, default: int | None = None) -> GltfObject:
        """The entry of one of the document's tables whose index a field holds."""
        return self._entry(table, self.get(key, default))

    def targets(self, key: str, table: str) -> list[GltfObject]:
        return [self._entry(table, index) for index in self.items(key)]

    def _entry(self, table: str, value: Any) -> GltfObject:
        entries = self.document.items(table)
        index = _as_index(value)
        if isinstance(value, str):
            raise BadFile(f"it refers to one of its {table} by the text {quoted(value)}, where glTF 2 needs a number")
        if index is None or index >= len(entries):
            raise BadFile(f"it refers to entry {quoted(value)} of its {table}, which does not exist")
        return GltfObject(entries[index], f"{table}[{index}]", self.document)

    def _path_of(self, key: str) -> str:
        return f"{self.path}.{key}" if self.path else key


def _as_index(value: Any) -> int | None:
    """JSON has one kind of number, so 2.0 is as good as 2."""
    return int(value) if type(value) in (int, float) and 0 <= value < 2**53 and value % 1 == 0 else None
