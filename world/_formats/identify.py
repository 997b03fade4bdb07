"""Telling formats apart by their content."""

from __future__ import annotations

import re
from pathlib import Path

from voxelcollide.world._formats.problems import BEDROCK_REFUSAL, BadFile
from voxelcollide.world._formats.registry import FORMATS, BlockFormat, FileHead, MeshFormat, readable_formats

_HEAD = 1 << 20  # an OBJ file may open with a long comment
_FOREIGN = {
    b"\x89VCW": "a .vcw file that was damaged by being copied as text",
    b"version https://git-lfs": "a Git LFS pointer; fetch the real file with `git lfs pull`",
    b"Kaydara FBX": "an FBX model; export it as GLB or OBJ",
    b"BLENDER": "a Blender project; export it as GLB or OBJ",
    b"ply": "a PLY model; export it as GLB or OBJ",
}
_BEDROCK = re.compile(rb"\x0a\0\0\x03\x0e\0format_version|[\x03-\x0a]\0\0\0..\0\0\x0a\0\0", re.DOTALL)


def identify(path: Path) -> BlockFormat | MeshFormat:
    """A file's row in the table of formats. Its suffix only decides which reader explains a damaged file."""
    head = _read_head(path)
    for row in FORMATS:
        if row.matches and row.matches(head):
            return row
    _refuse_foreign(head.data)
    for row in FORMATS:
        if row.resembles and row.resembles(head):
            return row
    for row in FORMATS:
        if row.suffix == path.suffix.lower():
            return row
    raise BadFile(f"it is in none of the formats that can be read: {readable_formats()}")


def _read_head(path: Path) -> FileHead:
    if path.is_dir():
        return FileHead(is_folder=True)
    size = path.stat().st_size
    if not path.is_file():
        raise BadFile("it is neither a regular file nor a folder")
    if not size:
        raise BadFile("it is empty")
    with path.open("rb") as file:
        return FileHead(file.read(_HEAD), size)


def _refuse_foreign(data: bytes) -> None:
    """Name the formats that people often try, and that cannot be read."""
    for signature, what in _FOREIGN.items():
        if data.startswith(signature):
            raise BadFile(f"it is {what}")
    if _BEDROCK.match(data):
        raise BadFile(BEDROCK_REFUSAL)
