"""Playing the viewer, with and without its window."""
