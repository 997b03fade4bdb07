"""How a block moves a body belongs to its definition, never to its name."""

import math

import pytest

from tests.support.scenes import floor_world
from voxelcollide.kernels.scene.blocks import BlockKind
from voxelcollide.world import MINECRAFT, BlockType, Character, Input, Navigator, World
from voxelcollide.world._blocks.minecraft import _table
from voxelcollide.world._navigation.costs import Costs
from voxelcollide.world._storage.palette import kind_of

STATES = ["ladder[facing=east]", "iron_trapdoor[facing=west,open=true]", "campfire[lit=false]", "lava[level=9]"]


def copy(world, name):
    return world.define_block(world.block_type(name).replace(name=f"copy of {name.replace('[', ' ')}"))


def all_that_kernels_know(block):
    kind = kind_of(block)
    values = [getattr(kind, name) for name in BlockKind.__annotations__ if name not in ("boxes", "triangles")]
    return values, list(kind.boxes), list(kind.triangles), Costs(World(), {}).cost_of(block)


@pytest.mark.slow
def test_no_name_tells_the_kernels_or_a_navigator_anything():
    world, plain = World(), all_that_kernels_know(BlockType("plain"))
    for name in [*_table()["blocks"], *STATES]:
        block = world.block_type(name)
        assert all_that_kernels_know(block.replace(name="copy")) == all_that_kernels_know(block), name
        assert all_that_kernels_know(BlockType(name)) == plain, name


@pytest.mark.parametrize(("facing", "climbs_out"), [("west", True), ("east", False)])
def test_a_copy_of_a_trapdoor_continues_a_copy_of_a_ladder(facing, climbs_out):
    world = floor_world()
    world.fill((1, 0, 0), (1, 3, 0), "stone")
    world.fill((0, 0, 0), (0, 1, 0), copy(world, "ladder[facing=west]"))
    world.set_block((0, 2, 0), copy(world, f"oak_trapdoor[facing={facing},open=true]"))
    player, highest = Character(world, (0.5, 0, 0.5)), 0
    for _ in range(60):
        player.tick(Input(jump=True))
        highest = max(highest, player.position.y)
    assert (highest > 3) == climbs_out


@pytest.mark.parametrize(("wall", "pull"), [("ice", 0), ("packed_ice", -0.014)])
def test_a_waterfall_beside_a_copy_of_ice(wall, pull):
    world = World()
    world.fill((0, -3, 0), (0, 5, 0), "water[level=8]")
    world.fill((1, -3, 0), (1, 5, 0), copy(world, wall))
    player = Character(world, (0.5, 0, 0.5), profile=MINECRAFT.replace(gravity=0))
    player.tick()
    assert player.position.y == pytest.approx(pull)


@pytest.mark.parametrize("name", ["magma_block", "lava", "fire", "campfire"])
def test_a_navigator_keeps_off_a_copy_of_a_block_that_hurts(name):
    def crosses(block, **options):
        world = floor_world(reach=3)
        y = -1 if block.is_full_cube else 0
        world.fill((0, y, -3), (0, y, 3), world.define_block(block))
        return Navigator(world, **options).find_path((-2.5, 0, 0.5), (2.5, 0, 0.5)) is not None

    block = World().block_type(name).replace(name="danger")
    assert not crosses(block)
    assert crosses(block, costs={"danger": 5})
    assert crosses(block.replace(hurts=False))
    assert not crosses(block.replace(hurts=False), costs={"danger": math.inf})
