"""Placing, breaking and opening blocks. Yaw 0 looks south, along +Z, and yaw 90 looks west."""

import gc
import itertools
import random
import weakref

import numpy as np
import pytest

from tests.support.compiled.kernel_mode import INTERPRETED
from tests.support.interrupts import fail_at
from tests.support.references.joined_blocks import blocks_of, joined_at_once
from voxelcollide import AABB, Vec3
from voxelcollide.world import Character, Input, World, break_block, load, place_block, toggle_block
from voxelcollide.world._blocks.minecraft import _table
from voxelcollide.world._world import storage_of

HERE, ABOVE = (0, 0, 0), (0, 1, 0)
NORTH, EAST, SOUTH, WEST = (0, 0, -1), (1, 0, 0), (0, 0, 1), (-1, 0, 0)
POST = [(0.4, 0, 0.4, 0.6, 1, 0.6)]


def world_of(blocks):
    world = World()
    for cell, block in blocks.items():
        world.set_block(cell, block)
    return world


def click(toward, at=(0.5, 0.5, 0.5)):
    """A hit on the cube that lies this way from the origin's cell."""
    return world_of({toward: "stone"}).raycast(at, toward, 2)


@pytest.mark.parametrize(
    ("block", "yaw", "hit", "placed"),
    [
        ("oak_stairs", 90, None, "oak_stairs[facing=west]"),
        ("oak_stairs", -100 - 720, click(ABOVE), "oak_stairs[facing=east,half=top]"),
        ("oak_stairs[half=top,shape=inner_left]", 44, click((0, -1, 0)), "oak_stairs[facing=south]"),
        ("oak_stairs[facing=east,half=top]", None, None, "oak_stairs[facing=east,half=top]"),
        ("oak_slab", 0, click(EAST, (0.5, 0.6, 0.5)), "oak_slab[type=top]"),
        ("oak_slab[type=top]", 0, click(EAST, (0.5, 0.4, 0.5)), "oak_slab"),
        ("oak_slab[type=double]", 0, click(EAST), "oak_slab[type=double]"),
        ("oak_log", 0, click(EAST), "oak_log[axis=x]"),
        ("oak_log[axis=x]", 0, click(ABOVE), "oak_log"),
        ("ladder", 0, click(EAST), "ladder[facing=west]"),
        ("ladder", 90, click((0, -1, 0)), "ladder[facing=east]"),
        ("oak_trapdoor", 0, click(WEST, (0.5, 0.9, 0.5)), "oak_trapdoor[facing=east,half=top]"),
        ("oak_trapdoor", 180, click((0, -1, 0)), "oak_trapdoor[facing=south]"),
        ("oak_fence_gate", 90, None, "oak_fence_gate[facing=west]"),
        ("furnace", 90, click(NORTH), "furnace[facing=east]"),
        ("chest", 180, click(ABOVE), "chest[facing=south]"),
        ("wall_torch", 0, click(WEST), "wall_torch[facing=east]"),
        ("lever", 90, click(ABOVE), "lever[face=ceiling,facing=west]"),
        ("end_rod", 0, click(ABOVE), "end_rod[facing=down]"),
        ("lantern", 0, click(ABOVE), "lantern[hanging=true]"),
        ("oak_fence[east=true,waterlogged=true]", 0, None, "oak_fence"),
        ("minecraft:stone", 30, click(EAST), "stone"),
    ],
)
def test_a_block_is_turned_by_the_yaw_and_the_surface(block, yaw, hit, placed):
    world = World()
    assert place_block(world, HERE, block, yaw=yaw, hit=hit) == [HERE]
    assert blocks_of(world) == {HERE: placed}


@pytest.mark.parametrize("broken", [0, 1])
@pytest.mark.parametrize(
    ("block", "halves"),
    [
        ("oak_door", {HERE: "oak_door[facing=west]", ABOVE: "oak_door[facing=west,half=upper]"}),
        ("red_bed[part=head]", {HERE: "red_bed[facing=west]", WEST: "red_bed[facing=west,part=head]"}),
        ("sunflower[half=upper]", {HERE: "sunflower", ABOVE: "sunflower[half=upper]"}),
    ],
)
def test_both_halves_come_and_go_in_one_edit(block, halves, broken):
    world, cells = World(), list(halves)
    assert place_block(world, HERE, block, yaw=90) == cells
    assert (blocks_of(world), world.revision) == (halves, 1)
    assert break_block(world, cells[broken]) == [cells[broken], cells[1 - broken]]
    assert (blocks_of(world), world.revision) == ({}, 2)


@pytest.mark.parametrize(
    ("block", "taken", "by"),
    [
        ("stone", HERE, "oak_slab"),
        ("birch_slab", HERE, "oak_slab"),
        ("oak_slab", HERE, "oak_slab[type=double]"),
        ("stone", HERE, "oak_fence_gate[open=true]"),
        ("oak_door", ABOVE, "stone"),
        ("red_bed", NORTH, "oak_fence"),
    ],
)
def test_without_room_nothing_changes(block, taken, by):
    world = world_of({taken: by})
    assert place_block(world, HERE, block) == []
    assert world.revision == 1


def test_a_stray_half_takes_no_other_block_with_it():
    world = world_of({HERE: "oak_door", ABOVE: "oak_door", (0, 2, 0): "birch_door[half=upper]"})
    world.set_block(SOUTH, "red_bed")
    assert [break_block(world, cell) for cell in (SOUTH, ABOVE, HERE, HERE)] == [[SOUTH], [ABOVE], [HERE], []]


def test_a_plant_that_is_clicked_is_replaced_whole():
    world = World()
    place_block(world, HERE, "tall_grass")
    hit = world.raycast((0.5, 0.5, -2), SOUTH, 5, passable=True)
    assert place_block(world, hit.adjacent_cell, "stone", hit=hit) == [HERE, ABOVE]
    assert blocks_of(world) == {HERE: "stone"}


@pytest.mark.parametrize(
    ("slab", "eye", "look", "blocks"),
    [
        ("oak_slab", (0.5, 3, 0.5), (0, -1, 0), {HERE: "oak_slab[type=double]"}),
        ("oak_slab[type=top,waterlogged=true]", (0.5, -3, 0.5), ABOVE, {HERE: "oak_slab[type=double]"}),
        ("oak_slab[type=top]", (0.5, 3, 0.5), (0, -1, 0), {HERE: "oak_slab[type=top]", ABOVE: "oak_slab"}),
        ("oak_slab", (3, 0.2, 0.5), WEST, {HERE: "oak_slab", EAST: "oak_slab"}),
        ("birch_slab", (0.5, 3, 0.5), (0, -1, 0), {HERE: "birch_slab", ABOVE: "oak_slab"}),
    ],
)
def test_a_slab_doubles_from_its_open_side(slab, eye, look, blocks):
    world = world_of({HERE: slab})
    hit = world.raycast(eye, look, 5)
    place_block(world, hit.adjacent_cell, "oak_slab", hit=hit)
    assert blocks_of(world) == blocks


def test_water_stays_in_a_block_that_can_hold_it():
    world = world_of({HERE: "water", ABOVE: "water[level=3]", (5, 0, 0): "water"})
    for cell, block in (HERE, "oak_fence"), (ABOVE, "oak_fence"), ((5, 0, 0), "stone"):
        place_block(world, cell, block)
    assert blocks_of(world) == {HERE: "oak_fence[waterlogged=true]", ABOVE: "oak_fence", (5, 0, 0): "stone"}
    for cell in blocks_of(world):
        break_block(world, cell)
    assert blocks_of(world) == {HERE: "water"}


@pytest.mark.parametrize(
    ("around", "x", "hinge"),
    [
        ({}, 0.8, "left"),  # looking south, +X is to the left
        ({}, 0.2, "right"),
        ({WEST: "stone"}, 0.8, "right"),
        ({EAST: "stone", (1, 1, 0): "stone", WEST: "stone"}, 0.2, "left"),
        ({EAST: "oak_door[facing=south]"}, 0.8, "right"),
        ({WEST: "oak_door[facing=south,hinge=right]"}, 0.2, "left"),
    ],
)
def test_where_a_door_has_its_hinge(around, x, hinge):
    world = world_of(around)
    place_block(world, HERE, "oak_door", yaw=0, hit=click((0, -1, 0), (x, 0.5, 0.5)))
    toggle_block(world, HERE)
    for cell in HERE, ABOVE:
        ((x0, _, _, x1, _, _),) = world.block_type(world.get_block(cell)).boxes
        assert (x0, x1) == ((13 / 16, 1) if hinge == "left" else (0, 3 / 16))


@pytest.mark.parametrize("block", ["oak_door", "iron_door", "oak_fence_gate"])
def test_a_player_gets_through_only_what_is_open(block):
    def gets_through():
        player = Character(world, (0.5, 0, -1))
        for _ in range(20):
            player.tick(Input(forward=1))
        return player.position.z > 1

    world = World()
    world.fill((0, -1, -2), (0, -1, 9), "stone")
    cells = place_block(world, HERE, block, yaw=0)
    closed = blocks_of(world)
    assert [gets_through(), toggle_block(world, cells[-1]), gets_through()] == [False, True, True]
    assert toggle_block(world, HERE) is True
    assert blocks_of(world) == closed


def test_exactly_the_doors_gates_and_powered_rails_toggle_and_every_block_can_be_placed_and_broken():
    world, opened = World(), set()
    for name in _table()["blocks"].keys() - {"air", "cave_air", "void_air"}:
        assert place_block(world, HERE, name, yaw=90, hit=click(EAST))[0] == HERE
        if toggle_block(world, HERE):
            opened.add(name)
        for _ in range(2):  # kelp leaves water
            break_block(world, HERE)
            break_block(world, ABOVE if name == "tall_seagrass" else HERE)
        assert world.chunks() == {}, name
    endings = "_door", "_trapdoor", "_fence_gate", "powered_rail"
    assert opened == {name for name in _table()["blocks"] if name.endswith(endings)}


def test_stairs_turn_a_corner_and_straighten_again():
    world = World()
    place_block(world, HERE, "oak_stairs", yaw=180)
    assert place_block(world, NORTH, "oak_stairs", yaw=90) == [NORTH, HERE]
    assert world.get_block(HERE) == "oak_stairs[shape=outer_left]"
    assert break_block(world, NORTH) == [NORTH, HERE]
    place_block(world, SOUTH, "stone_stairs", yaw=-90)
    assert world.get_block(HERE) == "oak_stairs[shape=inner_right]"


@pytest.mark.parametrize("wall", ["cobblestone_wall", "deepslate_brick_wall"])
def test_a_straight_wall_has_a_post_only_under_a_block(wall):
    world = World()
    for cell in WEST, HERE, EAST:
        place_block(world, cell, wall)
    straight = f"{wall}[east=low,up=false,west=low]"
    assert blocks_of(world) == {WEST: f"{wall}[east=low]", HERE: straight, EAST: f"{wall}[west=low]"}
    assert place_block(world, ABOVE, "torch") == [ABOVE, HERE]
    assert world.get_block(HERE) == f"{wall}[east=low,west=low]"
    break_block(world, ABOVE)
    assert world.get_block(HERE) == straight


def test_a_tall_arm_of_a_wall_stays_tall():
    world = world_of({HERE: "brick_wall[east=tall]", EAST: "oak_stairs[facing=west]"})
    place_block(world, NORTH, "stone")
    assert world.get_block(HERE) == "brick_wall[east=tall,north=low]"


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_building_ends_as_the_legacy_reader_would_join_it(seed):
    chance, world, size = random.Random(seed), World(), (5, 2, 5)
    kinds = ["stone", "oak_fence", "nether_brick_fence", "glass_pane", "iron_bars", "cobblestone_wall", "chorus_plant"]
    kinds += ["oak_fence_gate", "oak_leaves", *["oak_stairs", "oak_stairs[half=top]", "cobblestone_wall"] * 3]
    low = (14, 15, -2)  # among eight chunks
    for _ in range(150):
        cell = tuple(start + chance.randrange(count) for start, count in zip(low, size, strict=True))
        before = blocks_of(world)
        if chance.random() < 0.25:
            changed = break_block(world, cell)
        else:
            changed = place_block(world, cell, chance.choice(kinds), yaw=chance.uniform(0, 360))
        assert sorted(changed) == sorted({each for each, _ in before.items() ^ blocks_of(world).items()})
    ids, names = world.get_blocks(low, np.add(low, size) - 1)
    assert np.take(names, ids).tolist() == joined_at_once(ids, names)


def test_nothing_is_built_into_a_box_to_avoid():
    world = world_of({EAST: "oak_fence"})
    head = AABB((0.2, 1.9, 0), (0.8, 2.5, 1))
    assert place_block(world, HERE, "oak_door", avoid=[head]) == []
    in_the_gap = AABB((1, 0, 0.2), (1.3, 1, 0.8))  # it touches the cell, and stands where the arm would be
    assert place_block(world, HERE, "stone", avoid=iter([head, in_the_gap])) == [HERE]
    world = world_of({HERE: "oak_stairs[shape=outer_left]", NORTH: "oak_stairs[facing=west]"})
    assert break_block(world, NORTH, avoid=[AABB((0.5, 0.5, 0), (1, 2, 1))]) == [NORTH]


def test_a_plain_block_of_ones_own_is_placed_as_it_is_whatever_its_name():
    world = world_of({EAST: "oak_fence"})
    for name in "castle_wall", "steel_door", "oak_stairs", "odd[name", "red_bed":
        block = world.define_block(name, color="#123456")
        assert place_block(world, HERE, block, yaw=90, hit=click(ABOVE)) == [HERE, EAST]
        assert not toggle_block(world, HERE)
        assert blocks_of(world) == {HERE: name, EAST: "oak_fence[west=true]"}
        break_block(world, HERE)


def test_blocks_of_ones_own_use_the_states_that_are_defined():
    world = World()
    for half, is_open in itertools.product(("lower", "upper"), ("false", "true")):
        world.define_block(f"Vault[open={is_open}, half={half}]", boxes=[] if is_open == "true" else POST)
    for name in "ramp", "ramp[facing=east]", "my:rope_fence", "my:rope_fence[east=true]":
        world.define_block(name, boxes=POST)
    assert place_block(world, HERE, "Vault[open=false, half=lower]", yaw=90) == [HERE, ABOVE]
    assert toggle_block(world, ABOVE)
    assert blocks_of(world) == {HERE: "Vault[open=true, half=lower]", ABOVE: "Vault[open=true, half=upper]"}
    assert break_block(world, HERE) == [HERE, ABOVE]
    place_block(world, HERE, "my:rope_fence")
    place_block(world, EAST, "oak_fence")
    place_block(world, (5, 0, 0), "ramp", yaw=90)
    place_block(world, (7, 0, 0), "ramp", yaw=180)  # there is none that faces south
    assert list(blocks_of(world).values()) == [
        "my:rope_fence[east=true]",
        "oak_fence[west=true]",
        "ramp[facing=east]",
        "ramp",
    ]


@pytest.mark.parametrize(
    ("name", "yaw", "hit"),
    [
        ("oak_door", 90, None),
        ("red_bed", 0, None),
        ("oak_trapdoor", 0, click(WEST, (0.5, 0.9, 0.5))),
        ("oak_stairs[half=top]", 270, None),
        ("oak_fence", 0, None),
        ("oak_log", 0, click(EAST)),
        ("end_rod", 0, click(SOUTH)),
        ("barrel", 90, None),
    ],
)
def test_a_block_of_minecrafts_keeps_its_states_when_it_is_changed_but_not_reshaped(name, yaw, hit, tmp_path):
    plain, changed = world_of({NORTH: "stone"}), world_of({NORTH: "stone"})
    changes = {"color": "#ff0000", "layer": 3}
    changed.define_block(changed.block_type(name.partition("[")[0]).replace(**changes))
    for action in (
        lambda world: place_block(world, HERE, name, yaw=yaw, hit=hit),
        lambda world: toggle_block(world, HERE),
        lambda world: toggle_block(world, HERE),
    ):
        assert action(changed) == action(plain)
        assert blocks_of(changed) == blocks_of(plain)
        changed.save(tmp_path / "house.vcw")
        changed = load(tmp_path / "house.vcw")
        for state in set(blocks_of(changed).values()) - {"stone"}:
            assert changed.block_type(state) == plain.block_type(state).replace(**changes)
    assert break_block(changed, HERE) == break_block(plain, HERE)


def test_what_a_state_means_does_not_depend_on_what_was_built_and_taken_away(tmp_path):
    def new_world():
        world = world_of({HERE: "oak_fence[north=true]"})
        world.set_block(HERE, "air")
        world.define_block(world.block_type("oak_fence").replace(slipperiness=0.98))
        return world

    fresh, rolled_back, emptied = new_world(), new_world(), new_world()
    snapshot = rolled_back.snapshot()
    rolled_back.fill((5, 0, 5), (7, 0, 5), "oak_fence")
    rolled_back.restore(snapshot)
    for name in "oak_fence[east=true,west=true]", "air":
        emptied.set_block(HERE, name)
    emptied.save(tmp_path / "a.vcw")
    for world in fresh, rolled_back, emptied, load(tmp_path / "a.vcw"):
        states = "oak_fence[west=true,east=true]", "oak_fence[south=true]", "oak_fence[north=true]"
        assert [world.block_type(name).slipperiness for name in states] == [0.98, 0.98, 0.6]


def test_a_state_that_is_in_use_or_has_a_definition_keeps_its_meaning():
    world = world_of({(9, 0, 0): "oak_door[half=upper]"})
    upper = world.block_type("oak_door[half=upper]")
    green = world.define_block(world.block_type("oak_door[open=true]").replace(color="#00ff00"))
    red = world.define_block(world.block_type("oak_door").replace(color="#ff0000"))
    place_block(world, HERE, "oak_door")
    assert [world.block_type(world.get_block(cell)) for cell in (HERE, ABOVE)] == [red, upper]
    assert toggle_block(world, HERE)
    assert world.block_type(world.get_block(HERE)) == green
    assert toggle_block(world, HERE)
    assert world.block_type(world.get_block(HERE)) == red


@pytest.mark.parametrize("name", ["stone", "barrel", "oak_log"])
def test_a_block_of_minecrafts_opens_if_one_defines_its_open_state(name):
    world = World()
    world.define_block(name, color="#808080")
    world.define_block(f"{name}[open=true]", boxes=[])
    world.set_block(HERE, name)
    assert [toggle_block(world, HERE) and world.get_block(HERE) for _ in range(2)] == [f"{name}[open=true]", name]


def test_at_the_limits_of_the_world():
    world, corner = World(), (2**25 - 1, 2**25 - 1, -(2**25))
    assert place_block(world, corner, "oak_door") == []
    assert place_block(world, corner, "oak_fence") == break_block(world, corner) == [corner]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"world": None}, "world must be"),
        ({"cell": None}, "cell must be three whole numbers"),
        ({"cell": (0.5, 0, 0)}, "cell must be three whole numbers"),
        ({"block": "oak_dor"}, "did you mean 'oak_door'"),
        ({"block": 3}, "block must be"),
        ({"yaw": float("nan")}, "yaw must be finite"),
        ({"hit": Vec3(0, 0, 0)}, "hit must be of type Hit"),
        ({"avoid": AABB(HERE, (1, 1, 1))}, "avoid must be a list"),
        ({"avoid": [HERE]}, "each of avoid must be of type AABB"),
    ],
)
def test_a_bad_argument_is_named_and_changes_nothing(arguments, message):
    world = World()
    with pytest.raises((TypeError, ValueError), match=message):
        place_block(**{"world": world, "cell": HERE, "block": "oak_door"} | arguments)
    assert world.revision == 0


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    "action",
    [
        lambda world: place_block(world, (0, 15, 0), "red_bed", yaw=90),
        lambda world: break_block(world, (-1, 15, 1)),
        lambda world: toggle_block(world, (5, 15, 5)),
        lambda world: world.fill((-1, 15, 0), (0, 16, 0), "oak_fence"),
    ],
)
@pytest.mark.parametrize("is_in_place", [False, True])
def test_an_action_that_is_cut_short_happens_whole_or_not_at_all(action, is_in_place):
    def scene():
        world = world_of({(-1, 15, 1): "oak_fence[east=true]", (0, 15, 1): "oak_fence[west=true]"})
        place_block(world, (5, 15, 5), "oak_door")
        saved = world.snapshot()
        action(world)  # so that its rules are remembered, and its blocks have numbers
        world.restore(saved)
        for cell in itertools.product((-9, 9), (9, 10, 11, 20, 21, 22), [9]) if is_in_place else ():
            world.set_block(cell, "stone")  # which gives each chunk an array of its own
        return world

    before, whole = blocks_of(scene()), scene()
    count = fail_at(0, lambda: action(whole))
    outcomes = set()
    for point in [*range(1, count, 1 + count // (8 if INTERPRETED else 60)), count - 1]:
        world = scene()
        fail_at(point, lambda world=world: action(world))
        outcomes.add([before, blocks_of(whole)].index(blocks_of(world)))
    assert outcomes == {0, 1}


@pytest.mark.parametrize("side", [-1, 1])
def test_a_block_with_an_offset_is_refused_exactly_where_it_would_overlap(side):
    outcomes = set()
    for z in range(12):
        box = AABB((-0.2, 0, z), (0.2, 1, z + 1)).translated((0.5 + 0.35 * side, 0, 0))
        overlaps = world_of({(0, 0, z): "bamboo"}).overlaps(box)
        assert place_block(World(), (0, 0, z), "bamboo", avoid=[box]) == ([] if overlaps else [(0, 0, z)])
        outcomes.add(overlaps)
    assert outcomes == {False, True}


@pytest.mark.slow
@pytest.mark.parametrize("has_floor", [False, True])
def test_writing_in_place_equals_replacing_the_chunks(has_floor):
    """A snapshot shares the chunks, so the next action must replace them. Without a floor, chunks come and go."""
    rng, plain, shared = random.Random(0), World(), World()
    for world in (plain, shared) if has_floor else ():
        world.fill((0, 0, 0), (3, 0, 3), "stone")
    for _ in range(200):
        cell, block = (rng.randrange(-1, 2), 1, 1), rng.choice(["oak_door", "oak_fence", "red_bed", None, None, None])
        before, saved = blocks_of(shared), shared.snapshot()
        changed = [place_block(w, cell, block) if block else break_block(w, cell) for w in (plain, shared)]
        assert changed[0] == changed[1]
        assert (blocks_of(plain), plain.revision, plain.chunks()) == (
            blocks_of(shared),
            shared.revision,
            shared.chunks(),
        )
    shared.restore(saved)
    assert blocks_of(shared) == before


def test_a_rule_is_worked_out_anew_after_a_definition_and_for_each_world():
    world, other = World(), World()
    for each in world, other:
        each.define_block("hatch")
        place_block(each, HERE, "hatch")
        assert not toggle_block(each, HERE)
    world.define_block("hatch[open=true]", boxes=[])
    assert toggle_block(world, HERE)
    assert not toggle_block(other, HERE)


def test_remembered_rules_keep_no_world_alive():
    world = World()
    place_block(world, HERE, "oak_door", yaw=0)
    palette = weakref.ref(storage_of(world).palette())
    del world
    gc.collect()
    assert palette() is None
