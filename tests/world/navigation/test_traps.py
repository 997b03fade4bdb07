"""Scenes in which grid searches go wrong. Each path that is found is also walked."""

import itertools
import math

import numpy as np
import pytest

from scripts.wandering import BODIES, follow, walks
from tests.support.scenes import FAR, floor_world, mesh_world, quad, strip, wall
from voxelcollide import AABB, rotation_matrix
from voxelcollide.world import MINECRAFT, Character, Navigator, World

pytestmark = pytest.mark.slow

START, GOAL = (0.5, 0, 0.5), (8.5, 0, 0.5)
NO_JUMP = MINECRAFT.replace(jump_speed=0)
GROUND = quad((-8, 0, -8), (-8, 0, 8), (8, 0, 8), (8, 0, -8))


def crossing(world, start=START, goal=GOAL, profile=MINECRAFT, **options):
    """The path, which a character has walked, or None."""
    path = Navigator(world, profile, **options).find_path(start, goal)
    if path is not None:
        assert path.complete
        assert math.dist(path.points[-1], goal) < 0.6
        assert walks(world, path, profile, start), path.points
    return path


def lane(width=1, floor="stone"):
    """A floor along X, between high walls."""
    world = World()
    world.fill((-1, -1, -1), (12, 7, width), "stone")
    world.fill((0, 0, 0), (11, 7, width - 1), "air")
    world.fill((0, -1, 0), (11, -1, width - 1), floor)
    return world


def test_open_ground_is_crossed_in_a_straight_line():
    path = crossing(floor_world(), (0.2, 0, 0.7), (17.9, 0, -6.3))
    assert path.points.tolist() == [[0.2, 0, 0.7], pytest.approx([17.9, 0, -6.3])]
    assert path.length == pytest.approx(math.hypot(17.7, 7))


@pytest.mark.parametrize(
    "block", ["oak_slab", "white_carpet", "soul_sand", "chest", "red_bed", "oak_fence", "oak_stairs"]
)
def test_a_path_starts_and_ends_on_a_block_of_any_height(block):
    world = lane()
    world.set_block((0, 0, 0), block)
    top = (0.5, max(box[4] for box in world.block_type(block).boxes), 0.5)
    assert crossing(world, top, GOAL).points[0].tolist() == pytest.approx(top)
    assert (crossing(world, GOAL, top) is None) == (block == "oak_fence")


@pytest.mark.parametrize("facing", ["east", "west", "north", "south"])
@pytest.mark.parametrize("half", ["bottom", "top"])
def test_stairs_that_face_the_wrong_way_need_a_jump(facing, half):
    world = lane()
    for step in range(3):
        world.fill((3 + step, 0, 0), (11, step, 0), "stone")
        world.set_block((3 + step, step, 0), f"oak_stairs[facing={facing},half={half}]")
    top = (8.5, 3, 0.5)
    assert crossing(world, START, top)
    assert crossing(world, top, START, NO_JUMP)
    assert (crossing(world, START, top, NO_JUMP) is not None) == ((facing, half) == ("east", "bottom"))


@pytest.mark.parametrize("block", ["oak_fence[north=true,south=true]", "cobblestone_wall[north=low,south=low]"])
def test_a_fence_is_jumped_only_from_something_higher(block):
    world = lane()
    world.set_block((4, 0, 0), block)
    assert crossing(world) is None
    assert crossing(world, profile=MINECRAFT.replace(jump_speed=0.5))
    world.set_block((3, 0, 0), "oak_slab")
    assert crossing(world)
    assert crossing(world, GOAL, START) is None


def test_a_follower_that_is_fenced_in_does_not_jump_for_ever():
    world = lane()
    world.set_block((4, 0, 0), "oak_fence[north=true,south=true]")
    path = Navigator(world).find_path(START, GOAL, partial=True)
    player = Character(world, START)
    assert not path.complete
    assert follow(path, player, path.points[-1], 5)
    assert 3 < player.position.x < 4.1
    assert not any(player.tick(keys := path.steer(player)) or keys.jump for _ in range(40))


def test_no_path_squeezes_between_two_corners():
    world = floor_world(reach=6)
    for x in range(-6, 7):
        world.fill((x, 0, -x), (x, 2, -x), "stone")
    assert crossing(world, (-1.5, 0, -1.5), (2.5, 0, 2.5)) is None


def test_blocks_that_touch_at_a_corner_are_a_bridge():
    world = World()
    for x in range(6):
        world.set_block((x, -1, x), "stone")
    assert crossing(world, START, (5.5, 0, 5.5))


@pytest.mark.parametrize("floor", ["stone", "ice"])
@pytest.mark.parametrize(
    ("step", "gap"), [((2, 0, 0), 1), ((3, 0, 0), 2), ((2, 0, 2), 1), ((0, 1, -2), 1), ((3, -2, 1), 2), ((-2, 0, 1), 1)]
)
def test_gaps_are_jumped_up_to_max_gap(step, gap, floor):
    world = World()
    for index in range(4):
        world.set_block(np.multiply(step, index) - (0, 1, 0), floor if index == 3 else "stone")
    goal = np.multiply(step, 3) + START
    assert crossing(world, START, goal, max_gap=gap - 1, max_drop=4) is None
    assert crossing(world, START, goal, max_gap=gap, max_drop=4)


def test_a_wide_gap_takes_a_sprint_and_a_wider_one_is_not_tried():
    world = lane()
    world.fill((3, -1, 0), (5, -1, 0), "air")
    assert crossing(world, max_gap=16)
    assert crossing(world, max_gap=16, profile=MINECRAFT.replace(sprint_factor=1, sprint_jump_boost=0)) is None
    world.fill((3, -1, 0), (7, -1, 0), "air")
    assert crossing(world, max_gap=16) is None


@pytest.mark.parametrize("facing", ["east", "west"])
@pytest.mark.parametrize("hinge", ["left", "right"])
@pytest.mark.parametrize("is_open", ["true", "false"])
def test_only_an_open_door_is_passed(facing, hinge, is_open):
    world = lane(3)
    world.fill((4, 0, 0), (4, 7, 2), "stone")
    for y, half in enumerate(["lower", "upper"]):
        world.set_block((4, y, 1), f"oak_door[facing={facing},hinge={hinge},open={is_open},half={half}]")
    assert (crossing(world) is not None) == (is_open == "true")
    assert crossing(world, profile=BODIES["pig"]) is None


@pytest.mark.parametrize(("height", "fits"), [(1.8, False), (1.51, False), (1.5, True), (0.9, True)])
def test_a_gap_one_and_a_half_high_admits_what_is_no_taller(height, fits):
    world = lane()
    world.fill((3, 2, 0), (5, 7, 0), "stone")
    world.fill((3, 1, 0), (5, 1, 0), "oak_slab[type=top]")
    assert (crossing(world, profile=MINECRAFT.replace(height=height)) is not None) == fits


@pytest.mark.parametrize(
    ("width", "opening"), [(0.3, 1), (0.98, 1), (1.02, 2), (1.4, 2), (1.98, 2), (2.5, 3), (3.2, 4)]
)
def test_a_body_of_any_width_needs_an_opening_that_is_wider(width, opening):
    world, profile = floor_world(reach=8), MINECRAFT.replace(width=width)
    world.fill((0, 0, -8), (1, 3, 8), "stone")
    ends = (-4.5, 0, -3.5), (5.5, 0, -2.5)
    for z in range(opening):
        assert crossing(world, *ends, profile) is None
        world.fill((0, 0, z), (1, 3, z), "air")
    assert crossing(world, *ends, profile)


@pytest.mark.parametrize("width", [0.1, 0.2, 0.4])
def test_a_small_body_finds_a_mouse_hole(width):
    world, profile = floor_world(reach=3), MINECRAFT.replace(width=width, height=0.3, step_height=0.1)
    for z0, z1 in (-4, 1.13), (1.13 + 1.3 * width + 0.02, 5):
        world.add_box(AABB((0.3, 0, z0), (0.4, 3, z1)))
    assert crossing(world, (-2, 0, -1), (2.5, 0, -1), profile)


@pytest.mark.parametrize("angle", [0, 90, 10, 30, 45, 63])
@pytest.mark.parametrize("thickness", [0, 0.3, 2])
def test_a_doorway_is_found_wherever_it_lies(angle, thickness):
    turn = np.array(rotation_matrix((0, 1, 0), angle))
    needed = 0.6 * (abs(turn[0, 0]) + abs(turn[0, 2]))
    for x, z in np.random.default_rng(angle).uniform(0, 1, (8, 2)):
        for opening in needed + 0.15, 0.58:
            walls = []
            for side in -1, 1:
                near, far = side * opening / 2, side * 20
                walls += wall((0, near), (0, far)) + wall((thickness, near), (thickness, far))
                walls += wall((0, near), (thickness, near))
            world = mesh_world(GROUND)
            world.add_mesh(walls, (x, 0, z), rotation=turn)
            path = crossing(world, turn @ (-3, 0, 3), turn @ (5, 0, 2))
            assert (path is not None) == (opening > needed), (x, z)


@pytest.mark.parametrize("angle", [0, 20, 45, 77])
@pytest.mark.parametrize("half_width", [0.2, 0.5])
def test_a_ramp_is_found_wherever_it_lies(angle, half_width):
    turn = np.array(rotation_matrix((0, 1, 0), angle))
    for x, z in np.random.default_rng(angle).uniform(0, 1, (8, 2)):
        world = mesh_world(GROUND)
        parts = strip((0, 0), (5, 3), half_width=half_width) + strip((5, 3), (8, 3), half_width=2)
        world.add_mesh(parts, (x, 0, z), rotation=turn)
        ends = turn @ (-3, 0, 3), turn @ (7, 3, 1) + (x, 0, z)
        assert crossing(world, *ends, NO_JUMP), (x, z)
        assert crossing(world, *ends[::-1], NO_JUMP, max_drop=0.5), (x, z)


@pytest.mark.parametrize("gradient", [0, 1e-4, 0.3])
def test_a_straight_leg_does_not_slide_round_a_corner(gradient):
    for x, z in np.random.default_rng(0).uniform(0, 1, (10, 2)):
        world = mesh_world(strip((-8, -8 * gradient), (8, 8 * gradient), half_width=8))
        world.add_mesh(wall((0, 0), (0, -9), bottom=-5) + wall((0, 0), (9, 0), bottom=-5), (x, 0, z))
        path = crossing(world, (-1, -0.7 * gradient, -3), (4, 4.3 * gradient, 2))
        line = np.linspace(path.points[:-1], path.points[1:], 50).reshape(-1, 3)
        assert not world.overlaps_many(line + (-0.29, 0.7, -0.29), line + (0.29, 1.8, 0.29)).any()


@pytest.mark.parametrize("degrees", [20, 35, 45, 49, 52, 70])
def test_a_slope_is_climbed_up_to_max_slope(degrees):
    run = 4 / math.tan(math.radians(degrees))
    world = mesh_world(strip((-3, 0), (0.3, 0), (0.3 + run, 4), (run + 4, 4), half_width=2))
    ends = (-1.5, 0, 0.5), (run + 2.5, 4, 0.5)
    assert (crossing(world, *ends) is not None) == (degrees < 50)
    assert crossing(world, *ends[::-1], max_drop=4)


@pytest.mark.parametrize("height", [1, 3, 4, 20])
def test_a_drop_is_taken_up_to_max_drop(height):
    world = floor_world(reach=9)
    world.fill((0, 0, 0), (0, height - 1, 0), "stone")
    assert crossing(world, (0.5, height, 0.5), max_drop=height)
    assert crossing(world, (0.5, height, 0.5), max_drop=height - 0.1) is None


@pytest.mark.parametrize("block", ["ladder[facing=west]", "vine[east=true]", "scaffolding"])
@pytest.mark.parametrize("body", BODIES)
def test_a_ladder_is_climbed_both_ways(block, body):
    world, profile = floor_world(reach=9), BODIES[body]
    world.fill((4, 0, -2), (9, 18, 2), "stone")
    ends = (-2.5, 0, 2.5), (7.5, 19, 0.5)
    assert crossing(world, *ends, profile) is None
    world.fill((3, 0, 0), (3, 18, 0), block)
    assert crossing(world, *ends, profile)
    assert crossing(world, *ends[::-1], profile)


def test_a_goal_on_a_ladder_is_held():
    world = floor_world(reach=4)
    world.fill((3, 0, 0), (3, 9, 0), "ladder[facing=west]")
    player, goal = Character(world, START), (3.5, 6, 0.5)
    path = crossing(world, goal=goal)
    for _ in range(300):
        player.tick(path.steer(player))
    assert math.dist(player.position, goal) < 0.2


def test_a_climbable_solid_is_a_ladder():
    world = floor_world(reach=9)
    world.add_box(AABB((3.27, 0, -1), (7, 6, 2)), material="ladder")
    assert crossing(world, goal=(5.5, 6, 0.5))


@pytest.mark.parametrize("body", BODIES)
def test_a_lake_is_swum_and_dived(body):
    world, profile = World(), BODIES[body]
    world.fill((-2, -12, -2), (14, -1, 3), "stone")
    world.fill((2, -11, -1), (10, -1, 2), "water")
    far_bank, bed = (12.5, 0, 0.5), (6.5, -11, 0.5)
    assert crossing(world, START, far_bank, profile).points[:, 1].min() > -1.1
    assert crossing(world, START, bed, profile)
    assert crossing(world, bed, far_bank, profile)
    world.fill((6, -5, -2), (6, 3, 3), "stone")
    assert crossing(world, START, far_bank, profile).points[:, 1].min() < -5.8


def test_a_stream_a_waterfall_and_bubbles_are_judged_by_their_push():
    world = lane()
    world.fill((5, 0, 0), (11, 4, 0), "stone")
    top = (8.5, 5, 0.5)
    for block, lifts in (
        ("water[level=8]", True),
        ("bubble_column[drag=true]", False),
        ("bubble_column[drag=false]", True),
    ):
        world.fill((4, 0, 0), (4, 4, 0), block)
        assert (crossing(world, START, top) is not None) == lifts, block


@pytest.mark.parametrize(("speed", "passes"), [(0.1, True), (0.5, False)])
def test_a_conveyor_is_walked_against_unless_it_is_faster(speed, passes):
    world = lane()
    world.define_block("belt", surface_velocity=(-speed, 0, 0))
    world.fill((2, -1, 0), (6, -1, 0), "belt")
    assert (crossing(world) is not None) == passes


@pytest.mark.parametrize("floor", ["ice", "blue_ice", "slime_block", "honey_block", "soul_sand"])
@pytest.mark.parametrize("rate", [10, 20, 60])
def test_a_winding_ledge_is_kept_to_on_any_ground(floor, rate):
    world = World()
    corners = [(0, 0), (14, 0), (14, 3), (2, 3), (2, 12), (4, 12)]
    for (x0, z0), (x1, z1) in itertools.pairwise(corners):
        world.fill((x0, -1, z0), (x1, -1, z1), floor)
    profile, goal = MINECRAFT.at_rate(rate), (4.5, 0, 12.5)
    assert crossing(world, START, goal, profile)
    field = Navigator(world, profile).flow_field(goal)
    assert follow(field, Character(world, START, profile=profile), goal, 60)


def test_one_way_platforms_are_jumped_through_and_sunk_through():
    world = lane()
    world.define_block("shelf", boxes=[(0, 0.9, 0, 1, 1, 1)], one_way=True)
    world.fill((0, 0, 0), (11, 3, 0), "shelf")
    assert crossing(world, START, (8.5, 4, 0.5))
    assert crossing(world, (8.5, 4, 0.5), START)


def test_a_body_that_cannot_walk_has_no_way():
    world = lane()
    world.set_block((1, 0, 0), "stone")
    assert crossing(world, START, (1.5, 1, 0.5), MINECRAFT.replace(speed=0)) is None


def test_a_jump_is_not_taken_for_one_on_the_floor_below():
    world = World()
    for floor in 0, 5:
        world.fill((0, floor - 1, 0), (8, floor - 1, 0), "stone")
        for x in (2, 5):
            world.set_block((x, floor, 0), "stone")
    world.set_block((9, -1, 0), "stone")
    field = Navigator(world, max_drop=5).flow_field(START)
    assert follow(field, Character(world, (0.5, 5, 0.5)), START, 20)


def test_a_stream_is_crossed_and_swum_against():
    world = floor_world(reach=9)
    for x in range(8):
        world.fill((x, 0, -9), (x, 0, 9), f"water[level={x}]")
    for start, goal in ((8.5, 0, 0.5), (0.5, 0, 0.5)), ((3.5, 0, -4.5), (3.5, 0, 4.5)):
        assert crossing(world, start, goal)
        assert follow(Navigator(world).flow_field(goal), Character(world, start), goal, 40)


def test_it_works_far_from_the_origin():
    world = World()
    world.fill((FAR, -1, -FAR), (FAR + 9, -1, 3 - FAR), "stone")
    world.fill((FAR + 4, 0, -FAR), (FAR + 4, 2, 2 - FAR), "stone")
    world.set_block((FAR + 4, 0, 3 - FAR), "stone")
    assert crossing(world, (FAR + 0.5, 0, 0.5 - FAR), (FAR + 8.5, 0, 0.5 - FAR))
