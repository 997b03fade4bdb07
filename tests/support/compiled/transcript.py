"""The results of many shape queries as text, to compare between processes."""

import itertools

import numpy as np

import voxelcollide as vc
from tests.support.references.shape_oracle import KINDS, random_shape


def transcript():
    rng = np.random.default_rng(8)
    lines = []
    for first, second in itertools.combinations_with_replacement(KINDS, 2):
        a, b, motion = random_shape(rng, first), random_shape(rng, second), rng.normal(size=3) * 4
        lines.append((vc.closest_points(a, b), vc.penetration(a, b), vc.shape_cast(a.translated(-motion), motion, b)))
        boxes = [random_shape(rng, "OBB") for _ in range(3)]
        lines.append(
            (vc.slide_sphere(-motion, 0.5, motion, boxes), vc.resolve_sphere((0, 0, 0), 0.5, boxes, method="planar"))
        )
    return "\n".join(map(repr, lines))
