"""Finding the way through a world, and following it."""
