"""The viewer accepts, and advises, the releases of pyglet that the package asks for."""

import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from voxelcollide.viewer import DisplayError
from voxelcollide.viewer._gl.display import prepare_display

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
(REQUIRED,) = PROJECT["optional-dependencies"]["viewer"]


@pytest.mark.parametrize("version", ["1.5.31", "2.0.21", "2.1.0", "2.1.2", "2.1.18", "2.1.19", "2.10.0", "3.0.dev1"])
def test_the_version_is_judged_as_pip_judges_it(version, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyglet", SimpleNamespace(version=version, options=SimpleNamespace(headless=True)))
    with pytest.raises(DisplayError) as error:
        prepare_display(offscreen=False)
    assert ("no display" if version in Requirement(REQUIRED).specifier else REQUIRED) in str(error.value)
