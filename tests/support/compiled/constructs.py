"""One small function for each construct of the kernels' language. The tests run each as Python and compiled."""

import math
from typing import Annotated, NamedTuple

from voxelcollide.kernels.core.vector import UP, Vec3
from voxelcollide.kernels.runtime import Float32, Int32, List, Record, Table, UInt16, float32, helper, local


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
    return math.sqrt(a), float32(math.sin(min(a, 7.0)) - math.cos(min(a, 7.0)))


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


class View(NamedTuple):
    tag: int
    rows: Table[int]


class Pair(Record):
    first: int
    second: Vec3


class Pairs(Record):
    pairs: List[Pair]
    numbers: List[int]
    small: List[UInt16]
    view: View


@helper
def _grow_numbers(store: Pairs, count: int) -> int:
    for index in range(count):
        store.numbers.append(index)
    return count


@helper
def _grow_pairs(store: Pairs, count: int) -> int:
    for index in range(count):
        store.pairs.grow().first = index
    return count


def targets_after_growth(a: int, b: bool) -> tuple[int, int, int, int]:
    """Each call moves the list that is being assigned to, or read."""
    store, count = local(Pairs), 40 + a % 7 + b
    numbers = store.numbers
    numbers.append(1)
    numbers[0] += _grow_numbers(store, count)
    numbers[1] = _grow_numbers(store, 2 * count)
    numbers[_grow_numbers(store, 4 * count)] -= numbers[0] + _grow_numbers(store, 8 * count)
    numbers.append(_grow_numbers(store, 16 * count))
    _grow_pairs(store, 1)
    store.pairs[0].first = _grow_pairs(store, count)
    return numbers[0] * numbers[1], numbers[4 * count], numbers[len(numbers) - 1], store.pairs[0].first


def loop_targets(a: int, b: bool) -> tuple[int, int]:
    """An item is read before its target is evaluated."""
    log, last = local(LongLog), 0
    log.entries.append(a + b)
    for log.rows[_clear(log.entries)] in log.entries:  # noqa: B020
        last += 1
    return log.rows[0], last


@helper
def _clear(entries: List[int]) -> int:
    entries[0] = 0
    return 0


def shared_rows(a: int, b: bool) -> tuple[int, int, int]:
    """A part shares its list's rows, and `grow` uses the row that was dropped."""
    store = local(Pairs)
    _grow_numbers(store, 3)
    part = store.numbers.part(1, 2).part(1, 1)
    part[0] = a
    store.numbers[2] += b
    dropped = store.pairs.grow()
    dropped.first = 1
    store.pairs.truncate(0)
    store.pairs.grow().first = 2
    return part[0], store.numbers[2], dropped.first


def set_on_every_path(a: int, flag: bool) -> int:
    if flag:
        b = 1
    elif a > 0:
        return 0
    else:
        b = 2
    while True:
        b += 1
        if b < 4:
            continue
        c = b
        break
    return c


# Mistakes, which `flag` turns on. The checked build must raise at the line that is marked.


def row_written_after_growth(flag: bool) -> int:
    store = local(Pairs)
    row = store.pairs.grow()
    _grow_pairs(store, flag)
    row.first = 9  # ReferenceError
    return store.pairs[0].first


def row_read_after_growth(flag: bool) -> int:
    store = local(Pairs)
    _grow_pairs(store, 40)
    row = store.pairs[39]
    _grow_pairs(store, 100 * flag)
    return row.first  # ReferenceError


def owner_moved_by_the_operand(flag: bool) -> int:
    store = local(Pairs)
    _grow_pairs(store, 1)
    store.pairs[0].first += 1 + _grow_pairs(store, flag)  # ReferenceError
    return store.pairs[0].first


def part_read_after_growth(flag: bool) -> int:
    store = local(Pairs)
    _grow_numbers(store, 2)
    part = store.numbers.part(0, 2)
    _grow_numbers(store, flag)
    return part[1]  # ReferenceError


def dropped_row(flag: bool) -> int:
    store = local(Pairs)
    _grow_pairs(store, 2)
    row = store.pairs[1]
    store.pairs.truncate(2 - flag)
    return row.first  # ReferenceError


def unset_field(flag: bool) -> float:
    store = local(Pairs)
    store.pairs.grow().second = UP
    store.pairs.truncate(1 - flag)
    store.pairs.grow().first = 1
    return store.pairs[0].second.y  # UnboundLocalError


def unset_row_in_place(flag: bool) -> int:
    rows = local(Log).rows
    rows[0] = 5
    return rows[flag]  # UnboundLocalError


def unset_reference(flag: bool) -> int:
    log = local(LongLog)
    if not flag:
        log.other = log
    return log.other.digits  # AttributeError


@helper
def _lend(log: LongLog, store: Pairs, keeps: bool) -> None:
    own, before = local(Log), log.other
    own.rows[0] = 7
    log.other, store.view = own, View(1, own.rows)
    if not keeps:
        log.other, store.view = before, View(1, log.rows)


def record_that_has_ended(flag: bool) -> int:
    log = local(LongLog)
    log.other = log
    _lend(log, local(Pairs), flag)
    return log.other.digits  # UnboundLocalError


def rows_that_have_ended(flag: bool) -> int:
    log, store = local(LongLog), local(Pairs)
    log.other, log.rows[0] = log, 7
    _lend(log, store, flag)
    return store.view.rows[0]  # UnboundLocalError


def narrow_row_overflows(flag: bool) -> int:
    store = local(Pairs)
    store.small.append(65535 + flag)  # OverflowError
    return store.small[0]


def range_without_a_step(flag: bool) -> int:
    total = 0
    for index in range(0, 3, 1 - flag):  # ValueError
        total += index
    return total


def wide(operation: int, a: int, b: int) -> int:
    if operation < 4:
        return a + b if operation == 0 else a - b if operation == 1 else a * b if operation == 2 else -a
    return abs(a) if operation == 4 else a // (b | 1) if operation == 5 else a << (b & 127)


def mixed(a: int, x: float) -> tuple[bool, bool, float]:
    return a == x, a > x, a / 3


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


def named(flag: bool, count: int, place: Vec3) -> Mixed:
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
