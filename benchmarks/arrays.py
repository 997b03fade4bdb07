"""Budgets for what bots and learners call: sections with a long palette, scattered cells, resets, and streamed land.

The ground is the hills with lakes and plants. A section is 16³ cells of two blocks, and its long palette spells every
state in full. numpy indexes a dense copy of the same cells, with its three index arrays made beforehand. That is the
floor of a look-up and no peer, since nothing can move or collide in the copy. The streamed world has the same blocks,
all loaded. A reset is a `teleport`. The environment's walkers take random actions, and its time includes their
observations.
"""

import itertools
import runpy
from pathlib import Path

import numpy as np

from benchmarks.hills import BOTTOM, SIZE, wild_hills
from benchmarks.measure import Budget, median_times
from voxelcollide.world import MINECRAFT, Entities, World, look_direction
from voxelcollide.world._blocks.minecraft import _table

WALKERS, RESET = 4096, 512
TOP = 7


def protocol_palette():
    """Every block state, spelled in full as a bot's table has it."""
    names = []
    for block, (choices, _, _) in _table()["blocks"].items():
        for values in itertools.product(*choices.values()):
            listed = ",".join(map("=".join, zip(choices, values, strict=True)))
            names.append(f"minecraft:{block}[{listed}]".removesuffix("[]"))
    return names


def section_rows(rng):
    palette, world = protocol_palette(), World()
    used = np.array([palette.index(f"minecraft:{name}") for name in ("stone", "dirt")])
    sections = rng.integers(0, 2, (2, 16, 16, 16))  # they take turns, so that each write is a change

    def writer(ids, names):
        return lambda: [world.set_blocks((0, 0, 0), each, names) for each in ids]

    times = median_times(writer(used[sections], palette), writer(sections, ["stone", "dirt"]), calls=50, rounds=15)
    yield Budget(f"`set_blocks` of a section, with {len(palette):,} names", *(t / 2 for t in times), "with 2", 2)


def cell_rows(rng, world):
    low = np.array([0, BOTTOM, 0])
    dense, names = world.get_blocks(low, (SIZE - 1, TOP, SIZE - 1))
    centers = rng.integers((1, BOTTOM + 1, 1), (SIZE - 1, TOP, SIZE - 1), (WALKERS, 1, 3))
    around = (centers + np.indices((3, 3, 3)).reshape(3, -1).T - 1).reshape(-1, 3)
    scattered = rng.integers(low, (SIZE, TOP + 1, SIZE), around.shape)
    for name, cells in (
        ("27 cells", around[:27]),
        (f"27 around each of {WALKERS:,}", around),
        ("as many at random", scattered),
    ):
        index, (ids, palette) = tuple(np.ascontiguousarray((cells - low).T)), world.get_block_many(cells)
        if not np.array_equal(np.take(palette, ids), np.take(names, dense[index])):
            raise RuntimeError("get_block_many disagrees with the dense array")
        calls = 200_000 // len(cells) + 5
        times = median_times(lambda c=cells: world.get_block_many(c), lambda i=index: dense[i], calls=calls, rounds=15)
        yield Budget(f"`get_block_many`, {name}", *times, "numpy's indexing", 3)
    cells, blocks = scattered[:1000], ["stone", "air"]
    listed = [tuple(cell) for cell in cells.tolist()]
    times = median_times(
        lambda: [world.set_block_many(cells, each, blocks) for each in (0, 1)],
        lambda: [world.set_block(cell, block) for block in blocks for cell in listed],
        calls=10,
    )
    yield Budget("`set_block_many`, each of 1,000 at random", *(time / 2000 for time in times), "`set_block`")


def crowd_in(world):
    rng, entities = np.random.default_rng(1), Entities(world)
    starts = rng.uniform((32, 6, 32), (SIZE - 32, 6, SIZE - 32), (WALKERS, 3))
    walkers = entities.create_many(starts, profile=MINECRAFT, mask=0)
    entities.set_inputs(walkers, forward=1, yaw=rng.uniform(0, 360, WALKERS), jump=True)
    for _ in range(20):
        entities.step()
    return entities, walkers, starts


def crowd_rows(rng, world):
    streamed = World(streamed=True)
    streamed.set_blocks((0, BOTTOM, 0), *world.get_blocks((0, BOTTOM, 0), (SIZE - 1, TOP, SIZE - 1)))
    streamed.set_loaded(itertools.product(range(SIZE // 16), repeat=2))
    (entities, walkers, starts), others = crowd_in(world), crowd_in(streamed)[0]
    times = median_times(others.step, entities.step, calls=5, rounds=15)
    yield Budget(f"a step of {WALKERS:,} walkers in a streamed world", *times, "a plain world")
    rays = look_direction(rng.uniform(0, 360, WALKERS), rng.uniform(10, 80, WALKERS))
    times = median_times(*(lambda w=each: w.raycast_many(starts, rays, 24) for each in (streamed, world)), calls=5)
    yield Budget("a ray from each of them", *(time / WALKERS for time in times), "a plain world")
    chosen = np.sort(rng.choice(WALKERS, RESET, replace=False))
    times = median_times(lambda: entities.teleport(walkers[chosen], starts[chosen]), entities.step, calls=5, rounds=15)
    yield Budget(f"resetting {RESET} of them", *times, "a step", 1)


def loading_rows():
    def loader(side):
        world = World(streamed=True)
        world.set_loaded(np.indices((side, side)).reshape(2, -1).T)
        return lambda: [world.set_loaded((-1, 0), loaded) for loaded in (True, False)]

    times = median_times(loader(100), loader(32), calls=100)
    yield Budget("`set_loaded` among 10,000 columns", *(time / 2 for time in times), "among 1,024")


def environment_rows(rng):
    env = runpy.run_path(str(Path(__file__).parent.parent / "examples" / "parkour_env.py"))["ParkourEnv"](WALKERS)
    env.reset(seed=0)
    actions = itertools.cycle(rng.integers(0, env.single_action_space.n, (50, WALKERS)))
    (time,) = median_times(lambda: env.step(next(actions)), calls=20)
    note = f"{WALKERS / time:,.0f} steps a second in a typical round, with 9 rays and 9 cells each"
    yield Budget(f"parkour_env.py, each of {WALKERS:,}", time / WALKERS, note=note)


def rows():
    rng = np.random.default_rng(0)
    found = [*section_rows(rng), *cell_rows(rng, wild_hills()), *crowd_rows(rng, wild_hills())]
    return [*found, *loading_rows(), *environment_rows(rng)]
