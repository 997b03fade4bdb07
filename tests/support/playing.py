"""Playing the viewer's game without its window."""

from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.world import TICK_SECONDS, Entities, World


def start(**options):
    world = World()
    world.fill((-8, -1, -8), (8, -1, 24), "stone")
    world.spawn = (0.5, 0, 0.5)
    play = Play(world, Entities(world), Options(**options))
    play.controls.captured = True
    return play


def tap(play, *keys):
    for key in keys:
        play.controls.press(key, play.seconds)
        play.controls.release(key)
    play.update(0.001)


def wait(play, ticks):
    for _ in range(ticks):
        play.update(TICK_SECONDS)
