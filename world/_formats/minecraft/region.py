"""Region files, alone or as a save. As in the game, a chunk goes where its slot says, and a damaged one is left out."""

from __future__ import annotations

import contextlib
import itertools
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from voxelcollide import Vec3
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.world._formats.compression import inflate, unpack_lz4
from voxelcollide.world._formats.draft import Area, Draft
from voxelcollide.world._formats.minecraft.chunks import Section, StoredChunk
from voxelcollide.world._formats.minecraft.legacy_shapes import depends_on_neighbors, resolve_shapes_in
from voxelcollide.world._formats.minecraft.nbt import parse_nbt, read_nbt_file
from voxelcollide.world._formats.minecraft.saves import REGION_NAME, DiskFile, SaveFile, file_at, open_save
from voxelcollide.world._formats.minecraft.states import States
from voxelcollide.world._formats.problems import USE_AREA, BadFile, check_limit
from voxelcollide.world._storage.cells import CellTuple

MAX_COLUMNS = 1 << 16  # 64 full regions
MAX_COLUMN_BYTES = 64 << 20
MAX_UNZIPPED_BYTES = 4 << 30

_SECTOR = 4096
_SIDE = 32
_OVERSIZED = 255  # the most sectors that the table can state. Servers write it for any more
_GZIP, _ZLIB, _PLAIN, _LZ4, _EXTERNAL = 1, 2, 3, 4, 128
_SKIPS_SHOWN = 5


class _RegionFile(NamedTuple):
    file: SaveFile
    label: str  # how a message about one of its chunks starts
    corner: tuple[int, int] | None  # its first column; unknown if the file has been renamed


class _Slot(NamedTuple):
    """An entry of a region's table: where one of Minecraft's chunks, a column of 16 x 16 blocks, is stored."""

    x: int  # within the region
    z: int
    sectors: int


class _Column(NamedTuple):
    region: _RegionFile
    sector: int
    slots: list[_Slot]  # one, unless the table is damaged


def read_region(path: Path, draft: Draft, states: States) -> None:
    region = _RegionFile(DiskFile(path), "", _corner(path.name))
    columns = _columns(region, draft.area)
    _RegionReader(draft, states, lambda name: file_at(path.with_name(name))).read(columns)


def read_save(path: Path, draft: Draft, states: States) -> None:
    with open_save(path) as save:
        reader = _RegionReader(draft, states, save.files.get)
        columns: list[_Column] = []
        unzipped = 0
        for name, file in sorted(save.files.items()):
            corner = _corner(name)
            # The game leaves empty files for regions that it has only looked at.
            is_wanted = corner is not None and _meets(draft.area, *corner, _SIDE) and file.size > 0
            if is_wanted:
                try:
                    columns += _columns(_RegionFile(file, f"{name}, ", corner), draft.area)
                except BadFile as error:
                    reader.skip("region file", name, error)
            if is_wanted or name.endswith(".mcc"):
                unzipped += file.unpacked_size
            check_limit(len(columns), MAX_COLUMNS, "chunks", USE_AREA)
            check_limit(unzipped, MAX_UNZIPPED_BYTES, "bytes to unpack", USE_AREA)
        reader.read(columns)
        draft.spawn_hint = _saved_spawn(save.settings, draft.offset) if save.settings else None


def _corner(name: str) -> tuple[int, int] | None:
    match = REGION_NAME.fullmatch(name)
    return (int(match[1]) * _SIDE, int(match[2]) * _SIDE) if match else None


def _meets(area: Area | None, x: int, z: int, side: int) -> bool:
    """Whether the area meets a square of `side` x `side` columns."""
    return area is None or all(area[0][a] >> 4 < at + side and at <= area[1][a] >> 4 for a, at in ((0, x), (2, z)))


def _columns(region: _RegionFile, area: Area | None) -> list[_Column]:
    """Those that may meet the area, in the order in which they are stored."""
    header = region.file.head(2 * _SECTOR)
    if len(header) < 2 * _SECTOR:
        raise BadFile("it is truncated: a region file starts with 8,192 bytes of tables")
    by_sector: dict[int, list[_Slot]] = {}
    for index, entry in enumerate(np.frombuffer(header, ">u4", _SIDE**2).tolist()):
        if entry:
            by_sector.setdefault(entry >> 8, []).append(_Slot(index % _SIDE, index // _SIDE, entry & 255))

    def is_wanted(slot: _Slot) -> bool:
        if area is None:
            return True
        # Without a corner, try the first column with this slot from the area's low corner on.
        x, z = region.corner or (area[0][0] >> 4, area[0][2] >> 4)
        return _meets(area, x + (slot.x - x) % _SIDE, z + (slot.z - z) % _SIDE, 1)

    return [_Column(region, sector, slots) for sector, slots in sorted(by_sector.items()) if any(map(is_wanted, slots))]


class _RegionReader:
    """Writes columns into a draft, and records what it has to skip."""

    def __init__(self, draft: Draft, states: States, find_file: Callable[[str], SaveFile | None]) -> None:
        self._draft = draft
        self._states = states
        self._find_file = find_file  # by name: a chunk that is too large for its region has a file beside it
        self._finished = 0
        self._legacy_origins: list[CellTuple] = []  # of the sections whose shapes have yet to be worked out
        self._skipped = Counter[str]()
        self._causes: list[str] = []

    def skip(self, kind: str, name: str, cause: object) -> None:
        self._skipped[kind] += 1
        if len(self._causes) < _SKIPS_SHOWN:
            self._causes.append(f"{name}: {cause}")

    def read(self, columns: list[_Column]) -> None:
        tracked = self._draft.track(columns, len(columns), "chunk")
        for region, group in itertools.groupby(tracked, lambda column: column.region):
            self._read_file(region, group)
        resolve_shapes_in(self._draft, self._states, self._legacy_origins)
        if not self._finished and self._skipped:
            raise BadFile(self._causes[0] if self._skipped.total() == 1 else f"nothing can be read; {self._report()}")
        if not self._finished and self._draft.area is None:
            raise BadFile("it has no finished terrain")
        if self._skipped:
            self._draft.omissions = self._report()

    def _read_file(self, region: _RegionFile, columns: Iterable[_Column]) -> None:
        try:
            stream = region.file.open()
        except BadFile as error:
            self.skip("region file", region.label.removesuffix(", "), error)
            return
        with stream:
            for column in columns:
                try:
                    x, z, sections = self._decode(stream, column)
                except BadFile as error:
                    for slot in column.slots:
                        self.skip("chunk", _name_of(region, slot), error)
                else:  # a limit that is met in writing concerns the whole world, so it is no reason to skip
                    for section in sections:
                        self._write(section, (16 * x, 16 * section.y, 16 * z))

    def _decode(self, stream: BinaryIO, column: _Column) -> tuple[int, int, list[Section]]:
        region, _, slots = column
        chunk = StoredChunk(parse_nbt(self._content(stream, column)))
        slot = slots[0]
        if len(slots) > 1:
            x, z = chunk.position()
            slot = next((each for each in slots if (each.x, each.z) == (x % _SIDE, z % _SIDE)), slot)
        is_finished = chunk.is_finished()
        sections = chunk.sections(self._states) if is_finished else []
        first_x, first_z = region.corner or ((at - at % _SIDE for at in chunk.position()) if sections else (0, 0))
        x, z = first_x + slot.x, first_z + slot.z
        if not all(-MAX_COORDINATE <= 16 * at < MAX_COORDINATE for at in (x, z)):
            raise BadFile("its coordinates are out of range")
        for other in slots:
            if other is not slot:
                self.skip("chunk", _name_of(region, other), "the table gives it the data of another chunk")
        self._finished += is_finished
        return x, z, sections

    def _content(self, stream: BinaryIO, column: _Column) -> bytes:
        if column.sector < 2:
            raise BadFile("the table of chunks is damaged, or this is no region file")
        stream.seek(column.sector * _SECTOR)
        header = stream.read(5)
        size = int.from_bytes(header[:4], "big")  # of the method and the data
        sectors = max(slot.sectors for slot in column.slots)
        if len(header) < 5 or not 0 < size <= (MAX_COLUMN_BYTES if sectors == _OVERSIZED else sectors * _SECTOR - 4):
            raise BadFile("it is truncated or damaged" if size or len(header) < 5 else "its length is 0")
        method = header[4] & ~_EXTERNAL
        packed = self._external_content(column) if header[4] & _EXTERNAL else stream.read(size - 1)
        if method in (_GZIP, _ZLIB):
            # Some tools write a size that is one byte short. The game accepts that, so read one byte more.
            return inflate(packed + stream.read(1), MAX_COLUMN_BYTES)
        if method not in (_PLAIN, _LZ4):
            raise BadFile(f"it uses compression method {method}, which is unknown")
        return packed if method == _PLAIN else unpack_lz4(packed, MAX_COLUMN_BYTES)

    def _external_content(self, column: _Column) -> bytes:
        x, z = column.region.corner or (0, 0)
        name = f"c.{x + column.slots[0].x}.{z + column.slots[0].z}.mcc"
        file = self._find_file(name)
        if file is None:
            raise BadFile(f"it is stored in {name}, which is missing")
        return _small_content(file)

    def _write(self, section: Section, origin: CellTuple) -> None:
        cells = section.ids.reshape(16, 16, 16).transpose(2, 0, 1)
        states = section.states
        self._draft.write(origin, cells, max(states) + 1, self._states.lookup(states))
        if section.lacks_shapes and any(map(depends_on_neighbors, states.values())):
            self._legacy_origins.append(origin)

    def _report(self) -> str:
        counts = " and ".join(f"{count:,} {kind}{'s' * (count > 1)}" for kind, count in sorted(self._skipped.items()))
        more = self._skipped.total() - len(self._causes)
        return f"skipped {counts}: " + " | ".join(self._causes + [f"and {more:,} more"] * (more > 0))


def _name_of(region: _RegionFile, slot: _Slot) -> str:
    x, z = region.corner or (0, 0)
    return f"{region.label}chunk ({x + slot.x}, {z + slot.z})"


def _small_content(file: SaveFile) -> bytes:
    check_limit(file.size, MAX_COLUMN_BYTES, "bytes")
    return file.head(file.size)


def _saved_spawn(settings: SaveFile, offset: Vec3) -> Vec3 | None:
    """It is only a hint, so a level.dat that cannot be read is no error."""
    with contextlib.suppress(BadFile, OSError):
        data = read_nbt_file(_small_content(settings))["Data"]
        cell = data["spawn"]["pos"].triple() if "spawn" in data else (data[f"Spawn{a}"].integer() for a in "XYZ")
        spawn = Vec3(*cell) + offset + Vec3(0.5, 0, 0.5)
        return spawn if max(map(abs, spawn)) < MAX_COORDINATE else None
    return None
