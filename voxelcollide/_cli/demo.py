"""Open a playground of blocks, meshes and mobs. With no display, let walkers wander through it instead."""

from __future__ import annotations

import argparse

from voxelcollide._cli.view import add_window_arguments, prepare_window, window_options
from voxelcollide._cli.walk import add_walk_arguments, walk_and_report
from voxelcollide._support.terminal import say
from voxelcollide.viewer import _run
from voxelcollide.viewer._gl.display import DisplayError
from voxelcollide.viewer._playground import FACING, Playground, build_world


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--headless", action="store_true", help="run the walk, as any of the next five options does")
    add_walk_arguments(parser)
    parser.set_defaults(**dict.fromkeys(_walk_defaults()))  # None, so that `run` can tell which were given
    add_window_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    defaults = _walk_defaults()
    omitted = {name: default for name, default in defaults.items() if getattr(arguments, name) is None}
    vars(arguments).update(omitted)
    if arguments.headless or len(omitted) < len(defaults):
        if arguments.screenshot:
            raise ValueError("--screenshot shows the playground, so it cannot go with the options of the headless walk")
        return walk_and_report(build_world(), arguments)
    try:
        prepare_window(arguments)
    except DisplayError as error:
        if arguments.screenshot:
            raise
        say(f"{error}. Running the headless walk.")
        return walk_and_report(build_world(), arguments)
    playground = Playground()
    options = window_options(playground.world, arguments, FACING)
    player = playground.add_player()
    _run.run(playground.world, playground.entities, playground.tick, title="playground", player=player, **options)
    return 0


def _walk_defaults() -> dict[str, object]:
    parser = argparse.ArgumentParser()
    add_walk_arguments(parser)
    return vars(parser.parse_args([]))
