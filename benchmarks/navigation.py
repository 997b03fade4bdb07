"""Searches against Recast and against scipy's Dijkstra, and budgets for first fields, edits and following.

The budgets run on the hills, 128 wide, on Recast's two demo levels, and on three sample regions. A first field starts
with an empty graph, and reaches 64 blocks. The edit is beside a short path, among posts in 15% of the cells. Followers
are timed beside the same crowd with the same keys held. One that is in water, or beside a drop, must find the nearest
segment in each tick, which can cost as much as the tick.

By `perf`, about four fifths of a first path on nav_test.obj is the mover, which tries links and rehearses the path.
"""

import itertools
import math
import random
import shutil
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from benchmarks.hills import block_hills, heights, mesh_hills, wild_hills
from benchmarks.javascript import node
from benchmarks.measure import Budget, Row, median_times
from tests.support.scenes import SAMPLES
from voxelcollide.world import MINECRAFT, Entities, Navigator, World, find_spawn, load
from voxelcollide.world._navigation.navigator import cache_of

SIZE = 128
WALKERS = 10_000
EVERYWHERE = 512
# The ends of a long path on each of Recast's own levels, and the least ratio of its build's time to our first path's.
LEVELS = {
    "nav_test.obj": ((-0.5, 15.2, 16.5), (16.5, -2.4, -8.6), 1 / 3),
    "undulating.obj": ((5000.5, 0.6, 5097.5), (5050, 0, 5043.7), 1),
}
REGIONS = ("1.11.2", "1.13.2", "1.21.1")
DETOUR_PATHS = 100  # in one task of recast.js


def ground(x, z):
    return x + 0.5, np.rint(heights(SIZE)[x, z]), z + 0.5


def as_matrix(navigator):
    """The positions of the graph's nodes, and the links to them that no search has refuted."""
    graph = cache_of(navigator).graph
    tables, count = vars(graph), graph.node_count
    visits = tables["visits"].memory[:count]
    sizes = visits["entry_count"]
    links = np.concatenate(
        [np.arange(first, first + size) for first, size in zip(visits["first_entry"], sizes, strict=True)]
    )
    ends, costs = tables["link_nodes"].memory[links], tables["link_costs"].memory[links].astype(float)
    return visits["position"], csr_array(
        (costs, ends, np.r_[0, np.cumsum(sizes)].astype(np.int32)), shape=(count, count)
    )


def search_rows():
    world = block_hills(SIZE)
    navigator, middle = Navigator(world), ground(SIZE // 2, SIZE // 2)
    start, goal = ground(20, 30), ground(100, 80)
    field = navigator.flow_field(middle, max_distance=EVERYWHERE)
    positions, backward = as_matrix(navigator)
    forward = backward.T.tocsr()
    source, target = (np.linalg.norm(positions - point, axis=1).argmin() for point in (start, middle))
    if not np.allclose(dijkstra(backward, indices=target), field.distances(positions), rtol=0.09):  # ours cuts corners
        raise RuntimeError("the flow field's distances differ from scipy's")
    fields = median_times(
        lambda: navigator.flow_field(middle, max_distance=EVERYWHERE),
        lambda: dijkstra(backward, indices=target, return_predecessors=True),
        calls=10,
    )
    paths = median_times(
        lambda: navigator.find_path(start, goal),
        lambda: dijkstra(forward, indices=source, return_predecessors=True),
        calls=10,
    )
    note = f"{len(positions):,} places, {forward.nnz:,} links"
    length = navigator.find_path(start, goal).length
    return [
        Row(f"flow field, {SIZE} x {SIZE} hills", *fields, "scipy dijkstra", 2, note),
        Row(f"path of {length:.0f} blocks", *paths, "scipy dijkstra", 5),
    ]


def recast_rows(name):
    world, (start, goal, target) = load(SAMPLES / "obj" / name), LEVELS[name]
    navigator = Navigator(world)
    length = navigator.find_path(start, goal).length
    level = {
        "corners": np.concatenate([solid.mesh.triangles for solid in world.solids]).ravel().tolist(),
        "start": start,
        "goal": goal,
        "width": MINECRAFT.width,
        "height": MINECRAFT.height,
        "step": MINECRAFT.step_height,
        "slope": MINECRAFT.max_slope,
    }
    with node("recast.js", level) as ask:
        for task in ["build"] * 3 + ["paths"] * 3:  # for Node's compiler
            theirs = np.array(ask(task))
        first = median_times(lambda: Navigator(world).find_path(start, goal), partial(ask, "build"))
        again, detour = median_times(partial(navigator.find_path, start, goal), partial(ask, "paths"))
    reach = f"is {np.linalg.norm(np.diff(theirs, axis=0), axis=1).sum():.0f}"
    lengths = (
        f"{length:.0f} blocks; Detour's {reach if math.dist(theirs[-1], goal) < 1 else 'stops short, with no drops'}"
    )
    return [
        Row(f"first path, {name}", *first, "Recast's build", target),
        Row(f"later path, {name}", again, detour / DETOUR_PATHS, "Detour", note=lengths),
    ]


def first_field_row(name, world, goal):
    places = len(Navigator(world).flow_field(goal).points)
    (time,) = median_times(lambda: Navigator(world).flow_field(goal), rounds=5)
    return Budget(f"first flow field, {name}", time, note=f"{places:,} places")


def search_after_edit(block):
    """Among posts in 15% of the cells, a block comes or goes beside the path."""
    chance, world, names = random.Random(1), World(), itertools.cycle(["stone", "air"])
    world.fill((0, -1, 0), (31, -1, 31), "stone")
    for x, z in itertools.product(range(32), repeat=2):
        if chance.random() < 0.15:
            world.fill((x, 0, z), (x, 1, z), block)
    navigator = Navigator(world)

    def search():
        world.set_block((8, 0, 7), next(names))
        navigator.find_path((4.5, 0, 4.5), (12.5, 0, 12.5))

    return search


def edit_rows():
    cubes, *others = median_times(*map(search_after_edit, ["stone", "oak_fence", "bamboo"]), calls=10)
    return [
        Budget(f"set_block and a path, among {name}", time, cubes, "among cubes", 10)
        for name, time in zip(["fences", "bamboo"], others, strict=True)
    ]


def following_row(name, world, goal):
    """The same crowd takes the same step: steered, and with the keys that steering has chosen for it."""
    field = Navigator(world).flow_field(goal, max_distance=EVERYWHERE)
    steered, keyed = Entities(world), Entities(world)
    places = np.random.default_rng(0).permutation(field.points)
    ids = steered.create_many(places[: min(WALKERS, len(places) * 5 // 8)], profile=MINECRAFT)
    steered.follow(ids, field)
    for _ in range(20):
        steered.step()
    saved = steered.snapshot()
    steered.step()
    inputs = [steered.get(entity).input for entity in ids]
    keyed.restore(saved)
    keyed.set_inputs(ids, inputs)
    steered.restore(saved)
    times = median_times(steered.step, keyed.step, rounds=15)
    return Budget(f"step of {len(ids):,} followers, {name}", *times, "held keys", 1.4)


def rows():
    middle, found = ground(SIZE // 2, SIZE // 2), search_rows()
    worlds = {"block hills": block_hills(SIZE), "wild hills": wild_hills(SIZE), "mesh hills": mesh_hills(SIZE)}
    goals = dict.fromkeys(worlds, middle)
    if SAMPLES.is_dir():
        found += [row for name in LEVELS if shutil.which("node") and shutil.which("npm") for row in recast_rows(name)]
        real = {name: load(SAMPLES / "obj" / name) for name in LEVELS}
        real |= {f"region of {name}": load(SAMPLES / "mca" / name) for name in REGIONS}
        worlds, goals = (
            worlds | real,
            goals | {name: find_spawn(world, near=world.spawn) for name, world in real.items()},
        )
    found += [first_field_row(name, world, goals[name]) for name, world in worlds.items()]
    crowds = [name for name in ("block hills", "mesh hills", "region of 1.13.2") if name in worlds]
    return [*found, *edit_rows(), *(following_row(name, worlds[name], goals[name]) for name in crowds)]
