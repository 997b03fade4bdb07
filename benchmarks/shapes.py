"""Convex shapes against python-fcl: the time of one call from Python, and agreement on random pairs."""

import collections
import itertools

import fcl
import numpy as np

import voxelcollide as vc
from benchmarks.measure import Row, best_times
from tests import shape_oracle as oracle

PEER = "python-fcl"
AGREEMENT = 1e-3
PROOF = 1e-6  # how exactly geometry must bear our answer out before a difference is laid to the peer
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
            vc.penetration(a, b)

    def their_depths():
        for a, b in their_deep:
            fcl.collide(a, b, with_contact, fcl.CollisionResult())

    times = best_times(our_tests, their_tests, our_depths, their_depths, calls=3, rounds=15)
    note = f"{len(pairs)} random pairs, {len(deep)} of them overlapping"
    return [
        Row(f"intersects, {name}", times[0] / len(pairs), times[1] / len(pairs), PEER, target=1, note=note),
        Row(f"penetration, {name}", times[2] / len(deep), times[3] / len(deep), PEER, target=1),
    ]


def their_signed_distance(a, b):
    result = fcl.CollisionResult()
    if fcl.collide(a, b, fcl.CollisionRequest(num_max_contacts=8, enable_contact=True), result):
        return -max(contact.penetration_depth for contact in result.contacts)
    return fcl.distance(a, b, fcl.DistanceRequest(), fcl.DistanceResult())


def our_signed_distance(a, b):
    overlap = vc.penetration(a, b)
    return vc.distance(a, b) if overlap is None else -overlap.depth


def proves_peer_wrong(a, b, ours, theirs):
    """Whether plain geometry, which shares no code with the kernels, confirms our answer over theirs."""
    if ours > 0:
        # Two points of the shapes this far apart, and an empty slab as thick: the distance is exactly ours.
        on_a, on_b = vc.closest_points(a, b)
        errors = oracle.outside(a, on_a), oracle.outside(b, on_b), (on_a - on_b).length() - ours
        return max(*errors, ours - oracle.clearance(a, b, oracle.unit(on_a - on_b))) < PROOF
    # A way out as short as ours exists, so a deeper answer is wrong. Against a shallower one, search for a shorter way.
    separates = abs(oracle.clearance(a, b, vc.penetration(a, b).normal) - ours) < PROOF
    return separates and (theirs < ours or oracle.best_clearance(a, b) < ours + PROOF)


def agreement_row():
    """Raises if an answer differs from FCL's by more than AGREEMENT, unless FCL's is shown to be the wrong one."""
    rng = np.random.default_rng(1)
    kinds = list(itertools.combinations_with_replacement(KINDS, 2)) * PAIRS_OF_EACH
    pairs = [[oracle.random_shape(rng, kind, spread=1.2) for kind in pair] for pair in kinds]
    their_pairs = [[in_fcl(shape) for shape in pair] for pair in pairs]
    counts = collections.Counter()
    for (a, b), their_pair in zip(pairs, their_pairs, strict=True):
        ours, theirs = our_signed_distance(a, b), their_signed_distance(*their_pair)
        agree = abs(ours - theirs) <= AGREEMENT
        if not agree and not proves_peer_wrong(a, b, ours, theirs):
            raise AssertionError(f"the signed distance of {a} and {b} is {ours}, but {PEER} says {theirs}")
        counts["distances" if ours > 0 else "depths", agree] += 1
        counts["too deep"] += not agree and theirs < ours <= 0
    note = "; ".join(
        f"{counts[what, True]:,} of {counts[what, True] + counts[what, False]:,} {what} agree to {AGREEMENT}"
        for what in ("distances", "depths")
    )
    note += f"; geometry confirms ours in the rest ({counts['too deep']:,} times by a way out shorter than FCL's)"
    times = best_times(
        lambda: [our_signed_distance(*pair) for pair in pairs],
        lambda: [their_signed_distance(*pair) for pair in their_pairs],
        rounds=3,
    )
    return Row("distance or depth, random pairs", times[0] / len(pairs), times[1] / len(pairs), PEER, note=note)


def rows() -> list[Row]:
    return [row for name, kinds in TIMED.items() for row in speed_rows(name, kinds)] + [agreement_row()]
