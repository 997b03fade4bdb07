"""Random shapes, and geometry in plain numpy to judge answers by. It reads only a shape's public attributes."""

import itertools

import numpy as np

import voxelcollide as vc

KINDS = ("AABB", "OBB", "Sphere", "Capsule", "Cylinder", "Cone", "Frustum", "Triangle", "LineSegment", "ConvexHull")
POLYHEDRA = ("AABB", "OBB", "Frustum", "Triangle", "LineSegment", "ConvexHull")
SIGNS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
EVERY_SHAPE = [
    vc.AABB((-0.5, -0.5, -0.5), (0.5, 0.5, 0.5)),
    vc.Sphere((0, 0, 0), 0.5),
    vc.Capsule((0, 0, 0), (0, 1, 0), 0.4),
    vc.Cylinder((0, 0, 0), (1, 1, 0), 0.4),
    vc.OBB.from_euler((0, 0, 0), (0.5, 0.3, 0.8), (20, 30, 40)),
    vc.Cone.from_axis_direction((0, 1, 0), (0, -1, 0), 1.5, 0.6),
    vc.Frustum.from_camera((0, 0, 0), (0, 0, 1), (0, 1, 0), 1.0, 1.5, 0.1, 1.5),
    vc.Triangle((-1, 0, 0), (1, 0, 0.3), (0, 1, 0)),
    vc.LineSegment((-1, 0, 0), (1, 0.5, 0)),
    vc.ConvexHull([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]),
]


class Custom:
    """Hides a shape behind its `support_map`, which also keeps closed forms away from it."""

    def __init__(self, shape):
        self.support_map = shape.support_map


def unit(vector):
    return np.asarray(vector, float) / np.linalg.norm(vector)


def random_rotation(rng):
    matrix, _ = np.linalg.qr(rng.normal(size=(3, 3)))
    return matrix * np.sign(np.linalg.det(matrix))


def random_shape(rng, kind, center=(0, 0, 0), scale=1.0, spread=1.0):
    center = center + rng.uniform(-spread, spread, 3) * scale
    half, points = rng.uniform(0.2, 1.2, 3) * scale, center + rng.uniform(-1.2, 1.2, (12, 3)) * scale
    axis = unit(rng.normal(size=3))
    if kind == "AABB":
        return vc.AABB(center - half, center + half)
    if kind == "OBB":
        return vc.OBB(center, half, random_rotation(rng))
    if kind == "Sphere":
        return vc.Sphere(center, half[0])
    if kind in ("Capsule", "Cylinder"):
        return getattr(vc, kind)(center - axis * half[1], center + axis * half[1], half[0])
    if kind == "Cone":
        return vc.Cone.from_axis_direction(center - axis * half[1], axis, 2 * half[1], half[0])
    if kind == "Frustum":
        camera = center - axis * scale, axis, rng.normal(size=3)
        return vc.Frustum.from_camera(*camera, rng.uniform(0.3, 1.2), 1.5, 0.1 * scale, scale + half[0])
    if kind == "ConvexHull":
        return vc.ConvexHull(points)
    return vc.Triangle(*points[:3]) if kind == "Triangle" else vc.LineSegment(*points[:2])


def lattice_shape(rng, kind):
    """A shape on small whole numbers: often flat or of no size, and touching, parallel or concentric to another."""
    points, half = rng.integers(-1, 2, (6, 3)).astype(float), rng.integers(0, 3, 3).astype(float)
    axis = np.eye(3)[rng.integers(3)] * rng.choice((-1, 1))
    center = points[0]
    if kind == "AABB":
        return vc.AABB(center - half, center + half)
    if kind == "OBB":
        return vc.OBB.from_euler(center, half, rng.choice((0, 0, 45, 90), 3))
    if kind == "Sphere":
        return vc.Sphere(center, half[0])
    if kind in ("Capsule", "Cylinder"):
        return getattr(vc, kind)(center, center + axis * half[1], half[0])
    if kind == "Cone":
        return vc.Cone.from_axis_direction(center, axis, half[1], half[0])
    if kind == "Frustum":
        return vc.Frustum.from_camera(center, axis, np.roll(axis, 1), np.pi / 2, 1, min(half[:2]), max(half[:2]))
    if kind == "ConvexHull":
        return vc.ConvexHull(points[: rng.integers(1, 7)])
    return vc.Triangle(*points[:3]) if kind == "Triangle" else vc.LineSegment(*points[:2])


def vertices(shape):
    """The corners of a polyhedron, or the core of a sphere or capsule."""
    if isinstance(shape, vc.AABB):
        return np.where(SIGNS > 0, shape.max, shape.min)
    if isinstance(shape, vc.OBB):
        return (SIGNS * shape.half_extents) @ shape.rotation.T + shape.center
    if isinstance(shape, vc.Frustum):
        return shape.corners
    if isinstance(shape, vc.ConvexHull):
        return shape.points
    return np.array([getattr(shape, name) for name in ("center", "a", "b", "c") if hasattr(shape, name)])


def reach(shape, directions):
    """The greatest projection of the shape on each unit direction."""
    directions = np.asarray(directions, float)

    def disk(center, axis, radius):
        return directions @ center + radius * np.linalg.norm(np.cross(directions, axis), axis=-1)

    if isinstance(shape, vc.Cylinder):
        axis = (0, 1, 0) if shape.a == shape.b else unit(shape.b - shape.a)
        return np.maximum(disk(shape.a, axis, shape.radius), disk(shape.b, axis, shape.radius))
    if isinstance(shape, vc.Cone):
        base = shape.apex + shape.axis_direction * shape.height
        return np.maximum(directions @ shape.apex, disk(base, shape.axis_direction, shape.base_radius))
    return (directions @ vertices(shape).T).max(axis=-1) + getattr(shape, "radius", 0.0)


def clearance(a, b, normals):
    """How far `a` lies beyond `b` along each unit normal. The signed distance is the greatest of these."""
    return -reach(a, -np.asarray(normals, float)) - reach(b, normals)


DIRECTIONS = np.random.default_rng(0).normal(size=(1500, 3))
DIRECTIONS /= np.linalg.norm(DIRECTIONS, axis=1, keepdims=True)


def best_clearance(a, b, rounds=14):
    """A lower bound on the signed distance, by a search over directions."""
    best = DIRECTIONS[clearance(a, b, DIRECTIONS).argmax()]
    for step in range(rounds):
        near = np.vstack([best, best + DIRECTIONS[step * 60 % 1400 :][:100] * 0.15 * 0.5**step])
        near /= np.linalg.norm(near, axis=1, keepdims=True)
        best = near[clearance(a, b, near).argmax()]
    return clearance(a, b, best)


def outside(shape, point):
    """How far a point is outside a shape: 0 within it."""
    point = np.asarray(point, float)
    if isinstance(shape, vc.Cylinder):
        axis = np.array((0, 1, 0)) if shape.a == shape.b else unit(shape.b - shape.a)
        return _outside_outline(point - shape.a, axis, (shape.b - shape.a).length(), shape.radius, shape.radius)
    if isinstance(shape, vc.Cone):
        return _outside_outline(point - shape.apex, shape.axis_direction, shape.height, 0.0, shape.base_radius)
    return max(_outside_hull(vertices(shape) - point) - getattr(shape, "radius", 0.0), 0.0)


def _outside_outline(point, axis, height, first_radius, last_radius):
    outline = np.array(
        [(0, -first_radius, 0), (0, first_radius, 0), (height, -last_radius, 0), (height, last_radius, 0)]
    )
    return _outside_hull(outline - (point @ axis, np.linalg.norm(np.cross(point, axis)), 0))


def _outside_hull(points):
    """The distance from the origin to a hull, by trying every corner, edge, triangle and tetrahedron."""
    best = np.linalg.norm(points, axis=1).min()
    for count in range(2, min(len(points), 4) + 1):
        groups = points[np.array(list(itertools.combinations(range(len(points)), count)))]
        edges = (groups[:, 1:] - groups[:, :1]).transpose(0, 2, 1)
        shares = (np.linalg.pinv(edges) @ -groups[:, 0, :, None])[..., 0]
        weights = np.maximum(np.column_stack([1 - shares.sum(axis=1), shares]), 0)
        weights /= weights.sum(axis=1, keepdims=True)
        best = min(best, np.linalg.norm((groups * weights[..., None]).sum(axis=1), axis=1).min())
    return best


def polyhedral_depth(a, b):
    """The penetration of two polyhedra: the least overlap on any axis across two edges of either."""
    edges = []
    for shape in (a, b):
        edges += [p - q for p, q in itertools.combinations(vertices(shape), 2)]
    edges = np.array(edges)
    first, second = np.triu_indices(len(edges), 1)
    axes = np.cross(edges[first], edges[second])
    lengths = np.linalg.norm(axes, axis=1, keepdims=True)
    usable = lengths[:, 0] > 1e-9 * lengths.max()
    axes = axes[usable] / lengths[usable]
    return -clearance(a, b, np.vstack([axes, -axes])).max()


def check_pair(a, b, scale=1.0, rounding=0.0, wrap=lambda shape: shape):
    """Prove every answer for two shapes at rest. `rounding` is the spacing of floats where they are."""
    tight, loose = 1e-9 * scale + 16 * rounding, 1e-6 * scale + 16 * rounding
    first, second = wrap(a), wrap(b)
    found, overlap = vc.closest_points(first, second), vc.penetration(first, second)
    assert vc.intersects(first, second) == (found.distance == 0) == (overlap is not None)
    # Points of the two shapes bound the distance from above, and a plane between them from below.
    assert outside(a, found.point_a) <= tight
    assert outside(b, found.point_b) <= tight
    assert abs((found.point_a - found.point_b).length() - found.distance) <= tight
    if overlap is None:
        if found.distance > 1e4 * loose:
            assert clearance(a, b, unit(found.point_a - found.point_b)) >= found.distance - 100 * loose
        return
    assert abs(overlap.normal.length() - 1) < 1e-12
    assert abs(clearance(a, b, overlap.normal) + overlap.depth) <= tight
    assert overlap.depth <= -best_clearance(a, b) + loose
    assert outside(b, overlap.point + overlap.normal * (overlap.depth / 2)) <= 1e-3 * scale
    assert outside(a, overlap.point - overlap.normal * (overlap.depth / 2)) <= 1e-3 * scale


def check_cast(a, motion, b, scale=1.0, rounding=0.0, wrap=lambda shape: shape):
    """Prove a hit by the point and the plane that the shapes share, and a miss by their distance on the way."""
    tight, motion = 1e-7 * scale + 32 * rounding, np.asarray(motion, float)
    hit = vc.shape_cast(wrap(a), motion, wrap(b))
    assert (hit is not None and hit.fraction == 0) == vc.intersects(a, b)
    if hit is None:
        low, high = 0.0, 1.0  # the distance is convex in time, so this search finds its least value
        for _ in range(25):
            early, late = low + 0.49 * (high - low), low + 0.51 * (high - low)
            gaps = [vc.distance(a.translated(motion * time), b) for time in (early, late)]
            assert min(gaps) > 0
            low, high = (low, late) if gaps[0] < gaps[1] else (early, high)
    elif hit.fraction > 0:
        moved = a.translated(motion * hit.fraction)
        assert hit.fraction <= 1
        assert outside(moved, hit.point) <= tight
        assert outside(b, hit.point) <= tight
        assert hit.normal.dot(motion) <= 0
        assert abs(clearance(moved, b, hit.normal)) <= tight
    return hit
