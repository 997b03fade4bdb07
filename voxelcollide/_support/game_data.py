"""A game's own data: what JSON holds and gives back equal."""

from __future__ import annotations

import json
import math
import reprlib
from typing import Any

import numpy as np

MAX_DATA_DEPTH = 100  # of lists and dicts inside each other


def checked_data(value: Any, trail: tuple[str | int, ...] = ()) -> Any:
    """A copy, made of plain lists and dicts. `trail` holds the keys that lead to `value`."""
    if isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind in "biufU":  # such as ids and positions
        value = value.tolist()
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError(f"{_name(trail)} is {value}, which JSON cannot hold")
        return value
    if isinstance(value, str):
        return _checked_text(value, trail)
    if not isinstance(value, (dict, list, tuple)):
        raise TypeError(f"{_name(trail)} is of type {type(value).__name__}, which JSON cannot hold")
    if len(trail) == MAX_DATA_DEPTH:
        raise ValueError(f"{_name(trail[:3])} contains itself, or data is nested more than {MAX_DATA_DEPTH} deep")
    if isinstance(value, dict):
        return {_checked_key(key, trail): checked_data(item, (*trail, key)) for key, item in value.items()}
    return [checked_data(item, (*trail, index)) for index, item in enumerate(value)]


def _checked_key(key: Any, trail: tuple[str | int, ...]) -> str:
    if not isinstance(key, str):
        raise TypeError(f"{_name(trail)} has the key {reprlib.repr(key)}, but JSON holds only strings as keys")
    return _checked_text(key, trail)


def _checked_text(text: str, trail: tuple[str | int, ...]) -> str:
    if not text.isascii() and json.loads(json.dumps(text)) != text:
        raise ValueError(f"{_name(trail)} has a pair of surrogates, which JSON would give back as one character")
    return text


def _name(trail: tuple[str | int, ...]) -> str:
    return "data" + "".join(f"[{reprlib.repr(key)}]" for key in trail)
