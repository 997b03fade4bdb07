"""The disk cache of machine code.

numba's own cache is keyed on one file, so it gives stale answers when a helper in another file changes, and it loads
damaged code unchecked. This one is keyed on every kernel source and carries a checksum.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import shutil
import sys
import time
import uuid
from pathlib import Path

_SOURCES = Path(__file__).parent.parent
_DIGEST_SIZE = hashlib.sha256().digest_size
_UNUSED_SECONDS = 30 * 24 * 3600


def read(platform: str, name: str) -> bytes | None:
    """What `write` stored, or None when it is missing or damaged."""
    for folder in _folders(platform):
        with contextlib.suppress(OSError):
            stored = (folder / name).read_bytes()
            if hashlib.sha256(stored[_DIGEST_SIZE:]).digest() == stored[:_DIGEST_SIZE]:
                return stored[_DIGEST_SIZE:]
    return None


def write(platform: str, name: str, payload: bytes) -> None:
    """Store `payload` in the first writable folder, if any. Other processes see all of it or none."""
    for folder in _folders(platform):
        partial = folder / f"{name}.{uuid.uuid4().hex}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(hashlib.sha256(payload).digest() + payload)
            partial.replace(folder / name)
        except OSError:
            with contextlib.suppress(OSError):
                partial.unlink()
        else:
            _remove_old_folders(folder.parent)
            return


def _fingerprint() -> bytes:
    """A hash of the kernels' source, or of their bytecode if that is all there is. Empty if neither can be read."""
    files = sorted(_SOURCES.rglob("*.py")) or sorted(_SOURCES.rglob("*.pyc"))
    try:
        return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest() if files else b""
    except OSError:
        return b""


_IMPORTED = _fingerprint()


def _folders(platform: str) -> list[Path]:
    # After an upgrade under a running program, no key describes the code that it has loaded.
    if not _IMPORTED or _fingerprint() != _IMPORTED:
        return []
    digest = hashlib.sha256(platform.encode() + _IMPORTED)
    return [root / f"kernels-{digest.hexdigest()[:20]}" for root in _roots()]


def _roots() -> list[Path]:
    if chosen := os.environ.get("VOXELCOLLIDE_CACHE_DIR"):
        return [Path(chosen)]
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen) / "voxelcollide"]
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    user = Path(os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or usual))
    return [_SOURCES / "__pycache__", *([user / "voxelcollide"] if user.is_absolute() else [])]


def _remove_old_folders(root: Path) -> None:
    for folder in root.glob("kernels-" + "[0-9a-f]" * 20):
        with contextlib.suppress(OSError):
            if time.time() - folder.stat().st_mtime > _UNUSED_SECONDS:
                shutil.rmtree(folder)
