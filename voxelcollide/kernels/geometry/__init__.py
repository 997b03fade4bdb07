"""Geometry without a world: trees of boxes, rays, triangles and convex shapes."""
