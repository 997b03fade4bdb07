"""Searches against scipy's Dijkstra on the same graph, building the graph against moves, and following."""

import itertools

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from benchmarks.hills import block_hills, heights, mesh_hills
from benchmarks.measure import Row, best_times
from voxelcollide.world import MINECRAFT, Body, Entities, Navigator
from voxelcollide.world._navigation.navigator import cache_of

SIZE = 128
WALKERS = 10_000
EVERYWHERE = 512


def ground(x, z):
    return x + 0.5, np.rint(heights(SIZE)[x, z]), z + 0.5


def as_matrix(navigator):
    """The positions of the graph's places, and its links."""
    graph = cache_of(navigator).graph
    tables, count = vars(graph), graph.place_count
    first, sizes = tables["visits"].memory["exits"][:count].T
    links = np.concatenate([np.arange(start, start + size) for start, size in zip(first, sizes, strict=True)])
    ends, costs = tables["link_places"].memory[links], tables["link_costs"].memory[links].astype(float)
    matrix = csr_array((costs, ends, np.r_[0, np.cumsum(sizes)].astype(np.int32)), shape=(count, count))
    return tables["places"].memory["spot"]["position"][:count], matrix


def search_rows():
    world = block_hills(SIZE)
    navigator, middle = Navigator(world), ground(SIZE // 2, SIZE // 2)
    start, goal = ground(20, 30), ground(100, 80)
    field = navigator.flow_field(middle, max_distance=EVERYWHERE)
    positions, forward = as_matrix(navigator)
    backward = forward.T.tocsr()
    source, target = (np.linalg.norm(positions - point, axis=1).argmin() for point in (start, middle))
    if not np.allclose(dijkstra(backward, indices=target), field.distances(positions)):
        raise RuntimeError("the flow field's distances differ from scipy's")
    fields = best_times(
        lambda: navigator.flow_field(middle, max_distance=EVERYWHERE),
        lambda: dijkstra(backward, indices=target, return_predecessors=True),
        calls=10,
    )
    blocks, cell = itertools.cycle(["stone", "air"]), np.floor(ground(56, 56)).astype(int).tolist()

    def after_edit():
        world.set_block(cell, next(blocks))
        navigator.find_path(start, goal)

    path, theirs, edited = best_times(
        lambda: navigator.find_path(start, goal),
        lambda: dijkstra(forward, indices=source, return_predecessors=True),
        after_edit,
        calls=10,
    )
    note = f"{len(positions):,} places, {forward.nnz:,} links"
    length = navigator.find_path(start, goal).length
    rows = [
        Row(f"flow field, {SIZE} x {SIZE} hills", *fields, "scipy dijkstra", 2, note),
        Row(f"path of {length:.0f} blocks", path, theirs, "scipy dijkstra", 5),
    ]
    return rows, path, edited


def build_row(name, world):
    middle = ground(SIZE // 2, SIZE // 2)
    places = Navigator(world).flow_field(middle, max_distance=EVERYWHERE).points
    rng = np.random.default_rng(0)
    starts, angles = rng.permutation(places), rng.uniform(0, 2 * np.pi, len(places))
    motions = np.stack([0.215 * np.cos(angles), np.full(len(places), -0.08), 0.215 * np.sin(angles)], axis=1)
    build, moves = best_times(
        lambda: Navigator(world).flow_field(middle, max_distance=EVERYWHERE),
        lambda: [world.move_many(Body(), starts, motions) for _ in range(50)],
        rounds=3,
    )
    return Row(f"building a place, {name}", build / len(places), moves / len(places), "50 batched moves", 1)


def following_row():
    """The same crowd takes the same steps: steered, and with the keys that steering has just chosen."""
    world, rng = block_hills(SIZE), np.random.default_rng(0)
    field = Navigator(world).flow_field(ground(SIZE // 2, SIZE // 2), max_distance=EVERYWHERE)
    steered, keyed = Entities(world), Entities(world)
    ids = steered.create_many(rng.permutation(field.points)[:WALKERS], profile=MINECRAFT)
    steered.follow(ids, field)
    for _ in range(20):
        steered.step()
    saved = steered.snapshot()
    steered.step()
    inputs = [steered.get(entity).input for entity in ids]
    keyed.restore(saved)
    keyed.set_inputs(
        ids, **{key: [getattr(each, key) for each in inputs] for key in ("forward", "left", "yaw", "jump")}
    )
    steered.restore(saved)
    times = best_times(steered.step, keyed.step, rounds=15)
    return Row(f"step of {WALKERS:,} followers", *times, "held keys", 1 / 1.25)


def rows():
    searches, path, edited = search_rows()
    blocks = build_row("blocks", block_hills(SIZE))
    allowance = 3 * path + 256 * blocks.ours
    edit = Row("set_block and a path", edited, allowance, "3 paths and a chunk", 1)
    return [*searches, blocks, build_row("mesh", mesh_hills(SIZE)), edit, following_row()]
