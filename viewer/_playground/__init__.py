"""The world of `voxelcollide demo`: a valley with one of everything that a body can meet."""

from voxelcollide.viewer._playground.grounds import build_world
from voxelcollide.viewer._playground.life import FACING, Playground

__all__ = ["FACING", "Playground", "build_world"]
