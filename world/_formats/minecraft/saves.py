"""Where the files of a save are: in a folder, or in a zip archive."""

from __future__ import annotations

import contextlib
import encodings.cp437  # noqa: F401 - or zipfile would import it later, unseen by a fork
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import BinaryIO, NamedTuple, Protocol

from voxelcollide.world._formats.minecraft.chunks import BEFORE_ANVIL
from voxelcollide.world._formats.problems import (
    BEDROCK_REFUSAL,
    MAX_FILE_BYTES,
    MAX_UNPACKED_BYTES,
    BadFile,
    check_limit,
    quoted,
)

REGION_NAME = re.compile(r"r\.(-?\d{1,9})\.(-?\d{1,9})\.mca", re.IGNORECASE)

_PLACES = ("region", "dimensions/minecraft/overworld/region", ".")
_OTHER_DIMENSION = re.compile(r"DIM-?\d+|dimensions")
_NO_REGIONS = "but no Minecraft save: it has no region files such as region/r.0.0.mca"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


class SaveFile(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def unpacked_size(self) -> int:
        """How many bytes `open` unpacks into memory."""

    def head(self, size: int) -> bytes: ...

    def open(self) -> BinaryIO: ...


class Save(NamedTuple):
    files: Mapping[str, SaveFile]  # those in the folder of regions, by name
    settings: SaveFile | None  # level.dat


class DiskFile:
    unpacked_size = 0

    def __init__(self, path: Path) -> None:
        self._path = path

    @property
    def size(self) -> int:
        return self._path.stat().st_size

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def open(self) -> BinaryIO:
        return self._path.open("rb")


class _ZippedFile:
    def __init__(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
        self.size = self.unpacked_size = member.file_size
        self._archive = archive
        self._member = member

    def head(self, size: int) -> bytes:
        if self._member.flag_bits & 1:
            raise BadFile("it is encrypted; unpack the archive first")
        # For the other methods, zipfile puts no bound on what one read unpacks.
        if self._member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadFile("it is compressed by another method than deflate; unpack the archive first")
        with _as_damaged_zip():
            if self._member.header_offset < 0:
                raise zipfile.BadZipFile("a file starts before the archive")
            with self._archive.open(self._member) as stream:
                return stream.read(size)

    def open(self) -> BinaryIO:
        """Unpacked whole, since each seek backward would unpack it again."""
        check_limit(self.size, MAX_UNPACKED_BYTES, "bytes")
        return io.BytesIO(self.head(self.size))


def file_at(path: Path) -> SaveFile | None:
    return DiskFile(path) if path.is_file() else None


@contextlib.contextmanager
def open_save(path: Path) -> Iterator[Save]:
    if path.is_dir():
        yield _save_in_folder(path)
        return
    check_limit(path.stat().st_size, MAX_FILE_BYTES, "bytes", "; unpack it first")
    with _as_damaged_zip():
        archive = zipfile.ZipFile(path)
    with archive:
        yield _save_in_archive(archive)


def _save_in_folder(folder: Path) -> Save:
    for place in (folder / name for name in _PLACES if (folder / name).is_dir()):
        files = {path.name: file for path in place.iterdir() if (file := file_at(path))}
        if any(map(REGION_NAME.fullmatch, files)):
            return Save(files, file_at(folder / "level.dat"))
        if any(name.endswith(".mcr") for name in files):
            raise BadFile(BEFORE_ANVIL)
    raise BadFile(BEDROCK_REFUSAL if (folder / "db").is_dir() else f"it is a folder, {_NO_REGIONS}")


def _save_in_archive(archive: zipfile.ZipFile) -> Save:
    """The save may lie in a folder of the archive, beside its other dimensions, backups and notes."""
    folders: dict[PurePosixPath, dict[str, SaveFile]] = {}
    for member in archive.infolist():
        path = PurePosixPath(member.filename.replace("\\", "/"))
        folders.setdefault(path.parent, {})[path.name] = _ZippedFile(archive, member)
    roots = {
        folder: _root_of(folder)
        for folder, files in folders.items()
        if folder.name not in ("entities", "poi") and any(map(REGION_NAME.fullmatch, files))
    }
    if not roots:
        if any(name.endswith(".mcr") for files in folders.values() for name in files):
            raise BadFile(BEFORE_ANVIL)
        is_bedrock = any(folder.name == "db" and "CURRENT" in files for folder, files in folders.items())
        raise BadFile(BEDROCK_REFUSAL if is_bedrock else f"it is a zip archive, {_NO_REGIONS}; unpack it first")
    settings = {folder: folders.get(root, {}).get("level.dat") for folder, root in roots.items()}
    ranks = {
        folder: (any(map(_OTHER_DIMENSION.fullmatch, root.parts)), settings[folder] is None, len(root.parts))
        for folder, root in roots.items()
    }
    best, *others = sorted(roots, key=lambda folder: (ranks[folder], folder.name != "region", len(folder.parts)))
    for other in others:
        if ranks[other] == ranks[best] and roots[other] != roots[best]:
            raise BadFile(
                f"it holds several saves, such as {quoted(roots[best])} and {quoted(roots[other])}; unpack it first"
            )
    return Save(folders[best], settings[best])


def _root_of(regions: PurePosixPath) -> PurePosixPath:
    """The save that a folder of regions belongs to."""
    depth = max(len(PurePosixPath(place).parts) for place in _PLACES if place == "." or regions.match(place))
    return regions.parents[depth - 1] if depth else regions


@contextlib.contextmanager
def _as_damaged_zip() -> Iterator[None]:
    try:
        yield
    except _ZIP_ERRORS as error:
        raise BadFile(f"its zip data is truncated or damaged: {quoted(error)}") from None
