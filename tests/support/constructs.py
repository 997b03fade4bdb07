"""One small function for each construct of the kernels' language. The tests run each as Python and compiled."""

import math
from typing import Annotated, NamedTuple

from voxelcollide.kernels.core.vector import UP, Vec3
from voxelcollide.kernels.runtime import Float32, Int32, Lazy, List, Record, Table, UInt16, float32, helper, local


class Mixed(NamedTuple):
    flag: bool
    count: int
    place: Vec3


class Log(Record):
    digits: int
    value: Mixed
    rows: Annotated[Table[int], 4]


class LongLog(Log):
    entries: List[int]
    other: Log


def integer_division(a: int, b: int) -> tuple[int, int, float]:
    return a // b, a % b, a / b


def float_division(a: float, b: float) -> tuple[float, float]:
    return a / b, a % b


def bits(a: int, b: int) -> tuple[int, int, int, int, int, int, int]:
    return a & b, a | b, a ^ b, ~a, a >> abs(b), (a & 255) << (b & 31), -a


def bit_lengths(a: int, b: int) -> tuple[int, int]:
    return a.bit_length(), (a & -b).bit_length()


def bools(a: bool, b: bool) -> tuple[bool, bool, bool, int, int, int, int, bool]:
    return a & b, a | b, a ^ b, a + b, a - b, a << 40, -a, not a or (b and a)


def extremes(a: float, b: float, c: float) -> tuple[float, float, float, float, float]:
    return min(a, b), max(a, b), min(a, b, c), max(a, b, c), abs(a)


def comparisons(a: float, b: float, c: float) -> tuple[bool, bool, bool, bool, bool, bool]:
    return a < b <= c, a > b >= c, a == b, a != b, not a < b, not a


def rounding(a: float) -> tuple[int, int, int]:
    return math.floor(a), math.ceil(a), int(a)


def roots(a: float) -> tuple[float, float]:
    return math.sqrt(a), float32(math.sin(min(a, 7.0)))


def no_fused_multiply_add(a: float, b: float, c: float) -> float:
    return a * b + c


def vectors(a: Vec3, b: Vec3, k: float) -> tuple[Vec3, Vec3, Vec3, Vec3, Vec3, float]:
    a += UP
    return a + b, a - b, -a * k, 2 * b, b / 3, UP.y + a[2]


def swaps(a: int, b: int) -> tuple[int, int, int, int, int, int]:
    rows = local(Log).rows
    a, b = b, a + b
    rows[0], rows[1], rows[2] = a, b, 7
    rows[0], rows[1] = rows[1], rows[0]
    i = 1
    i, rows[i] = 2, 9  # the second target sees the new i
    c = d = rows[2]
    c, d = (c, a) if a < b else (b, d)
    return a, b, rows[0], rows[1], c, d


def ranges(start: int, stop: int, step: int) -> tuple[int, int]:
    total, i = 0, -99
    for i in range(start % 9 - 4, stop % 9 - 4, step % 5 - 2 if step % 5 != 2 else 3):
        total, stop = 10 * total + i, 0
        i += 100  # neither this nor the change to `stop` affects the loop
    for j in (3, 1, 2, 5):
        if j == 1:
            continue
        if j == 5:
            break
        total += j
    return total, i


@helper
def _note(log: Log, digit: int) -> int:
    log.digits = 10 * log.digits + digit
    log.value = Mixed(flag=True, count=log.digits, place=UP * digit)
    return digit


@helper
def _first(value: Mixed, digits: int, _: int) -> int:
    return 1000 * value.count + digits


def evaluation_order(a: bool, b: bool) -> tuple[int, int, int]:
    log = local(Log)
    seen = _first(log.value, log.digits, _note(log, 1)) + _note(log, 2) * max(_note(log, 3), _note(log, 4))
    log.rows[_note(log, 1)] = _note(log, 2)
    log.rows[_note(log, 1)] += _note(log, 3)
    if (a and _note(log, 5) > 0) or (b and _note(log, 6) > 0):
        seen += log.value.count
    seen += _note(log, 1) < _note(log, 2 * a) < _note(log, 3)
    seen += int((log.value.place + Vec3(_note(log, 7), _note(log, 8), 0.0)).y)
    log.digits += _note(log, 9)
    return seen, log.digits, log.rows[1]


def lists(count: int) -> tuple[int, int, bytes]:
    log, total = local(LongLog), 0
    log.other = log
    log.entries.append(count % 5000)
    for entry in log.entries:  # it sees the rows that are added on the way
        total += entry
        if entry > 0:
            log.entries.append(entry - 1)
    log.entries.truncate(min(len(log.entries), 3))
    return total, _note(log.other, 4) + log.digits, bytes(log.entries)


def named_tuples(flag: bool, count: int, place: Vec3) -> tuple[Mixed, float]:
    is_set, number, (x, y, z) = Mixed(flag, count, place)
    return Mixed(not is_set, number + is_set, Vec3(z, y, x)), Vec3(*place).x


def lazy(flag: bool, count: int, place: Vec3) -> Lazy[Mixed]:
    return Mixed(flag, count, place)


def narrow_rows(small: Table[UInt16], signed: Table[Int32], single: Table[Float32], flags: Table[bool]) -> float:
    signed[0] -= small[0] * small[0] >> 2
    single[0] = single[0] / 3
    flags[0] = small[0] - 70000 < 0
    return single[0] * single[0] + signed[0] * signed[0]


def read_row(rows: Table[float], index: int) -> float:
    return rows[index]


def read_part(rows: Table[float], start: int, count: int) -> int:
    return len(rows.part(start, count))


def hoard(count: int) -> int:
    log = local(LongLog)
    for index in range(count):
        log.entries.append(index)
    return len(log.entries)
