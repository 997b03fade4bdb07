"""Finding a place for a body to start."""

from voxelcollide.world._spawn.search import find_spawn

__all__ = ["find_spawn"]
