"""The table of file formats. `load`, `file_format`, `identify` and their messages know formats only through it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxelcollide._support.checks import Floats
from voxelcollide._support.forks import cached_property
from voxelcollide.world._formats.compression import GZIP_SIGNATURE
from voxelcollide.world._formats.draft import Draft
from voxelcollide.world._formats.meshes.gltf import read_gltf
from voxelcollide.world._formats.meshes.obj import read_obj
from voxelcollide.world._formats.meshes.stl import binary_size, read_binary_stl, read_text_stl, resembles_uncounted_stl
from voxelcollide.world._formats.minecraft.region import read_region, read_save
from voxelcollide.world._formats.minecraft.saves import open_save
from voxelcollide.world._formats.minecraft.schematics import open_schematic, read_schematic
from voxelcollide.world._formats.minecraft.states import States
from voxelcollide.world._formats.problems import MAX_FILE_BYTES, check_limit
from voxelcollide.world._formats.text import plain_text
from voxelcollide.world._formats.vcw import layout
from voxelcollide.world._formats.vcw.reader import read_vcw
from voxelcollide.world._formats.vox import read_vox


@dataclass(frozen=True)
class FileHead:
    """What a format is recognised by: the first bytes of a file and its whole size, or that it is a folder."""

    data: bytes = b""
    size: int = 0
    is_folder: bool = False

    @cached_property
    def text(self) -> str:
        """The data as plain text, or nothing if it is binary. A little padding with zeros is allowed."""
        text = plain_text(self.data)
        is_binary = "\0" in text[:4096].rstrip("\0") or len(text.rstrip("\0")) < len(text) - 64
        return "" if is_binary else text


@dataclass(frozen=True, kw_only=True)
class FileFormat:
    """How a format is named and recognised. `identify` tries `matches`, then `resembles`, then `suffix`.

    Attributes:
        name: What `file_format` returns.
        labels: What messages call it.
        matches: A conclusive test, such as a signature.
        resembles: A heuristic test, for files that no format matches.
        suffix: Sends a file that nothing recognises to this reader, which can say what is wrong with it.
        variant: For a container of several formats, finds the name to return in place of `name`.
        takes_area: Whether `load` may crop it.
        stores_spawn: Whether the file decides the spawn, so that `load` does not search for one.
    """

    name: str
    labels: tuple[str, ...]
    matches: Callable[[FileHead], bool] | None = None
    resembles: Callable[[FileHead], bool] | None = None
    suffix: str | None = None
    variant: Callable[[Path], str] | None = None
    takes_area: bool = False
    stores_spawn: bool = False


@dataclass(frozen=True, kw_only=True)
class BlockFormat(FileFormat):
    """Its reader fills the draft."""

    read: Callable[[Path, Draft, States], None]


@dataclass(frozen=True, kw_only=True)
class MeshFormat(FileFormat):
    """Its reader returns (N, 3, 3) triangles, which `load` turns upright and scales."""

    read: Callable[[Path, Draft], Floats]
    default_up: str


def _starts_with(signature: bytes) -> Callable[[FileHead], bool]:
    return lambda head: head.data.startswith(signature)


def _has_text(pattern: str) -> Callable[[FileHead], bool]:
    return lambda head: re.search(pattern, head.text) is not None


def _has_binary_stl_size(head: FileHead) -> bool:
    return head.size > 84 and head.size == binary_size(head.data)


def _has_region_table(head: FileHead) -> bool:
    """Whether it starts with a table of chunks, whose first entry points at a plausible chunk header."""
    sectors = np.frombuffer(head.data[:4096].ljust(4096, b"\0"), ">u4") >> 8
    if not sectors.any() or (sectors == 1).any():
        return False
    start = 4096 * int(sectors[sectors > 0].min())
    header = head.data[start : start + 6]
    return re.match(rb"\0...(\x02\x78|\x01\x1f|\x03\x0a|\x04L|[\x81-\x84])", header, re.DOTALL) is not None


def _name_of_archive(file: Path) -> str:
    with open_save(file):  # which refuses an archive that holds no save
        return "save"


def _content(file: Path) -> bytes:
    check_limit(file.stat().st_size, MAX_FILE_BYTES, "bytes")
    return file.read_bytes()


# Within each kind of test, the first row that passes wins.
FORMATS: tuple[BlockFormat | MeshFormat, ...] = (
    MeshFormat(  # first, because the header of a binary STL file may hold anything, even another signature
        name="stl",
        labels=("STL",),
        matches=_has_binary_stl_size,
        suffix=".stl",
        read=lambda file, draft: read_binary_stl(_content(file)),
        default_up="z",
    ),
    BlockFormat(
        name="vcw",
        labels=(".vcw",),
        matches=_starts_with(layout.SIGNATURE),
        read=lambda file, draft, states: read_vcw(file.read_bytes(), draft),
        stores_spawn=True,
    ),
    BlockFormat(
        name="vox",
        labels=(".vox",),
        matches=_starts_with(b"VOX "),
        read=lambda file, draft, states: read_vox(_content(file), draft),
        takes_area=True,
    ),
    BlockFormat(
        name="region",
        labels=(".mca",),
        resembles=_has_region_table,
        suffix=".mca",
        read=read_region,
        takes_area=True,
    ),
    BlockFormat(
        name="save",
        labels=("a Java save folder",),
        matches=lambda head: head.is_folder,
        read=read_save,
        takes_area=True,
    ),
    BlockFormat(
        name="save",
        labels=("a zipped save",),
        matches=_starts_with(b"PK\x03\x04"),
        variant=_name_of_archive,
        read=read_save,
        takes_area=True,
    ),
    MeshFormat(
        name="gltf",
        labels=("glTF", "GLB"),
        matches=_starts_with(b"glTF"),
        resembles=_has_text(r"\A\s*\{"),
        suffix=".gltf",
        read=lambda file, draft: read_gltf(_content(file), file.parent),
        default_up="y",
    ),
    MeshFormat(
        name="stl",
        labels=("STL",),
        resembles=_has_text(r"(?i)\A\s*solid"),
        read=lambda file, draft: read_text_stl(_content(file)),
        default_up="z",
    ),
    MeshFormat(
        name="obj",
        labels=("OBJ",),
        resembles=_has_text(r"(?im)^[ \t]*(?:v|mtllib)[ \t\xa0]"),
        read=lambda file, draft: read_obj(_content(file), draft),
        default_up="y",
    ),
    BlockFormat(  # after the text formats, because UTF-16 text that opens with a blank line starts as NBT does
        name="nbt",
        labels=(".schem", ".schematic", ".litematic", ".nbt"),
        matches=_starts_with(GZIP_SIGNATURE),
        resembles=_starts_with(b"\x0a\0"),
        variant=lambda file: open_schematic(_content(file))[0],
        read=lambda file, draft, states: read_schematic(_content(file), draft, states),
        takes_area=True,
    ),
    MeshFormat(
        name="stl",
        labels=("STL",),
        resembles=lambda head: resembles_uncounted_stl(head.data, head.size),
        read=lambda file, draft: read_binary_stl(_content(file)),
        default_up="z",
    ),
)


def readable_formats() -> str:
    """Every format, as a list for a message."""
    *others, last = dict.fromkeys(label for row in FORMATS for label in row.labels)
    return f"{', '.join(others)} and {last}"
