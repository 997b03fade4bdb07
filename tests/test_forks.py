"""A child that is forked while another thread is at work never waits for that thread."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.public_api import PACKAGES

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork")

# `pause` holds a thread still until the fork is over, or until the fork has been waiting for it for a while.
START = """
import io, os, signal, sys, threading
import numpy as np
import voxelcollide as vc
from voxelcollide.world import *

reached, forked = threading.Event(), threading.Event()
world = World()
world.fill((0, 0, 0), (3, 0, 3), "stone")

def pause():
    if threading.current_thread() is not threading.main_thread() and not reached.is_set():
        reached.set()
        forked.wait(0.2)

def fork_in(where, work):
    def trace(frame, event, argument):
        code = frame.f_code
        if where == (frame.f_globals.get("__name__") if code.co_name == "<module>" else code.co_qualname):
            pause()

    thread = threading.Thread(target=lambda: (sys.settrace(trace), work()))
    thread.start()
    assert reached.wait(10), "the thread never got there"
    if not (child := os.fork()):
        signal.alarm(20)
        work()
        again = threading.Thread(target=work)  # it finds no lock left held by the fork itself
        again.start()
        again.join()
        os._exit(0)
    forked.set()
    thread.join()
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
STL = "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n"
CASES = {
    "a table's cached property": """
from voxelcollide.kernels.runtime import Table
fork_in("Table._view", lambda: len(Table(float, np.zeros(3))))""",
    "a profile's cached property": 'fork_in("Profile.body", lambda: Profile().body)',
    "the import of the writer": 'fork_in("voxelcollide.world._formats.vcw.writer", lambda: world.save("a.vcw"))',
    "the import of the readers": 'fork_in("voxelcollide.world._formats.vox", lambda: load("floor.stl"))',
    "the import of a codec": 'fork_in("encodings.utf_32", lambda: load("marked.stl"))',
    "an import that makes a logger": """
world.save("a.vcw")
fork_in("tqdm.cli", lambda: load("a.vcw", progress=True))""",
    "a progress bar": """
world.save("a.vcw")
fork_in("tqdm._get_free_pos", lambda: load("a.vcw", progress=True))""",
    "an import by numpy": """
sys.modules.pop("numpy.random", None), vars(np).pop("random", None)
fork_in("numpy.random", lambda: np.random.default_rng(0))""",
    "the mesher's table": """
from voxelcollide.viewer import mesh_chunk
fork_in("LookTable._add_block", lambda: mesh_chunk(world, (0, 0, 0)))""",
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_a_child_repeats_what_another_thread_was_in_the_middle_of(case, tmp_path):
    (tmp_path / "floor.stl").write_text(STL)
    (tmp_path / "marked.stl").write_text(STL, encoding="utf-32")
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", START + CASES[case]]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    assert "Exception" not in result.stderr


def unguarded_imports(node, in_function=False):
    if isinstance(node, ast.With) and "forks.importing" in map(ast.unparse, node.items):
        return
    if in_function and isinstance(node, (ast.Import, ast.ImportFrom)):
        yield node.lineno
    for child in ast.iter_child_nodes(node):
        yield from unguarded_imports(child, in_function or isinstance(node, ast.FunctionDef))


def test_a_fork_waits_for_every_import_inside_a_function():
    """The loader's run while the package itself is imported, and those of forks.py run before a fork."""
    paths = {path for package in PACKAGES for path in Path(package.__file__).parent.rglob("*.py")}
    found = {path.name for path in paths if any(unguarded_imports(ast.parse(path.read_text(encoding="utf-8"))))}
    assert found == {"loader.py", "forks.py"}
