"""AnvilLib's own table as budgets, and the same queries on a mesh against Rapier.

A box from 0 to 2 moves by (0.5, 0.3, 0.2) among triangles about 3 wide, centred in [-10, 12]³. It meets none, so that
no query can stop early. AnvilLib's published times come from another machine, so those budgets depend on this one.
"""

from functools import partial

import numpy as np
import rapier3d

import voxelcollide as vc
from benchmarks import rapier
from benchmarks.measure import Budget, Row, median_times

LOW, HIGH, MOTION = (0.0, 0.0, 0.0), (2.0, 2.0, 2.0), (0.5, 0.3, 0.2)
SIZES = 1, 10, 100, 1000, 10_000
PUBLISHED = {1000: (12.3e-6, 260e-6, 67e-6), 10_000: (161e-6, 2170e-6, 841e-6)}
NAMES, TARGETS = ("overlap", "per axis", "true swept"), (2.5, 25, 12)


def scattered(count):
    rng = np.random.default_rng(0)
    triangles = rng.uniform(-10, 12, (2 * count, 1, 3)) + rng.uniform(-1.5, 1.5, (2 * count, 3, 3))
    return np.array(
        [t for t in triangles if [query() for query in queries(t[None])] == [False, MOTION, MOTION]][:count]
    )


def queries(triangles):
    return [
        partial(vc.intersects_aabb_triangle, LOW, HIGH, triangles),
        partial(vc.per_axis_collision_aabb_triangle, LOW, HIGH, MOTION, triangles),
        partial(vc.swept_collision_aabb_triangle, LOW, HIGH, MOTION, triangles),
    ]


def rows():
    triangles, found = scattered(10_000), []
    # These budgets have no peer that a busy second would slow alike, so all sizes take turns for several seconds.
    every = median_times(*(query for count in SIZES for query in queries(triangles[:count])), calls=100, rounds=300)
    for count, times in zip(SIZES, np.reshape(every, (len(SIZES), len(NAMES))).tolist(), strict=True):
        if count in PUBLISHED:
            figures = zip(NAMES, times, PUBLISHED[count], TARGETS, strict=True)
            found += [Budget(f"{n}, array of {count:,}", t, p, "AnvilLib, published", 1 / g) for n, t, p, g in figures]
        else:
            others = ", ".join(f"{name} {time * 1e6:.1f} µs" for name, time in zip(NAMES[1:], times[1:], strict=True))
            found.append(Budget(f"overlap, array of {count:,}", times[0], note=others))
    (overlap, _, sweep), (pipeline, _keep) = (
        queries(vc.TriangleMesh(triangles)),
        rapier.queries_of(rapier.mesh_collider(triangles)),
    )
    pose, box = rapier3d.Isometry3.from_translation(1, 1, 1), rapier3d.SharedShape.cuboid(1, 1, 1)
    their_overlap = partial(pipeline.intersect_shape, pose, box, lambda _: False)
    their_sweep = partial(pipeline.cast_shape, pose, rapier3d.Vec3(*MOTION), box, rapier3d.ShapeCastOptions(1.0))
    times = median_times(overlap, their_overlap, sweep, their_sweep, calls=1000, rounds=15)
    return [
        *found,
        Row("overlap, TriangleMesh of 10,000", *times[:2], rapier.NAME, 3),
        Row("true swept, TriangleMesh of 10,000", *times[2:], rapier.NAME, 6),
    ]
