"""A first-person window onto a world. It needs the extra `viewer`, but imports pyglet only when `run` is called."""

from voxelcollide.viewer._game import Game
from voxelcollide.viewer._gl.display import DisplayError
from voxelcollide.viewer._run import run

__all__ = ["DisplayError", "Game", "run"]
