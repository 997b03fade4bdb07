"""Random damage to bytes and to trees of values, and the memory that reading a bad file takes."""

import copy
import tracemalloc

ODD_JSON = [0, -1, 1, 2**40, 10**400, 0.5, 1e308, float("nan"), True, None, "", "\x1b", [], [1], [[1]], {}, {"x": 1}]


def damaged(data, chance):
    out = bytearray(data)
    places = [at for at in range(len(out)) if any(out[max(at - 3, 0) : at + 4])]  # padding is dull
    for _ in range(chance.choice([1, 1, 2, 4])):
        at = chance.choice(places)
        new = chance.choice([chance.randbytes(1), b"\0", b"\xff", b"\x7f\xff\xff\xff", b"\x80", b"9", b"-", b"\n"])
        out[at : at + chance.choice([len(new)] * 6 + [0, 5, len(out)])] = new
    return bytes(out)


def with_odd_value(tree, values, chance):
    """A copy in which one value is missing or replaced."""
    tree, slots = copy.deepcopy(tree), []
    pending = [tree]
    while pending:
        node = pending.pop()
        keys = list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else []
        slots += [(node, key) for key in keys]
        pending += [node[key] for key in keys]
    node, key = chance.choice(slots)
    node[key] = chance.choice(values)
    if chance.random() < 0.15:
        del node[key]
    return tree


def peak_memory(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
