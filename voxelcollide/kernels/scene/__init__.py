"""A world's memory, and what one body or ray meets in it."""
