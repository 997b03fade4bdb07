"""Questions about shapes and triangles that need no world."""
