"""Convex shapes, known by their support points: how far apart two are, how deep they overlap, and when they meet."""
