"""The wide BVH of a mesh, against its binary tree and against brute force."""

import math

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.kernel_mode import INTERPRETED
from tests.support.scenes import height_field
from voxelcollide._shapes.mesh import tree_of
from voxelcollide.kernels.core.vector import Vec3, triangle_shifted
from voxelcollide.kernels.geometry.mesh_rays import nearest_in_binary_tree, nearest_triangle
from voxelcollide.kernels.geometry.rays import hit_triangle, ray_of

QUERIES = 10 if INTERPRETED else 60
PLACES = [(0, 0, 0), (29_000_000, 1000, -7_000_001)]


def terraces(rng):
    """Whole numbers, so that rays meet edges and vertices and hits are tied."""
    return height_field(rng.integers(0, 3, (9, 9))) - (4, 1, 4)


def fine_beside_huge(rng):
    return np.concatenate([terraces(rng) * 0.01, [[(-2e6, -1, -2e6), (2e6, -1, -2e6), (0, -1, 2e6)]]])


def tangle(rng):
    return rng.uniform(-4, 4, (150, 3, 3))


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("make", [terraces, fine_beside_huge, tangle])
def test_a_ray_finds_what_the_binary_tree_and_brute_force_find(make, place):
    rng = np.random.default_rng(0)
    triangles = make(rng) + place
    mesh = vc.TriangleMesh(triangles)
    tree, hits = tree_of(mesh), 0
    for number in range(QUERIES):
        offset = rng.integers(-3, 4, 3) + (0, 2, 0) if number % 2 else rng.normal(size=3) * 3
        origin = triangles[rng.integers(len(triangles) - 1), 0] + offset
        ray = ray_of(Vec3(*origin.tolist()), Vec3(*(-1.0 * offset + (0, 1e-30, 0)).tolist()).normalized())
        expected = nearest_in_binary_tree(ray, tree, 20.0)
        assert nearest_triangle(ray, tree, 20.0) == expected  # as plain Python
        hit = vc.raycast(origin, -1.0 * offset + (0, 1e-30, 0), mesh, 20)
        assert (hit and (hit.distance, hit.normal)) == (expected if expected.distance < math.inf else None)
        if number % 10 == 0:
            each = (hit_triangle(ray, triangle_shifted(triangle, -ray.origin), 20.0) for triangle in tree.triangles)
            assert expected.distance == min(hit.distance for hit in each)
        hits += hit is not None
    assert hits > QUERIES / 3


@pytest.mark.slow
def test_a_ray_among_more_boxes_than_it_can_keep_pending():
    """Every box of the tree holds the ray, and only the last triangle is on it."""
    rng = np.random.default_rng(0)
    slivers = np.array([(-9, -9, 0), (9, 9, 0), (9, 8.9, 0)]) + rng.uniform(-1, 1, (400_000, 1, 3)) * (0.1, 0.1, 50)
    mesh = vc.TriangleMesh(np.concatenate([slivers, [[(4, -6, 49), (6, -6, 49), (5, -4, 49)]]]))
    assert vc.raycast((5, -5, -60), (0, 0, 1), mesh).distance == 109


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("make", [terraces, fine_beside_huge])
def test_a_box_that_only_touches_a_vertex_is_found(make, place):
    rng = np.random.default_rng(0)
    triangles = make(rng) + rng.uniform(0, 1, 3) + place
    vertices = triangles.reshape(-1, 3)[:: 40 if INTERPRETED else 1]
    mesh = vc.TriangleMesh(triangles)
    for lows, highs in (vertices, vertices + 2**-10), (vertices - 2**-10, vertices):
        found = vc.intersects_aabb_triangle_many(lows, highs, mesh)
        assert (found == vc.intersects_aabb_triangle_many(lows, highs, triangles)).all()
        assert found.mean() > 0.9
