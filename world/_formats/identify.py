"""Telling formats apart by their content."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from voxelcollide.world._formats.meshes.stl import binary_size
from voxelcollide.world._formats.problems import BadFile
from voxelcollide.world._formats.text import plain_text
from voxelcollide.world._formats.vcw import layout

_HEAD = 1 << 20  # an OBJ file may open with a long comment
_READABLE = ".vcw, .vox, .schem, .schematic, .litematic, .nbt, .mca, a Java save folder, OBJ, glTF, GLB and STL"
_SIGNATURES = {layout.SIGNATURE: "vcw", b"VOX ": "vox", b"glTF": "gltf", b"\x1f\x8b": "nbt"}
_FOREIGN = {
    b"PK\x03\x04": "a zip archive; unpack it first (a .mcworld holds a Bedrock world, which cannot be read)",
    b"\x89VCW": "a .vcw file that was damaged by being copied as text",
    b"version https://git-lfs": "a Git LFS pointer; fetch the real file with `git lfs pull`",
    b"Kaydara FBX": "an FBX model; export it as GLB or OBJ",
    b"BLENDER": "a Blender project; export it as GLB or OBJ",
    b"ply": "a PLY model; export it as GLB or OBJ",
}
_BEDROCK = re.compile(rb"\x0a\0\0\x03\x0e\0format_version|[\x03-\x0a]\0\0\0..\0\0\x0a\0\0", re.DOTALL)
BEDROCK_REFUSAL = "it is from Bedrock Edition, and only Java Edition's files can be read"


def identify(path: Path) -> str:
    """The name of a file's format. Its suffix only decides which reader explains what is wrong with a bad file."""
    if path.is_dir():
        return "save"
    size = path.stat().st_size
    if not path.is_file():
        raise BadFile("it is neither a regular file nor a folder")
    if not size:
        raise BadFile("it is empty")
    with path.open("rb") as file:
        head = file.read(_HEAD)
    if size == binary_size(head) and size > 84:  # first, because its header may hold anything
        return "binary stl"
    for signature, name in _SIGNATURES.items():
        if head.startswith(signature):
            return name
    for signature, what in _FOREIGN.items():
        if head.startswith(signature):
            raise BadFile(f"it is {what}")
    if _BEDROCK.match(head):
        raise BadFile(BEDROCK_REFUSAL)
    if _is_region(head):
        return "region"
    found = _text_format(plain_text(head)) or ("nbt" if head.startswith(b"\x0a\0") else None)
    found = found or {".mca": "region", ".stl": "binary stl"}.get(path.suffix.lower())
    if found is None:
        raise BadFile(f"it is in none of the formats that can be read: {_READABLE}")
    return found


def _is_region(head: bytes) -> bool:
    """Whether it has a table of chunks, of which the first looks like one."""
    sectors = np.frombuffer(head[:4096].ljust(4096, b"\0"), ">u4") >> 8
    if not sectors.any() or (sectors == 1).any():
        return False
    start = 4096 * int(sectors[sectors > 0].min())
    return re.match(rb"\0...(\x02\x78|\x01\x1f|\x03\x0a|\x04L|[\x81-\x84])", head[start : start + 6], re.S) is not None


def _text_format(text: bytes) -> str | None:
    if b"\0" in text[:4096].rstrip(b"\0") or len(text.rstrip(b"\0")) < len(text) - 64:
        return None
    if re.match(rb"\s*\{", text):
        return "gltf"
    if re.match(rb"(?i)\s*solid", text):
        return "text stl"
    return "obj" if re.search(rb"(?im)^[ \t]*(?:v|mtllib)[ \t\xc2\xa0]", text) else None
