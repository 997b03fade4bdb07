"""Budgets for the viewer: meshing a chunk, Python's share of a frame, the frame rate, and what changes add to it."""

import contextlib
import math
import statistics
import time

from benchmarks.measure import Budget, median_times
from tests.support.scenes import SAMPLES
from voxelcollide import AABB, rotation_matrix
from voxelcollide.viewer import DisplayError, Game, mesh_chunk
from voxelcollide.viewer._gl.display import open_window, prepare_display
from voxelcollide.viewer._play.composer import FrameComposer
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._playground import Playground
from voxelcollide.viewer._render.blocks.terrain import Terrain
from voxelcollide.viewer._render.camera import Camera
from voxelcollide.world import Entities, World, generate_terrain, load

REGION = SAMPLES / "mca" / "1.21.1" / "r.0.0.mca"
SIZE = 1280, 720
FRAME = 1 / 60
MOST_FOR_A_CHUNK = 1e-3
MOST_FOR_CHANGES = 1.3  # times the cost of a frame in which nothing changes


def rows():
    found = [_meshing("generated terrain", generate_terrain(0)), _arrays(generate_terrain(0))]
    found += _frames("the playground", _playground())
    found += _changing_frames("generated terrain", lambda: generate_terrain(0))
    if REGION.is_file():
        region = load(REGION)
        found += [_meshing("the sample region", region)]
        found += _frames("the sample region", Play(region, Entities(region), Options()))
        found += _changing_frames("the sample region", lambda: load(REGION))
    return found


def _playground():
    ground = Playground()
    play = Play(ground.world, ground.entities, Options())
    play.on_tick = lambda: ground.tick(Game(play))
    return play


def _meshing(name, world):
    """From a cold start, so reading the cells counts. Time spent on empty meshes is charged to the others."""
    camera, best = Camera(eye=world.spawn, reach=512), math.inf
    for _ in range(3):
        terrain = Terrain(world)
        start = time.perf_counter()
        meshes = terrain.update(camera, math.inf)
        best = min(best, time.perf_counter() - start)
    sizes = [len(mesh.quads) for mesh in meshes.values() if len(mesh.quads)]
    note = f"mean of {len(sizes)} chunks with {statistics.mean(sizes):,.0f} quads each"
    return Budget(f"Mesh a chunk of {name}", best / len(sizes), MOST_FOR_A_CHUNK, "allowed", 1, note)


def _arrays(world):
    chunks = [chunk for chunk in world.chunks() if len(mesh_chunk(world, chunk).indices)]
    (seconds,) = median_times(lambda: [mesh_chunk(world, chunk) for chunk in chunks], rounds=3)
    return Budget("mesh_chunk, generated terrain", seconds / len(chunks), note=f"mean of {len(chunks)} chunks")


def _frames(name, play):
    """A player runs and jumps in circles, from the first frame on, while the chunks around are still being meshed."""
    for key in "w", "space", "right":
        play.controls.press(key)
    composer, times = FrameComposer(play), []
    for _ in range(600):
        start = time.perf_counter()
        play.update(FRAME)
        composer.compose(SIZE, FRAME)
        times.append(time.perf_counter() - start)
    note = f"drawing excluded; mean of 600 frames, 99% under {statistics.quantiles(times, n=100)[-1] * 1000:.1f} ms"
    return [Budget(f"Python time of a frame in {name}", statistics.mean(times), note=note), *_drawn_frames(name, play)]


def _drawn_frames(name, play):
    try:
        is_software = prepare_display(offscreen=True)
    except DisplayError:
        return []
    from pyglet import gl

    from voxelcollide.viewer._gl.renderer import Renderer
    from voxelcollide.viewer._gl.screenshot import offscreen_framebuffer

    window = open_window((64, 64))
    try:
        composer, times = FrameComposer(play), []
        renderer, framebuffer = Renderer(composer), offscreen_framebuffer(SIZE)
        for _ in range(17):
            play.update(3 / 16)  # a full turn in all
            start = time.perf_counter()
            renderer.draw(composer.compose(SIZE, FRAME, budget=math.inf), framebuffer)
            gl.glFinish()
            times.append(time.perf_counter() - start)
    finally:
        window.close()
    seconds = statistics.mean(times[1:])  # the first meshes the world
    how = "software rendering" if is_software else "on the graphics card"
    return [Budget(f"Draw a frame of {name}", seconds, note=f"{1 / seconds:.0f} frames a second at 1280 x 720, {how}")]


def _changing_frames(name, make_world):
    """Every frame follows a tick, which is the worst case: at 60 frames a second, two in three have no edit to show."""
    try:
        prepare_display(offscreen=True)
    except DisplayError:
        return []
    changes = {
        "one set_block a tick": [_edit],
        "a turning solid": [_turn],
        "one set_block a tick and a turning solid": [_edit, _turn],
        "a turning ship of 1,000 blocks": [_sail],
    }
    with contextlib.ExitStack() as windows:
        frames = [_frame_drawer(make_world(), each, windows) for each in ([], *changes.values())]
        still, *changing = median_times(*frames, calls=4, rounds=5)
    return [
        Budget(f"A frame of {name} with {what}", seconds, still, "a still world", MOST_FOR_CHANGES, "tick included")
        for what, seconds in zip(changes, changing, strict=True)
    ]


def _frame_drawer(world, changes, windows):
    """A function that runs one tick and draws one frame, in a context of its own. A platform floats in view."""
    from pyglet import gl

    from voxelcollide.viewer._gl.renderer import Renderer
    from voxelcollide.viewer._gl.screenshot import offscreen_framebuffer

    platform = world.add_box(AABB((-4, 0, -4), (4, 0.5, 4)), world.spawn + (0, 3, 10))
    play = Play(world, Entities(world), Options())
    play.on_tick = lambda: [change(world, platform, play.ticks) for change in changes]
    window = open_window((64, 64))
    windows.callback(window.close)
    composer = FrameComposer(play)
    renderer, framebuffer = Renderer(composer), offscreen_framebuffer(SIZE)

    def draw():
        window.switch_to()
        play.update(play.tick_seconds)
        renderer.draw(composer.compose(SIZE, FRAME, budget=math.inf), framebuffer)
        gl.glFinish()

    draw()  # which meshes the world
    return draw


def _edit(world, platform, ticks):
    """A row of blocks appears and vanishes in front of the player, one block at a time."""
    x, y, z = map(math.floor, world.spawn)
    cell = x + ticks % 7 - 3, y + 2, z + 5
    world.set_block(cell, "air" if world.get_block(cell) == "bricks" else "bricks")


def _sail(world, platform, ticks):
    if ticks == 1:
        blocks = World()
        blocks.fill((-5, 0, -10), (4, 4, 9), "oak_planks")
        world.add_blocks(blocks, world.spawn + (0, 8, 30))
    _turn(world, world.solids[-1], ticks)


def _turn(world, platform, ticks):
    world.place_solid(platform, rotation=rotation_matrix((0, 1, 0), 2 * ticks))
