"""A first-person window onto a world, and its mesher. Only `run` needs the extra `viewer`, and imports pyglet."""

from voxelcollide.viewer._game import Game, Hud
from voxelcollide.viewer._gl.display import DisplayError
from voxelcollide.viewer._render.blocks.export import BlockMesh, mesh_chunk
from voxelcollide.viewer._run import run

__all__ = ["BlockMesh", "DisplayError", "Game", "Hud", "mesh_chunk", "run"]
