"""Playing the viewer's game without its window."""

from voxelcollide.viewer._play.bindings import bind
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.world import MINECRAFT, TICK_SECONDS, Entities, World


def start(*, bindings=None, as_entity=False, **options):
    world = World()
    world.fill((-8, -1, -8), (8, -1, 24), "stone")
    world.spawn = (0.5, 0, 0.5)
    entities = Entities(world)
    player = entities.create(world.spawn, profile=options.pop("profile", MINECRAFT)) if as_entity else None
    play = Play(world, entities, Options(bindings=bind(bindings or {}), player=player, **options))
    play.controls.captured = True
    return play


def tap(play, *keys):
    for key in keys:
        play.controls.press(key)
        play.controls.release(key)
    play.update(0.001)


def wait(play, ticks):
    for _ in range(ticks):
        play.update(TICK_SECONDS)
