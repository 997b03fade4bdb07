"""Budgets for entities that are created one by one. Ten times as many must cost at most 12 times as much.

They stand 2 blocks apart, among 100 solids of which one moves before each. One step follows. Memory is the peak that
`tracemalloc` sees.
"""

import tracemalloc

import voxelcollide as vc
from benchmarks.measure import Budget, median_times
from voxelcollide.world import MINECRAFT, Entities, World

FEW, MANY, LIFTS = 1000, 10_000, 100
CUBE = vc.AABB((-0.5, 0, -0.5), (0.5, 1, 0.5))
KINDS = {
    "walkers": {"profile": MINECRAFT},
    "items": {"collider": vc.Sphere((0, 0.1, 0), 0.1), "dynamic": True},
    "crates": {"collider": CUBE, "dynamic": True, "solid": True, "pushable": True},
    "platforms": {"collider": CUBE, "solid": True, "velocity": (0, 0.01, 0)},
    "arrows": {"projectile": True, "gravity": 0.05},
    "triggers": {"collider": CUBE, "trigger": True},
}


def load_level(count, components):
    """A lift among them moves before each is created, and one step follows."""
    world = World()
    world.fill((-2, -1, -2), (101, -1, 2 * count // 50), "stone")
    lifts = [world.add_box(CUBE, (number % 50 * 2 + 1, 3, number // 50 * 2)) for number in range(LIFTS)]
    entities = Entities(world)
    for number in range(count):
        world.move_solid(lifts[number % LIFTS], (0, 0.001, 0))
        entities.create((number % 50 * 2, 0, number // 50 * 2), **components)
    entities.step()


def peak_memory(count, components):
    tracemalloc.start()
    load_level(count, components)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def row(name, components):
    many, few = median_times(lambda: load_level(MANY, components), lambda: load_level(FEW, components), rounds=3)
    most, least = peak_memory(MANY, components), peak_memory(FEW, components)
    if most > 12 * least:
        raise RuntimeError(f"ten times the {name} take {most / least:.1f} times the memory")
    note = f"{many / few:.1f} times the time, {most / least:.1f} times the memory"
    note += f"; {most / MANY:,.0f} B each"
    return Budget(f"each of {MANY:,} {name}", many / MANY, few / FEW, f"each of {FEW:,}", 12 / 10, note)


def rows():
    return [row(*kind) for kind in KINDS.items()]
