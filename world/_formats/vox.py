"""MagicaVoxel .vox: models, placed by a scene of transforms and groups. Each color becomes a block type."""

from __future__ import annotations

import itertools
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support.checks import Integers
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._formats.draft import Draft
from voxelcollide.world._formats.problems import MAX_INSTANCES, MAX_SCENE_DEPTH, BadFile, check_limit, quoted

MAX_VOXELS = 1 << 28
_MAX_VISITS = 4 * MAX_INSTANCES
_PIECE = 1 << 18
_ORIGIN = np.zeros(3, np.int64)
_Y_UP = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])


@dataclass(frozen=True)
class _VoxModel:
    size: Integers
    voxels: NDArray[np.uint8]  # rows of x, y, z and color


@dataclass(frozen=True, kw_only=True)
class _VoxNode:
    hidden: bool
    children: tuple[int, ...] = ()
    model: int | None = None
    layer: int = -1
    transform: tuple[Integers, Integers] | None = None


@dataclass
class _VoxScene:
    models: list[_VoxModel] = field(default_factory=list)
    nodes: dict[int, _VoxNode] = field(default_factory=dict)
    hidden_layers: set[int] = field(default_factory=set)
    colors: bytes = b""

    def visible(self, number: int) -> _VoxNode | None:
        if number not in self.nodes:
            raise BadFile(f"its scene refers to node {number}, which does not exist")
        node = self.nodes[number]
        return None if node.hidden or node.layer in self.hidden_layers else node

    def model(self, number: int) -> _VoxModel:
        if not 0 <= number < len(self.models):
            raise BadFile(f"it refers to model {number}, but has {len(self.models)} models")
        return self.models[number]


class _ByteReader:
    def __init__(self, data: memoryview) -> None:
        self.rest = data

    def take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self.rest):
            raise BadFile("it is truncated or damaged: a chunk ends early")
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def integer(self) -> int:
        return int.from_bytes(self.take(4), "little", signed=True)

    def integers(self, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{max(count, 0)}i", self.take(4 * count))

    def attributes(self) -> dict[bytes, bytes]:
        return {bytes(self.take(self.integer())): bytes(self.take(self.integer())) for _ in range(self.integer())}


def read_vox(data: bytes, draft: Draft) -> None:
    scene = _parse(_ByteReader(memoryview(data)))
    if scene.nodes:
        visits, instances, voxels, depth = _measure(scene, 0, [], {})
        check_limit(depth, MAX_SCENE_DEPTH, "levels of nesting")
        check_limit(instances, MAX_INSTANCES, "instances")
        check_limit(visits, _MAX_VISITS, "nodes, counting each instance")
        check_limit(voxels, MAX_VOXELS, "voxels")
        placed = _instances(scene, 0, _Y_UP, _ORIGIN)
    else:
        instances = 1
        placed = iter([(scene.model(0), _Y_UP, _Y_UP @ (scene.model(0).size // 2))])
    colors = scene.colors or _default_colors()
    numbers = {0: 0}

    def number_of(index: int) -> int:
        if index not in numbers:
            color = colors[4 * index - 4 : 4 * index - 1]
            numbers[index] = draft.number_of(BlockType(f"vox:{color.hex()}", color=color), custom=True)
        return numbers[index]

    for model, rotation, shift in draft.track(placed, instances, "model"):
        # A voxel turns about its centre, which on a negated axis moves its lowest corner by one.
        axes = np.abs(rotation).argmax(axis=1)
        signs = rotation.sum(axis=1)
        origin = shift - rotation @ (model.size // 2) - (signs < 0)
        for start in range(0, len(model.voxels), _PIECE):
            voxels_here = model.voxels[start : start + _PIECE]
            draft.scatter(voxels_here[:, axes] * signs + origin, voxels_here[:, 3], 256, number_of)


def _parse(file: _ByteReader) -> _VoxScene:
    if bytes(file.take(12)[8:]) != b"MAIN":
        raise BadFile("it lacks the MAIN chunk of a .vox file")
    own_size, children_size = file.integers(2)
    file.take(own_size)
    scene = _VoxScene()
    chunks = _ByteReader(file.take(children_size))
    size = None
    while chunks.rest:
        kind = bytes(chunks.take(4))
        (own_size, children_size) = chunks.integers(2)
        chunk = _ByteReader(chunks.take(own_size))
        chunks.take(children_size)
        if kind == b"SIZE":
            size = np.array(chunk.integers(3))
        elif kind == b"XYZI":
            voxels = np.frombuffer(chunk.take(4 * chunk.integer()), np.uint8).reshape(-1, 4)
            if size is None or any(voxels[:, axis].max() >= size[axis] for axis in range(3) if len(voxels)):
                raise BadFile(f"model {len(scene.models)} has no size, or has voxels outside it")
            scene.models.append(_VoxModel(size, voxels))
            size = None
        elif kind == b"TDCZ":
            raise BadFile("its models are compressed in Teardown's TDCZ chunks; export it without compression")
        elif kind == b"RGBA":
            scene.colors = bytes(chunk.take(4 * 255))
        elif kind in (b"nTRN", b"nGRP", b"nSHP", b"LAYR"):
            number = chunk.integer()
            hidden = chunk.attributes().get(b"_hidden") == b"1"
            if kind != b"LAYR":
                scene.nodes[number] = _node(kind, chunk, hidden)
            elif hidden and number >= 0:
                scene.hidden_layers.add(number)
    return scene


def _node(kind: bytes, chunk: _ByteReader, hidden: bool) -> _VoxNode:
    """Further models of a shape, and further frames of a transform, are animation."""
    if kind == b"nGRP":
        return _VoxNode(hidden=hidden, children=chunk.integers(chunk.integer()))
    if kind == b"nSHP":
        return _VoxNode(hidden=hidden, model=chunk.integer() if chunk.integer() > 0 else None)
    child, _, layer, frames = chunk.integers(4)
    frame = chunk.attributes() if frames > 0 else {}
    shift = frame.get(b"_t", b"0 0 0").split()
    if len(shift) != 3 or not all(re.fullmatch(rb"-?\d{1,10}", part) for part in shift):
        raise BadFile(f"the translation {quoted(frame[b'_t'])} is not three integers")
    transform = _rotation(frame.get(b"_r", b"4")), np.array([int(part) for part in shift])
    return _VoxNode(hidden=hidden, children=(child,), layer=layer, transform=transform)


def _rotation(text: bytes) -> Integers:
    code = int(text) if re.fullmatch(rb"\d{1,3}", text) else 0
    first, second = code & 3, code >> 2 & 3
    if first == second or 3 in (first, second):
        raise BadFile(f"{quoted(text)} is not a rotation")
    matrix = np.zeros((3, 3), np.int64)
    matrix[range(3), (first, second, 3 - first - second)] = [-1 if code >> bit & 1 else 1 for bit in (4, 5, 6)]
    return matrix


def _measure(scene: _VoxScene, number: int, path: list[int], known: dict[int, tuple[int, ...]]) -> tuple[int, ...]:
    """The visits, instances, voxels and depth under a node. Nodes are shared, so a small file can name vast numbers."""
    if number not in known:
        if number in path:
            raise BadFile(f"its scene is cyclic: node {number} contains itself")
        check_limit(len(path) + 1, MAX_SCENE_DEPTH, "levels of nesting")
        node = scene.visible(number) or _VoxNode(hidden=True)
        parts = [_measure(scene, child, [*path, number], known) for child in node.children]
        parts.append((1, 0, 0, 0) if node.model is None else (1, 1, len(scene.model(node.model).voxels), 0))
        *counts, depths = zip(*parts, strict=True)
        known[number] = (*map(sum, counts), max(depths) + 1)
    return known[number]


def _instances(
    scene: _VoxScene, number: int, turn: Integers, shift: Integers
) -> Iterator[tuple[_VoxModel, Integers, Integers]]:
    node = scene.visible(number)
    if node is None:
        return
    if node.transform:
        turn, shift = turn @ node.transform[0], turn @ node.transform[1] + shift
    if node.model is not None:
        yield scene.model(node.model), turn, shift
    for child in node.children:
        yield from _instances(scene, child, turn, shift)


def _default_colors() -> bytes:
    cube = list(itertools.product(range(255, -1, -51), repeat=3))[:-1]
    levels = [level for level in range(238, 0, -17) if level % 51]
    ramps = [(r * v, g * v, b * v) for r, g, b in ((1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)) for v in levels]
    return b"".join(bytes((*color, 255)) for color in cube + ramps)
