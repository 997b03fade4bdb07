"""The part of the soak in which bodies move among things that stand still."""

import sys
import warnings
from contextlib import contextmanager

import numpy as np

import voxelcollide as vc
from scripts.soak import judge
from tests.support.scenes import FAR, height_field, quad, strip
from voxelcollide.world import MINECRAFT, Body, Entities, World, load
from voxelcollide.world._world import storage_of

BODIES = [Body(), Body(), Body(width=1, height=2, step_height=1), Body(width=0.25, height=0.25, step_height=0)]
BLOCKS = [
    "stone",
    "stone",
    "oak_slab",
    "oak_stairs[facing=east]",
    "oak_fence[east=true]",
    "glass_pane[north=true]",
    "ramp",
]
WALKERS, TICKS = 1000, 50
SHIFTS = 0, 0, FAR, -FAR
SIZE = 12  # half the width of a generated scene
INSIDE = (-SIZE, 0, -SIZE), (SIZE, 5, SIZE)


def box_scene(rng):
    """Blocks and upright boxes, in a cage. Returns the world and its centre."""
    world, center = World(), rng.choice(SHIFTS) * np.array([1, 0, 1])
    world.fill(center + (-SIZE - 1, -1, -SIZE - 1), center + (SIZE, 9, SIZE), "stone")
    world.fill(center + (-SIZE, 0, -SIZE), center + (SIZE - 1, 8, SIZE - 1), "air")
    for cell in rng.integers((-SIZE, 0, -SIZE), (SIZE, 4, SIZE), (rng.choice([60, 400]), 3)):
        world.set_block(center + cell, rng.choice(BLOCKS[:-1]))
    for corner in rng.uniform((-SIZE, -1, -SIZE), (SIZE, 3, SIZE), (rng.choice([0, 20]), 3)):
        world.add_box(vc.AABB(corner, corner + rng.uniform(0, 2, 3)), center)
    return world, center


def cube_scene(rng):
    """Whole cubes, where the shortcut serves, and in half of the scenes a few things that it must not overlook."""
    world, center = World(), rng.choice(SHIFTS) * np.array([1, 0, 1])
    world.fill(center + (-SIZE - 1, -4, -SIZE - 1), center + (SIZE, 9, SIZE), "stone")
    cubes = rng.random((2 * SIZE, 12, 2 * SIZE)) < np.geomspace(0.7, rng.choice([0.0005, 0.005]), 12)[:, None]
    world.set_blocks(center + (-SIZE, -3, -SIZE), cubes, ["air", "dirt"])
    world.define_block("ghost", layer=2)
    others = ["air", "ice", "slime_block", "poppy", "water", "cobweb", "ladder", "oak_slab", "ghost"]
    is_mixed = rng.random() < 0.5
    for cell in rng.integers((-SIZE, -3, -SIZE), (SIZE, 3, SIZE), (150, 3)):
        world.set_block(center + cell, rng.choice(others if is_mixed else others[:4]))
    if is_mixed:
        world.define_block("arm", boxes=[(-0.5, -0.5, 0.25, 1.5, 0.5, 0.75)])
        for cell in rng.integers((-SIZE, -3, -SIZE), (SIZE, 3, SIZE), (30, 3)):
            world.set_block(center + cell, "arm" if cell[0] > SIZE / 2 else "oak_fence")
        world.add_box(vc.AABB((3, -1, 3), (4.5, 0.3, 4.5)), center)
    return world, center


def random_scene(rng, shifts=SHIFTS):
    """Blocks, rough ground, loose triangles and boxes, some turned, in a cage. Returns the world and its centre."""
    world, center = World(), rng.choice(shifts) * np.array([1, 0, 1])
    world.define_block("ramp", triangles=np.add(strip((0, 0), (1, 1), (1, 0), half_width=0.5), (0, 0, 0.5)))
    world.fill(center + (-SIZE, -1, -SIZE), center + (SIZE, -1, SIZE), "stone")
    for _ in range(rng.choice([0, 60, 400])):
        world.set_block(center + rng.integers((-SIZE, 0, -SIZE), (SIZE, 4, SIZE)), rng.choice(BLOCKS))
    for corner in rng.uniform((-SIZE, -1, -SIZE), (SIZE, 3, SIZE), (rng.choice([0, 20]), 3)):
        world.add_box(vc.AABB(corner, corner + rng.uniform(0, 2, 3)), center)
    for place in rng.uniform((-SIZE, 0, -SIZE), (SIZE, 3, SIZE), (rng.choice([0, 20]), 3)):
        half = 10 ** rng.uniform(-1.5, 0.3, 3)
        turn = vc.rotation_matrix(rng.normal(0, 1, 3) if rng.random() < 0.6 else (0, 1, 0), 15 * rng.integers(24))
        if rng.random() < 0.7:
            world.add_box(vc.AABB(-half, half), center + place, rotation=turn)
        else:
            world.add_mesh(vc.AABB(-half, half).to_triangles(), center + place, rotation=turn)
    count = rng.choice([0, 40, 200])
    loose = rng.uniform((-SIZE, 0, -SIZE), (SIZE, 4, SIZE), (count, 1, 3)) + rng.normal(0, 1.5, (count, 3, 3))
    loose[::3] = np.round(loose[::3] * 2) / 2  # aligned faces and shared edges
    loose[1::10, 2] = loose[1::10, 1] + 1e-4  # slivers
    world.add_mesh(loose, center)
    if rng.random() < 0.5:
        world.add_mesh(
            height_field(rng.normal(0.5, rng.choice([0.1, 0.4, 1]), (2 * SIZE + 1,) * 2)), center - (SIZE, 0, SIZE)
        )
    for x, z in rng.normal(0, 1, (rng.integers(3), 2)):  # leaning sheets that nothing can get around
        foot, lean = np.array([z, 0, -x]) / np.hypot(x, z) * 40, rng.normal(0, 3, 3) + (0, 20, 0)
        world.add_mesh(quad(-foot - lean, foot - lean, foot + lean, -foot + lean), center + (3 * x, 0, 3 * z))
    world.add_mesh(vc.AABB((-SIZE, -2, -SIZE), (SIZE, 9, SIZE)).to_triangles(), center)
    return world, center


@contextmanager
def without_shortcuts(world):
    scene = storage_of(world).scene()
    scene.shuns_shortcuts = True
    try:
        yield
    finally:
        scene.shuns_shortcuts = False


def _assert_same_bits(quick, general, describe):
    differs = (np.column_stack(quick).view(np.int64) != np.column_stack(general).view(np.int64)).any(axis=1)
    assert not differs.any(), f"a shortcut changes the result of {describe(differs.argmax())}"


def compared_moves(world, body, starts, wishes, guards=False, singles=5):
    """`move_many`, which must give what the general path gives. So must a few single moves, with their contacts."""

    def run():
        moves = world.move_many(body, starts, wishes, edge_guard=guards)
        pairs = zip(starts[:singles].tolist(), wishes[:singles].tolist(), strict=True)
        return moves, [world.move(body, *pair, edge_guard=guards) for pair in pairs]

    quick, quick_singles = run()
    with without_shortcuts(world):
        general, general_singles = run()
    columns = [list(vars(moves).values()) for moves in (quick, general)]
    _assert_same_bits(*columns, lambda row: f"{body} from {starts[row].tolist()} by {wishes[row].tolist()}")
    assert quick_singles == general_singles
    return quick


def compare_ticks(world, feet, rng, ticks=TICKS):
    """Two crowds press the same keys, and one of them takes no shortcut. They must stay the same to the bit."""
    quick, general, count = Entities(world), Entities(world), len(feet)
    profile = MINECRAFT.replace(step_height=rng.choice([0.6, 0.6, 0, 1]))
    ids, _ = (crowd.create_many(feet, profile=profile, mask=0) for crowd in (quick, general))
    for tick in range(ticks if count else 0):
        if tick % 5 == 0:
            yaw = np.where(rng.random(count) < 0.3, 45.0 * rng.integers(8, size=count), rng.uniform(0, 360, count))
            forward, jump, sprint, sneak = rng.random((4, count)) < [[0.9], [0.3], [0.3], [0.1]]
            for crowd in (quick, general):
                crowd.set_inputs(ids, forward=1.0 * forward, yaw=yaw, jump=jump, sprint=sprint, sneak=sneak)
        quick.step()
        with without_shortcuts(world):
            general.step()
        columns = [[crowd.get_positions(ids), crowd.get_velocities(ids)] for crowd in (quick, general)]
        _assert_same_bits(*columns, lambda row, tick=tick: f"tick {tick} of the walker from {feet[row].tolist()}")
        for entity in ids[tick :: ticks // 2].tolist():
            assert quick.character(entity).state == general.character(entity).state


def wander(world, center, index, region, rng, walkers=WALKERS, rounded=False):
    """Let walkers loose, and count the verdicts on their moves."""
    body, counts = BODIES[rng.integers(len(BODIES))], np.zeros(1 + len(judge.FAULTS), np.int64)
    feet = rng.uniform(*region, (4 * walkers, 3))
    is_clear = judge.are_clear(index, body.width, body.height, feet) & ~judge.are_in_boxes(world, center, feet)
    feet = feet[is_clear][:walkers] + center
    guards, on_ground = rng.random() < 0.25, np.zeros(len(feet), bool)
    speed = 10 ** rng.uniform(-3, 1.7, len(feet))
    speed[::2] = rng.uniform(0.05, 0.6, len(speed[::2]))
    angle, fall = rng.uniform(0, 2 * np.pi, len(feet)), np.zeros(len(feet))
    for _ in range(TICKS):
        angle += rng.normal(0, 1, len(feet)) * (rng.random(len(feet)) < 0.1)
        wishes = np.stack([np.cos(angle) * speed, fall - 0.08, np.sin(angle) * speed], axis=1)
        wishes[::7, 0] = 0  # along an axis
        starts = feet.astype(np.float32).astype(np.float64) if rounded else feet
        moves = compared_moves(world, body, starts, wishes, guards)
        size, paths = (body.width, body.height, body.step_height), (feet - center, wishes, moves.position - center)
        found = judge.verdicts(index, *size, *paths, on_ground, moves.on_ground.copy(), guards)
        for row in np.flatnonzero(found)[:2]:
            move = f"{body} from {starts[row].tolist()} by {wishes[row].tolist()}, edge_guard={guards}"
            print(f"{judge.FAULTS[found[row] - 1]}: {move}", file=sys.stderr)
        counts += np.bincount(found, minlength=len(counts))
        jumps = moves.on_ground & (rng.random(len(feet)) < 0.1)
        fall = np.where(jumps, 0.5, np.where(moves.on_ground | moves.hit_ceiling, 0, wishes[:, 1] * 0.98))
        feet, on_ground = moves.position, moves.on_ground.copy()
    compare_ticks(world, feet[: walkers // 5], rng)
    return counts


def soak_boxes(seed, walkers=5 * WALKERS, make=box_scene):
    rng = np.random.default_rng(seed)
    world, center = make(rng)
    return wander(world, center, judge.index_world(world, center), INSIDE, rng, walkers)


def soak_cubes(seed, walkers=5 * WALKERS):
    return soak_boxes(seed, walkers, cube_scene)


def soak_scene(seed, walkers=WALKERS):
    rng = np.random.default_rng(seed)
    world, center = random_scene(rng)
    return wander(world, center, judge.index_world(world, center), INSIDE, rng, walkers)


def soak_level(path, rounds):
    with warnings.catch_warnings(action="ignore"):
        world = load(path)
    center, bounds = np.zeros(3, np.int64), world.bounds
    index, region = judge.index_world(world, center), (bounds.min, bounds.max + (0, 2, 0))
    return sum(wander(world, center, index, region, np.random.default_rng(seed)) for seed in range(rounds))
