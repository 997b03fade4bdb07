"""Where edits go."""

from __future__ import annotations

import itertools
import re
import tempfile
from pathlib import Path

from voxelcollide.world import World


class Saver:
    """Saves to `path` if one was chosen. Otherwise it takes a new file in the current folder, and keeps to it."""

    def __init__(self, world: World, path: Path | None, name: str) -> None:
        self.has_edits = False
        self._world = world
        self._path = path
        self._name = "".join(c if c.isalnum() or c in "-_." else "-" for c in name).strip("-.")[:100] or "world"

    def save(self) -> Path:
        path = self._path or self._unused_path(Path.cwd())
        self._world.save(path)
        self._path = path
        self.has_edits = False
        return path

    def save_with_fallback(self) -> Path:
        """The save on exit. If the usual place cannot be written, it goes to a temporary folder."""
        try:
            return self.save()
        except (OSError, ValueError):  # the latter if a file of another format has appeared there
            self._path = self._unused_path(Path(tempfile.mkdtemp(prefix="voxelcollide-")))
            return self.save()

    def _unused_path(self, folder: Path) -> Path:
        stem = re.sub(r"-edited(-\d+)?$", "", self._name)
        paths = (folder / f"{stem}-edited{f'-{n}' if n > 1 else ''}.vcw" for n in itertools.count(1))
        return next(path for path in paths if not path.exists())
