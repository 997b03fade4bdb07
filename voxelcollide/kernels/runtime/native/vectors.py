"""Arithmetic on NamedTuples of floats that define it in Python: vector + vector, vector * number, and so on."""

from __future__ import annotations

import operator
from typing import Any

from numba.core import cgutils, types
from numba.core.typing import signature

from voxelcollide.kernels.runtime.native.kinds import (
    lowers,
    typed_by,
)


def _is_vector(candidate: Any) -> bool:
    return isinstance(candidate, types.NamedUniTuple) and hasattr(candidate.instance_class, "__neg__")


def _vector_operator(instruction: str, operators: list[Any], takes_number: bool) -> None:
    def rule(left: Any, right: Any) -> Any:
        fits = _is_vector(left) and (isinstance(right, types.Number) if takes_number else right == left)
        return fits and signature(left, left, types.float64 if takes_number else left)

    def emit(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        left = cgutils.unpack_tuple(builder, arguments[0])
        right = [arguments[1]] * len(left) if takes_number else cgutils.unpack_tuple(builder, arguments[1])
        return context.make_tuple(builder, call.return_type, list(map(getattr(builder, instruction), left, right)))

    for function in operators:
        typed_by(function, rule)
        lowers(function, types.NamedUniTuple, types.float64 if takes_number else types.NamedUniTuple)(emit)


_vector_operator("fadd", [operator.add, operator.iadd], takes_number=False)
_vector_operator("fsub", [operator.sub, operator.isub], takes_number=False)
_vector_operator("fmul", [operator.mul, operator.imul], takes_number=True)
_vector_operator("fdiv", [operator.truediv, operator.itruediv], takes_number=True)
typed_by(operator.neg, lambda vector: _is_vector(vector) and signature(vector, vector))


@lowers(operator.neg, types.NamedUniTuple)
def _negate(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    parts = cgutils.unpack_tuple(builder, arguments[0])
    return context.make_tuple(builder, call.return_type, [builder.fneg(part) for part in parts])
