"""The wide BVH of a mesh, against its binary tree and against brute force."""

import math

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.compiled.kernel_mode import INTERPRETED
from tests.support.scenes import height_field
from voxelcollide._shapes.mesh import tree_of
from voxelcollide.kernels.core.vector import Triangle3, Vec3, normalized, triangle_shifted
from voxelcollide.kernels.geometry import mesh_rays
from voxelcollide.kernels.geometry.mesh_rays import nearest_in_binary_tree, nearest_triangle
from voxelcollide.kernels.geometry.rays import hit_triangle, is_in_line, normalize_all, ray_of, those_in_line
from voxelcollide.kernels.runtime import Table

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


def test_a_search_with_too_many_forks_falls_back_on_the_binary_tree(monkeypatch):
    monkeypatch.setattr(mesh_rays, "MAX_FORKS", 1)  # for plain Python: a real tree so deep is hard to make
    rng = np.random.default_rng(0)
    tree = tree_of(vc.TriangleMesh(tangle(rng)))
    for direction in rng.normal(size=(10, 3)).tolist():
        ray = ray_of(Vec3(0.0, 0.0, 0.0), normalized(Vec3(*direction)))
        assert nearest_triangle(ray, tree, 20.0) == nearest_in_binary_tree(ray, tree, 20.0)


def test_four_triangles_at_once_are_tested_as_each_is_alone():
    rng, found = np.random.default_rng(0), 0
    for count in [1, 2, 3, 4] * 50:
        triangles = Table(Triangle3, rng.integers(-2, 3, (count, 3, 3)) * 0.1)
        ray = ray_of(Vec3(0.1, 0.0, 0.0), normalized(Vec3(*rng.integers(1, 3, 3).astype(float).tolist())))
        each = [is_in_line(ray, triangle_shifted(triangle, -ray.origin)) for triangle in triangles]
        assert those_in_line(ray, triangles) == sum(is_in << index for index, is_in in enumerate(each))
        found += sum(each)
    assert 50 < found < 450


def test_vectors_are_normalized_together_as_each_is_alone():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(103, 3)) * rng.choice([0, 1e-320, 1e-200, 1, 1, 1e200], (103, 1))
    expected = np.array([normalized(Vec3(*vector)) for vector in vectors.tolist()])
    normalize_all(Table(Vec3, vectors))
    assert vectors.tobytes() == expected.tobytes()


@pytest.mark.slow
def test_a_ray_in_every_box_of_a_large_tree():
    """Only the last triangle is on the ray."""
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
