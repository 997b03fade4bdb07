"""Worlds of blocks and triangles, and the bodies, characters and entities that move through them."""

from voxelcollide import Cell, FormatError
from voxelcollide.kernels.core.tolerances import ALL_LAYERS
from voxelcollide.world._blocks.block_type import BlockProperties, BlockType
from voxelcollide.world._building.actions import break_block, place_block, toggle_block
from voxelcollide.world._character.character import Character
from voxelcollide.world._character.effects import Effects
from voxelcollide.world._character.input import Input
from voxelcollide.world._character.looking import look_angles, look_direction
from voxelcollide.world._character.profile import MINECRAFT, TICK_SECONDS, Profile
from voxelcollide.world._character.state import CharacterState
from voxelcollide.world._entities.components import (
    CollisionEvents,
    Components,
    Entity,
    EntityContacts,
    Impact,
    WalkerStatus,
)
from voxelcollide.world._entities.entities import Entities, EntitiesState
from voxelcollide.world._entities.kinds import ENTITY_KINDS, profile_of
from voxelcollide.world._formats.games import SavedGame, load_game, save_game
from voxelcollide.world._formats.loading import file_format, load
from voxelcollide.world._formats.problems import LoadWarning, NoFloorWarning, UnknownBlockWarning
from voxelcollide.world._navigation.guides import FlowField, Path
from voxelcollide.world._navigation.navigator import Navigator
from voxelcollide.world._queries.body import Body
from voxelcollide.world._queries.results import Contact, Hit, Hits, Move, Moves
from voxelcollide.world._spawn import find_spawn
from voxelcollide.world._storage.snapshots import WorldState
from voxelcollide.world._storage.solid import Solid
from voxelcollide.world._terrain import generate_terrain
from voxelcollide.world._world import World

__all__ = [
    "ALL_LAYERS",
    "ENTITY_KINDS",
    "MINECRAFT",
    "TICK_SECONDS",
    "BlockProperties",
    "BlockType",
    "Body",
    "Cell",
    "Character",
    "CharacterState",
    "CollisionEvents",
    "Components",
    "Contact",
    "Effects",
    "Entities",
    "EntitiesState",
    "Entity",
    "EntityContacts",
    "FlowField",
    "FormatError",
    "Hit",
    "Hits",
    "Impact",
    "Input",
    "LoadWarning",
    "Move",
    "Moves",
    "Navigator",
    "NoFloorWarning",
    "Path",
    "Profile",
    "SavedGame",
    "Solid",
    "UnknownBlockWarning",
    "WalkerStatus",
    "World",
    "WorldState",
    "break_block",
    "file_format",
    "find_spawn",
    "generate_terrain",
    "load",
    "load_game",
    "look_angles",
    "look_direction",
    "place_block",
    "profile_of",
    "save_game",
    "toggle_block",
]
