"""Geometry in exact fractions. It shares no method with the library: there is not a separating axis in it."""

from fractions import Fraction


def exact(vector):
    return [Fraction(float(value)) for value in vector]


def clipped(low, high, triangle):
    """The part of a triangle that lies in a closed box, as a list of corners; empty if there is none."""
    polygon = [exact(vertex) for vertex in triangle]
    for axis in range(3):
        for limit, side in (Fraction(low[axis]), 1), (Fraction(high[axis]), -1):
            kept = []
            for a, b in zip(polygon, polygon[1:] + polygon[:1], strict=True):
                height_a, height_b = (a[axis] - limit) * side, (b[axis] - limit) * side
                if height_a >= 0:
                    kept.append(a)
                if height_a * height_b < 0:
                    kept.append([p + (q - p) * height_a / (height_a - height_b) for p, q in zip(a, b, strict=True)])
            polygon = kept
    return polygon


def resized(low, high, margin):
    return [value - Fraction(margin) for value in exact(low)], [value + Fraction(margin) for value in exact(high)]


def first_contact(low, high, motion, triangle):
    """The least t from 0 to 1 at which the box, moved by t times the motion, touches the triangle; or None.

    The triangle's points are a + u (b - a) + v (c - a). Eliminating u and v from the inequalities leaves those on t.
    """
    (a, b, c), motion = map(exact, triangle), exact(motion)
    rows = [(-1, 0, 0, 0), (0, -1, 0, 0), (1, 1, 0, 1), (0, 0, -1, 0), (0, 0, 1, 1)]  # u, v, t <= the last
    for axis in range(3):
        terms = b[axis] - a[axis], c[axis] - a[axis], -motion[axis]
        rows += [(*terms, Fraction(high[axis]) - a[axis]), (*(-term for term in terms), a[axis] - Fraction(low[axis]))]
    for _ in "uv":
        above, below = [row for row in rows if row[0] > 0], [row for row in rows if row[0] < 0]
        sums = [[p * -q[0] + r * row[0] for p, r in zip(row[1:], q[1:], strict=True)] for row in above for q in below]
        rows = [row[1:] for row in rows if row[0] == 0] + sums
    if any(rate == 0 and bound < 0 for rate, bound in rows):
        return None
    first = max(Fraction(bound) / rate for rate, bound in rows if rate < 0)
    return first if first <= min(Fraction(bound) / rate for rate, bound in rows if rate > 0) else None


def earliest(low, high, motion, triangles):
    times = [first_contact(low, high, motion, triangle) for triangle in triangles]
    return min((time for time in times if time is not None), default=None)
