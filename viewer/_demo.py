"""Let walkers wander through a generated world of blocks and mesh ramps."""

from __future__ import annotations

import argparse

from voxelcollide.viewer._demo_world import demo_world
from voxelcollide.viewer._walk import add_walk_arguments, walk_and_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_walk_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    return walk_and_report(demo_world(), arguments)
