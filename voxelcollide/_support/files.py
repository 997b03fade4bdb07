"""Paths as arguments, and writing a file whole or not at all."""

from __future__ import annotations

import contextlib
import errno
import os
import reprlib
import stat
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

_VCW_START = b"\x89VCW"  # the part of its signature that even a copy as text leaves whole
_IN_USE = 5, 32, 33  # Windows' errors for denied access, a sharing violation and a lock violation
_PAUSES = 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.6  # seconds between tries to replace a file that is in use
# A folder may be closed to reading, and some file systems cannot flush one.
_CANNOT_FLUSH = errno.EACCES, errno.EPERM, errno.EINVAL, errno.EBADF, errno.ENOTSUP, errno.ENOSYS


def checked_path(path: Any, name: str = "path") -> Path:
    if not isinstance(path, (str, os.PathLike)):
        raise TypeError(f"{name} must be a string or a Path, not {reprlib.repr(path)}")
    if not os.fspath(path):
        raise ValueError(f"{name} must not be empty")
    return Path(path)


def output_path(value: Any, name: str, suffix: str) -> Path | None:
    """The absolute form of an optional path to write to. It is checked now, long before the file is written."""
    if value is None:
        return None
    path = checked_path(value, name)
    if path.suffix.lower() != suffix or path.is_dir():
        raise ValueError(f"{name} must be a {suffix} file, not {str(path)!r}")
    if not path.parent.is_dir():
        raise ValueError(f"{name} lies in a folder that does not exist: {str(path.parent)!r}")
    return (save_path(path) if suffix == ".vcw" else path).absolute()


def save_path(value: Any) -> Path:
    """A path to write a .vcw file to. What is there, or at the end of a link there, must be a .vcw file or empty."""
    path = checked_path(value)
    if path.is_file() and path.stat().st_size and not is_vcw(path):
        raise ValueError(f"{str(path)!r} is no .vcw file, so it is not replaced; delete it or use another name")
    return path


def is_vcw(path: Path) -> bool:
    """Whether a file is there that starts as a .vcw file does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_VCW_START)) == _VCW_START


def check_replaceable(path: Path) -> None:
    """Raise if something is at `path` that is no regular file, or is read-only."""
    if path.exists() and not path.is_file():
        raise OSError(errno.EISDIR if path.is_dir() else errno.EINVAL, "Not a regular file", str(path))
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file beside `path`, which takes its place only once it is whole and on the disk."""
    check_replaceable(path)
    target = Path(os.path.realpath(path))  # a link keeps pointing at the file
    temporary = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                _copy_access(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary, target)
        _flush_folder(target.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def _copy_access(old: Path, new: Path) -> None:
    """The mode, group and owner, each as far as this user may set it and the file system has it."""
    status = old.stat()
    with contextlib.suppress(OSError):
        new.chmod(stat.S_IMODE(status.st_mode))
    if sys.platform != "win32":
        for owner, group in (-1, status.st_gid), (status.st_uid, -1):
            with contextlib.suppress(OSError):
                os.chown(new, owner, group, follow_symlinks=False)


def _replace(source: Path, target: Path) -> None:
    """Windows refuses while another program, such as a virus scanner, has either file open."""
    for pause in _PAUSES:
        try:
            os.replace(source, target)
            return
        except OSError as error:
            if getattr(error, "winerror", None) not in _IN_USE:
                raise
        time.sleep(pause)
    os.replace(source, target)


def _flush_folder(folder: Path) -> None:
    """A rename is on the disk only once its folder is. Windows denies opening one."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_FLUSH:
            raise
