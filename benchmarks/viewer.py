"""The viewer: meshing a chunk, Python's share of a frame, and the frame rate."""

import math
import statistics
import time

from benchmarks.measure import Row
from tests.support.scenes import SAMPLES
from voxelcollide.viewer import DisplayError, Game
from voxelcollide.viewer._gl.display import open_window, prepare_display
from voxelcollide.viewer._play.director import Director
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._playground import Playground
from voxelcollide.viewer._render.blocks.terrain import Terrain
from voxelcollide.viewer._render.camera import Camera
from voxelcollide.world import Entities, generate_terrain, load

REGION = SAMPLES / "mca" / "1.21.1" / "r.0.0.mca"
SIZE = 1280, 720
FRAME = 1 / 60


def rows() -> list[Row]:
    found = [_meshing("generated terrain", generate_terrain(0)), *_frames("the playground", _playground())]
    if REGION.is_file():
        region = load(REGION)
        found += [_meshing("the sample region", region)]
        found += _frames("the sample region", Play(region, Entities(region), Options()))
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
    note = f"mean of {len(sizes)} chunks with {statistics.mean(sizes):,.0f} quads each; the goal is under 1 ms"
    return Row(f"Mesh a chunk of {name}", best / len(sizes), note=note)


def _frames(name, play):
    """A player runs and jumps in circles, from the first frame on, while the chunks around are still being meshed."""
    for key in "w", "space", "right":
        play.controls.press(key, 0)
    director, times = Director(play), []
    for _ in range(600):
        start = time.perf_counter()
        play.update(FRAME)
        director.compose(SIZE, FRAME)
        times.append(time.perf_counter() - start)
    note = f"drawing excluded; mean of 600 frames, 99% under {statistics.quantiles(times, n=100)[-1] * 1000:.1f} ms"
    return [Row(f"Python time of a frame in {name}", statistics.mean(times), note=note), *_drawn_frames(name, play)]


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
        director, times = Director(play), []
        renderer, framebuffer = Renderer(director), offscreen_framebuffer(SIZE)
        for _ in range(17):
            play.update(3 / 16)  # a full turn in all
            start = time.perf_counter()
            renderer.draw(director.compose(SIZE, FRAME, budget=math.inf), framebuffer)
            gl.glFinish()
            times.append(time.perf_counter() - start)
    finally:
        window.close()
    seconds = statistics.mean(times[1:])  # the first meshes the world
    how = "software rendering" if is_software else "on the graphics card"
    return [Row(f"Draw a frame of {name}", seconds, note=f"{1 / seconds:.0f} frames a second at 1280 x 720, {how}")]
