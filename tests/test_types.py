"""What a type checker makes of a user's code."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.scenes import DATA

ROOT = Path(__file__).parent.parent


@pytest.mark.slow
def test_mypy_accepts_what_is_right_and_finds_what_is_wrong(tmp_path):
    """With --strict, a line that is marked as wrong and gets no such error is an error too."""
    pytest.importorskip("mypy")
    (tmp_path / "voxelcollide").mkdir()  # in the shape of the installed package
    for part in *(ROOT / "voxelcollide").iterdir(), ROOT / "world", ROOT / "viewer":
        (tmp_path / "voxelcollide" / part.name).symlink_to(part)
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", str(DATA / "user_code.py")]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.stdout.startswith("Success"), result.stdout + result.stderr
