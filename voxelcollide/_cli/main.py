"""The `voxelcollide` command. Each subcommand is a module with `add_arguments(parser)` and `run(arguments)`."""

from __future__ import annotations

import argparse
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any, NoReturn

import voxelcollide
from voxelcollide._cli import convert, demo, info, path, view, walk
from voxelcollide._support.terminal import say
from voxelcollide.world import LoadWarning

# The first line of each module's docstring is its help.
COMMANDS: dict[str, ModuleType] = {
    "demo": demo,
    "view": view,
    "walk": walk,
    "path": path,
    "info": info,
    "convert": convert,
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Whatever a user can put right is reported in one line."""
    arguments = _parser().parse_args(argv)
    try:
        with _plain_notices():
            status = int(COMMANDS[arguments.command].run(arguments))
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as with `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except ValueError as error:
        say(f"error: {error}")
    except MemoryError:
        say("error: out of memory")
    except KeyboardInterrupt:
        say("interrupted")
        return 130
    return 1


class _ArgumentParser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)  # or each new option could break a script that abbreviates

    def error(self, message: str) -> NoReturn:
        say(f"error: {message} (see `{self.prog} --help`)")
        raise SystemExit(2)


def _parser() -> argparse.ArgumentParser:
    parser = _ArgumentParser(prog="voxelcollide", description="Boxes that walk through worlds of blocks and triangles.")
    parser.add_argument("--version", action="version", version=f"voxelcollide {voxelcollide.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        summary = (module.__doc__ or "").partition("\n")[0]
        module.add_arguments(commands.add_parser(name, help=summary, description=summary))
    return parser


@contextmanager
def _plain_notices() -> Iterator[None]:
    """Show warnings as single lines on standard error."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", LoadWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        yield
