"""Region files of Java Edition 1.18 and later, alone or as a save folder."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxelcollide import Vec3
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.world._formats.compression import inflate, unpack_lz4
from voxelcollide.world._formats.draft import Area, Draft
from voxelcollide.world._formats.minecraft.nbt import Compound, parse_nbt, read_nbt_file
from voxelcollide.world._formats.minecraft.packing import unpack_padded
from voxelcollide.world._formats.minecraft.states import States, state_of
from voxelcollide.world._formats.problems import BEDROCK_REFUSAL, BadFile, check_limit

MAX_COLUMNS = 1 << 16  # 64 full regions
MAX_COLUMN_BYTES = 64 << 20

_MAX_SECTIONS = 256  # each has its own height, which is a byte
_SECTOR = 4096
_SIDE = 32
_GZIP, _ZLIB, _PLAIN, _LZ4, _EXTERNAL = 1, 2, 3, 4, 128
_NAME = re.compile(r"r\.(-?\d{1,9})\.(-?\d{1,9})\.mca", re.IGNORECASE)
_PLACES = ("region", "dimensions/minecraft/overworld/region", ".")
_TOO_OLD = 'it is from before Minecraft 1.18; open the world in a newer game and use "Optimize World"'


@dataclass(frozen=True)
class _ChunkLocation:
    """Where one of Minecraft's chunks, a column of 16 x 16 blocks, is stored."""

    file: Path
    x: int
    z: int
    sector: int
    sectors: int


def read_region(file: Path, draft: Draft, states: States) -> None:
    _read_columns(list(_columns(file, draft.area, None)), draft, states, name_files=False)


def read_save(folder: Path, draft: Draft, states: States) -> None:
    columns: list[_ChunkLocation] = []
    for file, corner in _region_files(folder):
        # The game leaves empty files for regions that it has only looked at.
        if file.stat().st_size and _meets(draft.area, *corner, _SIDE):
            with _within(file.name):
                columns += _columns(file, draft.area, corner)
            check_limit(len(columns), MAX_COLUMNS, "chunks", "; load a part of it with `area`")
    _read_columns(columns, draft, states, name_files=True)
    draft.spawn_hint = _saved_spawn(folder / "level.dat", draft.offset)


def _region_files(folder: Path) -> list[tuple[Path, tuple[int, int]]]:
    for place in (folder / name for name in _PLACES):
        files = sorted(place.iterdir()) if place.is_dir() else []
        if found := [(file, corner) for file in files if (corner := _first_column(file)) and file.is_file()]:
            return found
        if any(file.suffix == ".mcr" for file in files):
            raise BadFile(_TOO_OLD)
    if (folder / "db").is_dir():
        raise BadFile(BEDROCK_REFUSAL)
    raise BadFile("it is a folder, but no Minecraft save: it has no region files such as region/r.0.0.mca")


def _first_column(file: Path) -> tuple[int, int] | None:
    match = _NAME.fullmatch(file.name)
    return (int(match[1]) * _SIDE, int(match[2]) * _SIDE) if match else None


def _meets(area: Area | None, x: int, z: int, side: int) -> bool:
    """Whether the area meets a square of `side` x `side` columns."""
    return area is None or all(area[0][a] >> 4 < at + side and at <= area[1][a] >> 4 for a, at in ((0, x), (2, z)))


def _columns(file: Path, area: Area | None, corner: tuple[int, int] | None) -> Iterator[_ChunkLocation]:
    """The columns that may meet the area. A file on its own may have been renamed, so its `corner` is not known."""
    with file.open("rb") as stream:
        header = stream.read(2 * _SECTOR)
    if len(header) < 2 * _SECTOR:
        raise BadFile("it is truncated: a region file starts with 8,192 bytes of tables")
    taken = set()
    for index, entry in enumerate(np.frombuffer(header, ">u4", _SIDE**2).tolist()):
        z, x = divmod(index, _SIDE)
        if area is None:
            wanted = True
        elif corner is None:  # try the first column with this place in its region, from the area's low corner on
            first_x, first_z = area[0][0] >> 4, area[0][2] >> 4
            wanted = _meets(area, first_x + (x - first_x) % _SIDE, first_z + (z - first_z) % _SIDE, 1)
        else:
            wanted = _meets(area, corner[0] + x, corner[1] + z, 1)
        if entry and wanted:
            if entry >> 8 < 2 or entry >> 8 in taken:
                raise BadFile("its table of chunks is damaged, or it is no region file")
            taken.add(entry >> 8)
            yield _ChunkLocation(file, x, z, entry >> 8, entry & 255)


def _read_columns(columns: list[_ChunkLocation], draft: Draft, states: States, name_files: bool) -> None:
    finished = 0
    for column in draft.track(columns, len(columns), "chunk"):
        with _within(f"{column.file.name}, " * name_files + f"chunk ({column.x}, {column.z})"):
            finished += _read_column(parse_nbt(_content(column)), draft, states)
    if not finished and draft.area is None:
        raise BadFile("it has no finished terrain; the files in entities/ and poi/ never do")


@contextlib.contextmanager
def _within(part: str) -> Iterator[None]:
    try:
        yield
    except BadFile as error:
        raise BadFile(f"{part}: {error}") from None


def _content(column: _ChunkLocation) -> bytes:
    with column.file.open("rb") as stream:
        stream.seek(column.sector * _SECTOR)
        stored = stream.read(column.sectors * _SECTOR)
    size = int.from_bytes(stored[:4], "big")
    if not 0 < size <= len(stored) - 4:
        raise BadFile("it is truncated or damaged")
    method = stored[4]
    packed = stored[5 : 4 + size]
    if method & _EXTERNAL:
        method -= _EXTERNAL
        packed = _external_content(column)
    if method in (_GZIP, _ZLIB):
        return inflate(packed, MAX_COLUMN_BYTES)
    if method not in (_PLAIN, _LZ4):
        raise BadFile(f"it uses compression method {method}, which is unknown")
    return packed if method == _PLAIN else unpack_lz4(packed, MAX_COLUMN_BYTES)


def _external_content(column: _ChunkLocation) -> bytes:
    x, z = _first_column(column.file) or (0, 0)
    file = column.file.with_name(f"c.{x + column.x}.{z + column.z}.mcc")
    if not file.is_file():
        raise BadFile(f"it is stored in {file.name}, which is missing")
    check_limit(file.stat().st_size, MAX_COLUMN_BYTES, "bytes")
    return file.read_bytes()


def _read_column(root: Compound, draft: Draft, states: States) -> bool:
    """Write its blocks, and say whether it is finished terrain."""
    if "Level" in root:
        raise BadFile(_TOO_OLD)
    if not _is_finished(root):
        return False
    x, z = root.integer("xPos"), root.integer("zPos")
    listed = list(itertools.islice(root.compounds("sections"), _MAX_SECTIONS + 1))
    check_limit(len(listed), _MAX_SECTIONS, "sections")
    sections = [section for section in listed if "block_states" in section]
    heights = [section.integer("Y") for section in sections]
    if (
        max(abs(x), abs(z)) > MAX_COORDINATE
        or not all(-128 <= y < 128 for y in heights)
        or len({*heights}) < len(heights)
    ):
        raise BadFile("its coordinates are out of range, or it repeats a section")
    for y, section in zip(heights, sections, strict=True):
        blocks = section.compound("block_states")
        palette = blocks.items("palette")
        if len(palette) != 1:
            ids = unpack_padded(blocks.long_array("data"), max(4, (len(palette) - 1).bit_length()), 4096)
        elif state_of(palette[0]).name != "minecraft:air":
            ids = np.zeros(4096, np.int64)
        else:
            continue
        cells = ids.reshape(16, 16, 16).transpose(2, 0, 1)
        draft.write((16 * x, 16 * y, 16 * z), cells, len(palette), states.lookup(palette))
    return True


def _is_finished(root: Compound) -> bool:
    if "below_zero_retrogen" in root:  # upgraded from before 1.18, and whole but for the new depths
        target = root.compound("below_zero_retrogen").text("target_status")
        if target.removeprefix("minecraft:") in ("heightmaps", "spawn", "full"):
            return True
    return "Status" in root and root.text("Status").removeprefix("minecraft:") == "full"


def _saved_spawn(file: Path, offset: Vec3) -> Vec3 | None:
    """It is only a hint, so a level.dat that cannot be read is no error."""
    with contextlib.suppress(BadFile, OSError):
        if file.is_file() and file.stat().st_size < MAX_COLUMN_BYTES:
            data = read_nbt_file(file.read_bytes()).compound("Data")
            cell = (
                data.compound("spawn").triple("pos") if "spawn" in data else (data.integer(f"Spawn{a}") for a in "XYZ")
            )
            spawn = Vec3(*cell) + offset + Vec3(0.5, 0, 0.5)
            return spawn if max(map(abs, spawn)) < MAX_COORDINATE else None
    return None
