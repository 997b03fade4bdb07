"""An argument that is one object for all entities, or one for each."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from voxelcollide._support import checks
from voxelcollide._support.checks import Integers


class Choices(NamedTuple):
    """An object for each entity, or None: the distinct ones, and the number of each entity's."""

    values: list[Any]
    numbers: Integers

    def mapped(self, convert: Callable[[Any], int], none: int) -> Integers:
        return np.array([none if each is None else convert(each) for each in self.values], np.int64)[self.numbers]


def choices(value: Any, kind: type, name: str, count: int) -> Choices:
    if not isinstance(value, Iterable) or isinstance(value, (str, kind)):
        return Choices([None if value is None else checks.instance(value, kind, name)], np.zeros(count, np.int64))
    listed = list(value)
    distinct = {id(each): None if each is None else checks.instance(each, kind, name) for each in listed}
    if len(listed) != count:
        raise ValueError(f"{name} must be one value or {count} of them, not {len(listed)}")
    numbers = {identity: number for number, identity in enumerate(distinct)}
    return Choices(list(distinct.values()), np.array([numbers[id(each)] for each in listed], np.int64))
