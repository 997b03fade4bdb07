"""Walkers on the block hills, against two libraries that Node runs: voxel-aabb-sweep and prismarine-physics.

One Node process serves the whole run and takes turns with us. Each request is a loop over all walkers, so the peers pay
for no call from Python. The first run installs them into build/node.
"""

import contextlib
import json
import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.hills import BOTTOM, SIZE, block_hills, heights
from benchmarks.measure import Budget, Row, median_times
from benchmarks.movement import STEPS, WALKERS, our_walk
from voxelcollide.world import MINECRAFT, Body, Character, Entities, Input

SOURCES = Path(__file__).parent / "node"
INSTALLED = Path(__file__).parent.parent / "build" / "node"
SWEEP, PRISMARINE = "voxel-aabb-sweep", "prismarine-physics"
BODY = Body(step_height=0)  # voxel-aabb-sweep has no step
WARM_UP = 5  # rounds, for Node's compiler
ROUNDS = 12
# At a corner the order of the axes decides, and each of the three has its own. So not every walker can agree.
LEAST_AGREEMENT = 0.95


@contextlib.contextmanager
def node(script, scene):
    """A function that has Node do a task of a script in node/, and returns its answer."""
    INSTALLED.mkdir(parents=True, exist_ok=True)
    shutil.copy(SOURCES / "package.json", INSTALLED)
    install = [shutil.which("npm"), "install", "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run(install, cwd=INSTALLED, check=True, stdout=subprocess.DEVNULL)
    variables = os.environ | {"NODE_PATH": str(INSTALLED / "node_modules")}
    command = ["node", SOURCES / script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=variables) as process:

        def ask(task):
            print(task, file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise RuntimeError(f"Node stopped during {task!r}")
            return json.loads(answer)

        print(json.dumps(scene), file=process.stdin)
        yield ask


def race(ask, task, peer_name, tolerance, ours):
    """`ours` maps the name of each row to a function that does the task, and returns the end positions."""
    for _ in range(WARM_UP):
        ask(task)
    expected = np.array(ask(f"{task}Ends"))
    shares = [(np.abs(np.reshape(run(), (-1, 3)) - expected).max(axis=1) <= tolerance).mean() for run in ours.values()]
    if min(shares) < LEAST_AGREEMENT:
        raise RuntimeError(f"only {min(shares):.0%} end where they do in {peer_name}, so the work is not the same")
    peer, *times = (t / (WALKERS * STEPS) for t in median_times(partial(ask, task), *ours.values(), rounds=ROUNDS))
    return [
        Row(name, time, peer, peer_name, target, f"{share:.1%} end within {tolerance:g} of the peer's")
        for name, time, share, target in zip(ours, times, shares, (None, 1), strict=True)
    ]


def our_moves(world, steps):
    calls = [(tuple(f), tuple(m)) for step in steps for f, m in zip(*(part.tolist() for part in step), strict=True)]
    return {
        "move, cubes": lambda: [world.move(BODY, feet, motion).position for feet, motion in calls],
        "move_many, cubes, per body": lambda: [world.move_many(BODY, *step).position for step in steps],
    }


def our_ticks(world, starts, yaws, jumps):
    keys = [Input(forward=1, yaw=yaw, jump=jump) for yaw, jump in zip(yaws, jumps, strict=True)]

    def walk(feet, held):
        player = Character(world, feet)
        for _ in range(STEPS):
            player.tick(held)
        return player.position

    def crowd():
        entities = Entities(world)
        ids = entities.create_many(starts, profile=MINECRAFT, mask=0)  # the peer's players do not push each other
        entities.set_inputs(ids, forward=1, yaw=yaws, jump=jumps)
        for _ in range(STEPS):
            entities.step()
        return entities.get_positions(ids)

    return {"Character.tick": lambda: list(map(walk, starts, keys)), "Entities.step, per walker": crowd}


def rows():
    world = block_hills()
    steps = our_walk(world)[0]
    starts, yaws = steps[0][0].tolist(), np.linspace(0, 360, WALKERS).tolist()
    jumps = [yaw < 180 for yaw in yaws]
    moves, ticks = our_moves(world, steps), our_ticks(world, starts, yaws, jumps)
    if not (shutil.which("node") and shutil.which("npm")):
        ours = moves | ticks
        times = median_times(*ours.values(), rounds=ROUNDS)
        note = "no peer: Node and npm are not installed"
        return [Budget(name, time / (WALKERS * STEPS), note=note) for name, time in zip(ours, times, strict=True)]
    scene = {
        "size": SIZE,
        "bottom": BOTTOM,
        "heights": np.rint(heights(SIZE)).ravel().tolist(),
        "width": BODY.width,
        "height": BODY.height,
        "moves": np.concatenate([np.hstack(step) for step in steps]).tolist(),
        "players": [{"feet": f, "yaw": y, "jump": j} for f, y, j in zip(starts, yaws, jumps, strict=True)],
        "ticks": STEPS,
    }
    with node("peers.js", scene) as ask:
        return [*race(ask, "sweep", SWEEP, 1e-9, moves), *race(ask, "tick", PRISMARINE, 0.2, ticks)]
