"""`fill` joins fences, panes and walls, as the game's command does."""

import numpy as np
import pytest

from tests.support.references.joined_blocks import blocks_of, joined_at_once
from tests.support.scenes import floor_world
from voxelcollide.world import MINECRAFT, Character, Input, World, load, place_block
from voxelcollide.world._world import storage_of

WITH_ARMS = ["oak_fence", "nether_brick_fence", "glass_pane", "iron_bars", "cobblestone_wall"]


@pytest.mark.parametrize("block", WITH_ARMS)
def test_a_pen_holds_a_player(block):
    """No two of its sides share a cell, so each corner depends on a fill joining what is beside it."""
    world = floor_world()
    for start, end in ((-3, -3), (2, -3)), ((3, -3), (3, 2)), ((3, 3), (-2, 3)), ((-3, 3), (-3, -2)):
        world.fill((start[0], 0, start[1]), (end[0], 1, end[1]), block)
    for yaw in range(0, 360, 15):
        player = Character(world, (1, 0, 1), profile=MINECRAFT.replace(width=0.2))
        for _ in range(30):
            player.tick(Input(forward=1, yaw=yaw, sprint=True))
        assert max(abs(player.position.x - 0.5), abs(player.position.z - 0.5)) < 3


@pytest.mark.parametrize("seed", range(12))
def test_any_fills_end_as_the_legacy_reader_would_join_them(seed):
    """That reader joins a whole array at once. The array lies across the corner of eight chunks."""
    rng, size, world = np.random.default_rng(seed), 8, World()
    names = ["air", "stone", "oak_fence_gate", "oak_leaves", *WITH_ARMS]
    ids = np.zeros((size,) * 3, np.uint16)
    for number in [1, *rng.integers(4, size=6), *rng.integers(4, len(names), size=6)]:
        low, high = np.sort(rng.integers(size, size=(2, 3)), axis=0)
        world.fill(low - 4, high - 4, names[number])
        ids[tuple(map(slice, low, high + 1))] = number
    filled, palette = world.get_blocks((-4, -4, -4), (3, 3, 3))
    assert np.take(palette, filled).tolist() == joined_at_once(ids, names)


def test_a_row_is_what_a_player_would_build():
    filled, built = World(), World()
    for world in filled, built:
        world.set_block((3, 0, 0), "stone")
        world.set_block((1, 0, 1), "oak_stairs[facing=north]")
    filled.fill((0, 0, 0), (2, 0, 0), "oak_fence")
    for x in range(3):
        place_block(built, (x, 0, 0), "oak_fence")
    assert blocks_of(filled) == blocks_of(built)
    assert filled.get_block((1, 0, 0)) == "oak_fence[east=true,south=true,west=true]"


@pytest.mark.parametrize(
    ("name", "exact"),
    [
        ("oak_fence[north=false]", "oak_fence"),
        ("minecraft:oak_fence[NORTH=true]", "oak_fence[north=true]"),
        ("cobblestone_wall[east=tall]", "cobblestone_wall[east=tall]"),
    ],
)
def test_a_name_that_gives_an_arm_is_written_exactly(name, exact):
    world = World()
    world.set_block((-1, 0, 0), "oak_fence")
    world.fill((0, 0, 0), (2, 0, 0), name)
    assert list(blocks_of(world).values()) == ["oak_fence", exact, exact, exact]


def test_other_properties_stay_and_the_other_ways_to_write_blocks_join_nothing():
    world = World()
    world.fill((0, 0, 0), (1, 0, 0), "oak_fence[waterlogged=true]")
    world.set_block((2, 0, 0), "oak_fence")
    world.set_blocks((3, 0, 0), [[[0]], [[0]]], ["oak_fence"])
    wet = ["oak_fence[east=true,waterlogged=true]", "oak_fence[waterlogged=true,west=true]"]
    assert list(blocks_of(world).values()) == [*wet, "oak_fence", "oak_fence", "oak_fence"]


def test_a_fill_of_another_block_leaves_arms_alone_and_filling_again_changes_nothing():
    world = World()
    world.fill((0, 0, 0), (4, 0, 0), "glass_pane")
    revision = world.revision
    world.fill((0, 0, 0), (4, 0, 0), "glass_pane")
    assert world.revision == revision
    world.fill((1, 0, 0), (3, 0, 0), "air")
    world.fill((5, 0, 0), (5, 0, 0), "stone")
    assert list(blocks_of(world).values()) == ["glass_pane[east=true]", "glass_pane[west=true]", "stone"]


def test_a_recoloured_fence_and_a_fence_of_ones_own_join(tmp_path):
    world = World()
    red = world.define_block(world.block_type("oak_fence").replace(color="#ff0000")).color
    world.define_block("rope_fence", boxes=[(0.4, 0, 0.4, 0.6, 1, 0.6)])
    world.define_block("rope_fence[east=true,west=true]", boxes=[(0, 0, 0.4, 1, 1, 0.6)])
    world.fill((0, 0, 0), (2, 0, 0), "oak_fence")
    world.fill((0, 0, 2), (2, 0, 2), "rope_fence")
    world.save(tmp_path / "pen.vcw")
    for each in world, load(tmp_path / "pen.vcw"):
        assert each.get_block((1, 0, 0)) == "oak_fence[east=true,west=true]"
        assert {each.block_type(each.get_block((x, 0, 0))).color for x in range(3)} == {red}
        assert [each.get_block((x, 0, 2)) for x in range(2)] == ["rope_fence", "rope_fence[east=true,west=true]"]


@pytest.mark.slow
def test_a_long_wall_shares_the_memory_of_its_chunks():
    world = World()
    world.fill((0, 0, 0), (2**12 - 1, 63, 0), "glass_pane")
    arrays = storage_of(world).view().chunks.values()
    assert (len(arrays), len(set(map(id, arrays))) < 10) == (1024, True)
    assert world.block_counts()["glass_pane[east=true,west=true]"] == (2**12 - 2) * 64


def test_at_the_limits_of_the_world():
    world, edge = World(), 2**25
    world.fill((edge - 2, -edge, -edge), (edge - 1, -edge, -edge), "iron_bars")
    assert list(blocks_of(world).values()) == ["iron_bars[east=true]", "iron_bars[west=true]"]
