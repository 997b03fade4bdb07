"""Convex shapes against python-fcl: the time of one call from Python, and agreement on random pairs."""

import itertools

import fcl
import numpy as np

import voxelcollide as vc
from benchmarks.measure import Row, median_times
from tests.support.references import shape_oracle as oracle

PEER = "python-fcl"
AGREEMENT = 1e-3
KINDS = ("OBB", "Sphere", "Capsule", "Cylinder", "Cone", "ConvexHull")
PAIRS_OF_EACH = 150
TIMED = {"box-sphere": ("OBB", "Sphere"), "box-cone": ("OBB", "Cone"), "capsule-box": ("Capsule", "OBB")}


def in_fcl(shape):
    """The same shape for FCL, whose round shapes are centered on their Z axis."""
    if isinstance(shape, vc.OBB):
        geometry, rotation, center = fcl.Box(*shape.half_extents * 2), shape.rotation, shape.center
    elif isinstance(shape, vc.Sphere):
        geometry, rotation, center = fcl.Sphere(shape.radius), np.eye(3), shape.center
    elif isinstance(shape, vc.ConvexHull):
        corners, indices = np.unique(shape.to_triangles().reshape(-1, 3), axis=0, return_inverse=True)
        faces = np.insert(indices.reshape(-1, 3), 0, 3, axis=1)
        geometry, rotation, center = fcl.Convex(corners, len(faces), faces.ravel()), np.eye(3), (0, 0, 0)
    else:
        cone = isinstance(shape, vc.Cone)
        low, high, radius = (
            (shape.base_center, shape.apex, shape.base_radius) if cone else (shape.a, shape.b, shape.radius)
        )
        z = oracle.unit(high - low)
        x = oracle.unit(np.cross(z, np.eye(3)[np.abs(z).argmin()]))
        geometry = getattr(fcl, type(shape).__name__)(radius, (high - low).length())
        rotation, center = np.column_stack([x, np.cross(z, x), z]), (low + high) / 2
    return fcl.CollisionObject(geometry, fcl.Transform(rotation, np.array(center, float)))


def speed_rows(name, kinds):
    """Both sides get their shapes, and FCL its requests, ready made. Penetration is timed on overlapping pairs only."""
    rng = np.random.default_rng(0)
    pairs = [[oracle.random_shape(rng, kind) for kind in kinds] for _ in range(200)]
    deep = [pair for pair in pairs if vc.intersects(*pair)]
    their_pairs, their_deep = ([[in_fcl(shape) for shape in pair] for pair in group] for group in (pairs, deep))
    yes_or_no, with_contact = fcl.CollisionRequest(), fcl.CollisionRequest(enable_contact=True)

    def our_tests():
        for a, b in pairs:
            vc.intersects(a, b)

    def their_tests():
        for a, b in their_pairs:
            fcl.collide(a, b, yes_or_no, fcl.CollisionResult())

    def our_depths():
        for a, b in deep:
            overlap = vc.penetration(a, b)
            overlap.depth, overlap.normal  # noqa: B018

    def their_depths():
        for a, b in their_deep:
            result = fcl.CollisionResult()
            if fcl.collide(a, b, with_contact, result):
                result.contacts[0].penetration_depth, result.contacts[0].normal

    tests = [time / len(pairs) for time in median_times(our_tests, their_tests, calls=3, rounds=15)]
    depths = [time / len(deep) for time in median_times(our_depths, their_depths, calls=3, rounds=15)]
    mix = f"{len(pairs)} random pairs, {len(deep)} of them overlapping"
    return [
        Row(f"intersects, {name}", *tests, PEER, target=1, note=mix),
        Row(f"penetration, {name}", *depths, PEER, target=1, note="against FCL's contact, its quickest depth"),
    ]


def their_signed_distance(a, b):
    """FCL's contacts are quicker, but for most kinds of shape their depth is some way out and not the shortest."""
    result = fcl.DistanceResult()
    fcl.distance(a, b, fcl.DistanceRequest(enable_signed_distance=True), result)
    return result.min_distance


def our_signed_distance(a, b):
    overlap = vc.penetration(a, b)
    return vc.distance(a, b) if overlap is None else -overlap.depth


def is_proven(a, b, distance):
    """Whether plain numpy confirms a distance: two points of the shapes that far apart, and an empty slab as thick."""
    if not distance > 0:
        return False
    on_a, on_b = vc.closest_points(a, b)
    slab = oracle.clearance(a, b, oracle.unit(on_a - on_b))
    return (
        max(oracle.outside(a, on_a), oracle.outside(b, on_b), (on_a - on_b).length() - distance, distance - slab) < 1e-7
    )


def agreement_row():
    """Raises if a depth or a distance differs from FCL's by more than AGREEMENT, unless the distance is proven ours."""
    rng = np.random.default_rng(1)
    kinds = list(itertools.combinations_with_replacement(KINDS, 2)) * PAIRS_OF_EACH
    pairs = [[oracle.random_shape(rng, kind, spread=1.2) for kind in pair] for pair in kinds]
    their_pairs = [[in_fcl(shape) for shape in pair] for pair in pairs]

    def our_answers():
        return np.array([our_signed_distance(*pair) for pair in pairs])

    def their_answers():
        return np.array([their_signed_distance(*pair) for pair in their_pairs])

    ours, theirs = our_answers(), their_answers()
    errors = np.abs(ours - theirs)
    disputed = np.flatnonzero(~(errors <= AGREEMENT))
    for index in disputed:
        if not is_proven(*pairs[index], ours[index]):
            raise AssertionError(f"{pairs[index]} are {ours[index]} apart, but {PEER} says {theirs[index]}")
    note = f"{(ours > 0).sum():,} distances and {(ours <= 0).sum():,} depths, {len(disputed)} beyond {AGREEMENT}"
    note += " (FCL proven wrong)" if len(disputed) else ""
    times = [time / len(pairs) for time in median_times(our_answers, their_answers, rounds=3)]
    return Row("signed distance, random pairs", *times, PEER, note=note)


def rows():
    return [row for name, kinds in TIMED.items() for row in speed_rows(name, kinds)] + [agreement_row()]
