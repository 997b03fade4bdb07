"""A ship's own blocks: editing them, building on them, and keeping them in snapshots, copies and files."""

import copy
import itertools
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.files.game_files import GameFile
from tests.support.interrupts import fail_at
from tests.support.scenes import DATA, ITEM, floor_world
from tests.support.ships import TURNS, cluttered, deck, yaw_aboard
from voxelcollide.kernels.runtime import Table
from voxelcollide.kernels.scene.queries import overlap_all
from voxelcollide.world import (
    Character,
    Entities,
    FormatError,
    World,
    break_block,
    load,
    load_game,
    place_block,
    toggle_block,
)
from voxelcollide.world._world import storage_of

PLACE = (100.3, 20.7, -50.1)
EDITS = {
    "set_block": lambda blocks, cell, name: blocks.set_block(cell, name),
    "fill": lambda blocks, cell, name: blocks.fill(cell, cell, name),
    "set_blocks": lambda blocks, cell, name: blocks.set_blocks(cell, [[[0]]], [name]),
    "set_block_many": lambda blocks, cell, name: blocks.set_block_many([cell], 0, [name]),
}


def block_at(world, ship, cell):
    """As the world's queries find it."""
    center = ship.to_world(np.add(cell, 0.5))
    hit = world.sweep(vc.AABB(center - (0.1,) * 3, center + (0.1,) * 3), (0, 0, 0))
    return hit.block if hit else "air"


def contents(world):
    return [
        (ship.id, ship.position, ship.rotation.tolist(), ship.layer, ship.blocks.spawn, ship.blocks.block_counts())
        for ship in world.solids
        if ship.blocks
    ], world.raycast_many(np.random.default_rng(0).uniform(-5, 5, (300, 3)) + PLACE, (0.1, -1, 0), 20).block.tolist()


def fleet():
    world, blocks = floor_world(), cluttered(2)
    blocks.define_block("crystal", slipperiness=0.9)
    blocks.set_block((0, 4, 0), "crystal")
    blocks.spawn = (0.5, 5, 0.5)
    world.add_blocks(blocks, PLACE, rotation=TURNS["tilted"], layer=3)
    world.add_mesh([[(0, 0, 0), (1, 0, 0), (0, 0, 1)]])
    world.add_blocks(World())
    world.move_solid(world.add_blocks(cluttered(3), PLACE), (1, -4, 0))
    return world


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_the_ship_follows_each_edit_of_its_blocks(edit):
    world, source, rng = World(), deck(), np.random.default_rng(0)
    ship, held = world.add_blocks(source, PLACE, rotation=TURNS["yawed"]), {}
    for turn in range(150):
        cell, name = tuple((rng.integers(0, 2, 3) * (70, 1, -33)).tolist()), rng.choice(["air", "stone", "ice"])
        revision, is_new = world.revision, held.get(cell, "air") != name
        edit(ship.blocks, cell, name)
        held[cell] = name
        assert (world.revision > revision) == is_new
        if turn % 7 == 0:
            world.snapshot()
        assert {cell: block_at(world, ship, cell) for cell in held} == held
    assert source.block_counts() == {"oak_planks": 169}


def test_a_ship_has_its_own_copy():
    source, world = deck(), World()
    source.set_block((0, 0, 0), "stone")
    first, second = world.add_blocks(source), world.add_blocks(source)
    source.set_block((0, 0, 0), "dirt")
    first.blocks.set_block((0, 0, 0), "ice")
    assert [each.get_block((0, 0, 0)) for each in (source, first.blocks, second.blocks)] == ["dirt", "ice", "stone"]
    assert (first.mesh, first.box, world.add_box(ITEM).blocks) == (None, None, None)


def test_a_running_query_sees_no_later_edit():
    world = World()
    ship = world.add_blocks(deck())
    ship.blocks.set_block((0, 0, 0), "stone")
    view = storage_of(world).view()
    ship.blocks.set_block((1, 0, 0), "stone")
    ship.blocks.fill((-99, 0, -99), (99, 0, 99), "dirt")
    hits = np.zeros(1, np.int64)
    for x, expected in (0, True), (1, False):
        batch = Table(vc.Vec3, np.array([x + 0.4, 0.4, 0.4])), Table(vc.Vec3, np.array([x + 0.6, 0.6, 0.6]))
        overlap_all(view.scene, 1, Table(int), *batch, Table(bool, hits))
        assert hits[0] == expected


def test_bad_input_raises_and_changes_nothing():
    world, with_solid = World(), deck()
    with_solid.add_box(ITEM)
    ship = world.add_blocks(deck(), (33e6, 0, 0))
    before = world.revision, ship.blocks.revision
    for error, message, call in [
        (TypeError, "blocks must be .*World", lambda: world.add_blocks(np.ones((2, 2, 2)))),
        (ValueError, "blocks has solids", lambda: world.add_blocks(with_solid)),
        (ValueError, "position", lambda: world.add_blocks(deck(), (2**25, 0, 0))),
        (ValueError, "rotation", lambda: world.add_blocks(deck(), rotation=np.ones((3, 3)))),
        (ValueError, "a ship holds no solids", lambda: ship.blocks.add_box(ITEM)),
        (ValueError, "a ship holds no solids", lambda: ship.blocks.add_blocks(deck())),
        (ValueError, "with this block, the solid", lambda: ship.blocks.set_block((1_000_000, 0, 0), "stone")),
    ]:
        with pytest.raises(error, match=message):
            call()
        assert (world.revision, ship.blocks.revision, world.solids, ship.blocks.solids) == (*before, (ship,), ())


def test_a_snapshot_brings_back_ships_with_their_blocks():
    world = fleet()
    ship, before, early = world.solids[0], contents(world), world.snapshot()
    ship.blocks.fill((-40, 5, -2), (2, 5, 2), "ice")
    ship.blocks.spawn = None
    world.move_solid(ship, (0, 1, 0))
    edited, late = contents(world), world.snapshot()
    world.remove_solid(ship)
    revision = world.revision
    ship.blocks.fill((-9, -9, -9), (9, 9, 9), "air")
    assert world.revision == revision
    for state, expected in (early, before), (late, edited), (early, before):
        world.restore(state)
        assert contents(world) == expected
    assert world.solids[0] is ship
    assert before != edited


@pytest.mark.parametrize("way", ["pickle", "deepcopy", "file", "into"])
def test_a_copy_of_the_world_has_ships_of_its_own(way, tmp_path):
    world = fleet()
    world.save(tmp_path / "fleet.vcw")
    twin = {
        "pickle": lambda: pickle.loads(pickle.dumps(world)),
        "deepcopy": lambda: copy.deepcopy(world),
        "file": lambda: load(tmp_path / "fleet.vcw"),
        "into": lambda: load(tmp_path / "fleet.vcw", into=World()),
    }[way]()
    before = contents(world)
    assert contents(twin) == before
    ship = twin.solids[0]
    assert ship.blocks.block_type("crystal").slipperiness == 0.9
    ship.blocks.set_block((0, 9, 0), "ice")
    assert block_at(twin, ship, (0, 9, 0)) == "ice"
    assert contents(world) == before


def test_an_offset_moves_a_ship_and_not_its_cells(tmp_path):
    fleet().save(tmp_path / "fleet.vcw")
    ship = load(tmp_path / "fleet.vcw", offset=(3, 4, 5)).solids[0]
    assert (ship.position, ship.blocks.get_block((0, 4, 0))) == (vc.Vec3(*PLACE) + (3, 4, 5), "crystal")


@pytest.mark.slow
@pytest.mark.parametrize("change", ["edit", "restore"])
def test_an_interrupted_change_is_made_whole_or_not_at_all(change):
    for point in itertools.count(1, 3):
        world = World()
        ship = world.add_blocks(deck(1))
        ship.blocks.set_block((70, 0, 0), "ice")
        state = world.snapshot()
        ship.blocks.set_block((70, 0, 0), "air")
        edit, restore = partial(ship.blocks.set_block, (70, 0, 0), "ice"), partial(world.restore, state)
        is_cut = fail_at(point, restore if change == "restore" else edit) == point
        assert block_at(world, ship, (70, 0, 0)) == ship.blocks.get_block((70, 0, 0))
        if not is_cut:
            break
    assert point > 20


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_ship_shares_the_lock_of_its_world_even_after_a_fork():
    world = World()
    blocks = storage_of(world.add_blocks(deck()).blocks)
    if (child := os.fork()) == 0:
        os._exit(blocks.lock is not storage_of(world).lock)
    assert os.waitpid(child, 0)[1] == 0


def test_an_item_that_sleeps_on_a_ship_falls_when_its_block_goes():
    world = World()
    ship, entities = world.add_blocks(deck(), PLACE, rotation=TURNS["yawed"]), Entities(world)
    ship.blocks.set_block((0, -1, 0), "stone")
    item = entities.create(ship.to_world((0.5, 0.2, 0.5)), collider=ITEM, dynamic=True)
    for tick in range(60):
        if tick == 40:
            assert entities.get_status(item).ground_cell == (0, -1, 0)
            ship.blocks.set_block((0, -1, 0), "air")
        entities.step()
    assert ship.to_local(entities.get_positions(item)).y < -3


@pytest.mark.parametrize("turn", ["unturned", "a quarter", "yawed", "tilted"])
@pytest.mark.parametrize("block", ["oak_stairs", "oak_slab", "oak_log", "ladder", "oak_door", "oak_fence", "red_bed"])
def test_building_on_a_ship_gives_what_the_same_clicks_give_on_land(turn, block):
    land, world, rng = cluttered(4, count=12), World(), np.random.default_rng(0)
    ship, built = world.add_blocks(land, PLACE, rotation=TURNS[turn]), 0
    for click in range(40):
        eye, look, yaw = rng.uniform((-4, 2, -4), (4, 4, 4)), rng.normal(size=3) - (0, 1, 0), rng.integers(4) * 90 + 10
        if (hit := land.raycast(eye, look, 6)) and hit.distance > 0:
            expected = place_block(land, hit.adjacent_cell, block, hit=hit, yaw=yaw)
            hit, target = world.raycast(ship.to_world(eye), ship.rotation @ look, 6), (world, ship.blocks)[click % 2]
            assert place_block(target, hit.adjacent_cell, block, hit=hit, yaw=yaw_aboard(ship, yaw)) == expected
            built += len(expected)
    corners = (-9, -9, -9), (9, 9, 9)
    (ours, our_names), (theirs, names) = ship.blocks.get_blocks(*corners), land.get_blocks(*corners)
    assert built > 5
    assert our_names == names
    assert (ours == theirs).all()
    assert not world.chunks()


def test_a_block_is_not_placed_in_a_player_but_right_beside_one():
    world = World()
    ship = world.add_blocks(deck(), PLACE, rotation=vc.rotation_matrix((0, 1, 0), 45))
    # A corner of the body points along the ship's X, and so the body is narrow towards the diagonal cell.
    avoid = [Character(world, ship.to_world((0.7, 0, 0.7))).aabb]
    placed = [place_block(ship.blocks, cell, "stone", avoid=avoid) for cell in [(0, 0, 0), (1, 0, 0), (1, 0, 1)]]
    assert placed == [[], [], [(1, 0, 1)]]


@pytest.mark.parametrize("cell", [(2**25 - 1, 0, 0), (0, 2**25 - 1, 0), (-(2**25), 0, 0), (0, -(2**25), 0)])
def test_building_avoids_boxes_at_the_limit_of_a_ships_coordinates(cell):
    cell, blocks = vc.Cell(*cell), World()
    blocks.set_block(cell, "stone")
    ship = World().add_blocks(blocks, [-0.5 * each for each in cell])
    post = ship.to_world(cell) + (0.5, 0, 1.5)
    beside = [vc.AABB(post + (dx, 0, 0), post + (dx + 1, 2, 1)) for dx in (-1.5, 0.5, 40, -40)]
    far = [vc.AABB(corner, corner) for corner in [(2**25,) * 3, (-(2**25),) * 3]]
    on_top = vc.AABB(post + (0, 1.4, 0), post + (1, 3, 1))
    fence = cell + (0, 0, 1)
    assert place_block(ship.blocks, fence, "oak_fence", avoid=[*far, on_top]) == []
    assert place_block(ship.blocks, fence, "oak_fence", avoid=beside + far) == [fence]
    assert break_block(ship.blocks, cell, avoid=beside + far) == [cell, fence]


@pytest.mark.parametrize("seed", range(4))
def test_a_block_is_refused_on_a_turned_ship_just_where_it_would_overlap_a_box(seed):
    random, world = np.random.default_rng(seed), World()
    ship = world.add_blocks(World(), PLACE, rotation=vc.rotation_matrix(random.normal(size=3), 50))
    refusals = 0
    for _ in range(60):
        center, half = ship.to_world(random.uniform(-1, 2, 3)), random.uniform(0.05, 0.9, 3)
        box = vc.AABB(center - half, center + half)
        place_block(ship.blocks, (0, 0, 0), "oak_stairs", yaw=0)
        overlaps = world.overlaps(box)
        break_block(ship.blocks, (0, 0, 0))
        assert place_block(ship.blocks, (0, 0, 0), "oak_stairs", yaw=0, avoid=[box]) == (
            [] if overlaps else [(0, 0, 0)]
        )
        break_block(ship.blocks, (0, 0, 0))
        refusals += overlaps
    assert 10 < refusals < 50


def test_doors_and_the_worlds_own_blocks_work_on_a_ship():
    world = World()
    world.define_block("crystal", slipperiness=0.9)
    ship = world.add_blocks(deck(), PLACE)
    hit = world.raycast(ship.to_world((0.5, 2, 0.5)), (0, -1, 0), 5)
    assert place_block(world, hit.adjacent_cell, "crystal", hit=hit) == [(0, 0, 0)]
    assert ship.blocks.block_type("crystal") == world.block_type("crystal")
    with pytest.raises(ValueError, match="hit is on a ship of another world"):
        place_block(World(), hit.adjacent_cell, "stone", hit=hit)
    place_block(ship.blocks, (3, 0, 3), "oak_door", yaw=0)
    through = ship.to_world((3.5, 1.5, 1)), (0, 0, 1), 5
    assert world.raycast(*through).cell == (3, 1, 3)
    assert toggle_block(ship.blocks, (3, 1, 3))
    assert world.raycast(*through) is None
    assert break_block(ship.blocks, (3, 1, 3)) == [(3, 1, 3), (3, 0, 3)]


def test_a_saved_game_sails_on():
    """`version_5_ships` made it."""
    game = load_game(DATA / "version-5-ships.vcw")
    (ship,), entities, ids = game.world.solids, game.entities, game.data
    assert ship.blocks.block_counts() == {"hull": 169, "oak_stairs[facing=east]": 1}
    assert ship.blocks.block_type("hull").slipperiness == 0.7
    for _ in range(80):
        entities.character(ids["jumper"]).tick()
        game.world.move_solid(ship, (0.5, 0, 0))
        entities.step()
    places = {"jumper": (-4, 0, -4), "rider": (-4, 1.8, 4), "follower": (4.5, 0, -4.5), "arrow": (3.5, 0, 3.5)}
    for name, place in places.items():
        assert ship.to_local(entities.get_positions(ids[name])) == pytest.approx(place, abs=0.1)
    assert (entities.get(ids["flag"]).parent, entities.get(ids["flag"]).yaw) == (ids["rider"], 45)
    ship.blocks.set_block((3, -1, 3), "air")
    for _ in range(9):
        entities.step()
    assert entities.get_positions(ids["arrow"])[1] < 9


@pytest.mark.parametrize("ships", [[0, 0], [1, 0], [0, 2], [0, "1"], [0]])
def test_a_file_whose_solids_name_the_wrong_ships_is_refused(ships, tmp_path):
    world = World()
    for _ in range(2):
        world.add_blocks(World())
    world.save(tmp_path / "fleet.vcw")
    file = GameFile((tmp_path / "fleet.vcw").read_bytes())
    file.index["solids"] = [solid | {"ship": ship} for solid, ship in zip(file.index["solids"], ships, strict=False)]
    (tmp_path / "fleet.vcw").write_bytes(file.to_bytes())
    with pytest.raises(FormatError, match="damaged: the solids do not name each ship once"):
        load(tmp_path / "fleet.vcw")


@pytest.mark.slow
def test_a_ship_may_be_measured_and_queried_while_another_thread_edits_it():
    world = World()
    ship = world.add_blocks(deck(40), rotation=TURNS["yawed"])

    def edit():
        for turn in range(600):
            ship.blocks.fill((50, 0, 0), (90, 0, 0), "air" if turn % 2 else "stone")

    with ThreadPoolExecutor(1) as pool:
        editing, tops = pool.submit(edit), set()
        while not editing.done():
            tops.add(ship.bounds.max.y)
            hits = world.raycast_many([ship.to_world((x + 0.5, 2, 0.5)) for x in range(50, 90)] * 3, (0, -1, 0), 5)
            assert hits.hit.all() or not hits.hit.any()
        editing.result()
    assert tops <= {0, 1}
