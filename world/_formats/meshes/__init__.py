"""Files of triangles."""
