"""Worlds of blocks and triangles, and the bodies, characters and entities that move through them."""

from voxelcollide.world._block_type import BlockType
from voxelcollide.world._body import Body
from voxelcollide.world._results import Contact, Hit, Hits, Move, Moves
from voxelcollide.world._solids import Solid
from voxelcollide.world._terrain import generate_terrain
from voxelcollide.world._world import World

__all__ = ["BlockType", "Body", "Contact", "Hit", "Hits", "Move", "Moves", "Solid", "World", "generate_terrain"]
