"""The flat overlay: crosshair, hotbar and text, as triangles in pixels from the top left."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from voxelcollide import Vec3
from voxelcollide.viewer._render import font
from voxelcollide.viewer._render.arrays import Array, Color, rgba
from voxelcollide.viewer._render.blocks.looks import quads_of
from voxelcollide.viewer._render.blocks.textures import FIRST_GLYPH, SIZE, TILES
from voxelcollide.world import BlockType

HUD_VERTEX = np.dtype([("position", "<f4", 2), ("texel", "<f4", 3), ("color", "u1", 4)])
WHITE, GOLD, GRAY = rgba("ffffff"), rgba("ffd866"), rgba("b8c2d0")

# Lengths are in dots, each a whole number of pixels.
_ADVANCE, _LINE_HEIGHT, _MARGIN, _PADDING, _SLOT = font.WIDTH + 1, font.HEIGHT + 2, 4, 4, 24
_PANEL = rgba("10141cb4")
_UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])
_ICON_AXES = np.array([(-0.707, 0, -0.707), (0.354, -0.866, -0.354), (0.612, 0.5, -0.612)])  # right, down, nearer
_ICON_LIGHT = Vec3(0.6, 1.0, 0.8)  # of faces across each axis


class Row(NamedTuple):
    label: str
    text: str = ""
    color: Color = GOLD


class Hud(NamedTuple):
    """All that the overlay shows. It is rebuilt only when this changes."""

    width: int
    height: int
    dot: int
    hotbar: tuple[BlockType, ...]
    slot: int
    notice: str = ""
    prompt: str = ""
    left_panel: tuple[Row, ...] = ()
    right_panel: tuple[Row, ...] = ()


def dot_size(width: int, height: int) -> int:
    """The most pixels to a dot with which both panels fit side by side."""
    return max(1, min(width // 560, height // 330))


def hud_vertices(hud: Hud) -> Array:
    width, height = hud.width // hud.dot, hud.height // hud.dot
    parts = [_crosshair(width // 2, height // 2), _hotbar(hud.hotbar, hud.slot, width // 2, height - _MARGIN - _SLOT)]
    if hud.left_panel:
        parts.append(_panel(hud.left_panel, _MARGIN))
    if hud.right_panel:
        parts.append(_panel(hud.right_panel, width - _MARGIN - _panel_size(hud.right_panel)[1]))
    for text, y in (hud.notice, height - _SLOT - 22), (hud.prompt, height // 2 + 24):
        if text:
            shown = text[: width // _ADVANCE - 2]
            x = (width - len(shown) * _ADVANCE) // 2
            parts += [_box(x - 4, y - 3, len(shown) * _ADVANCE + 7, 13, _PANEL), _text([(shown, x, y, WHITE)])]
    vertices = np.frombuffer(bytearray().join(part.tobytes() for part in parts), HUD_VERTEX)
    vertices["position"] *= hud.dot
    return vertices


@lru_cache(maxsize=4)
def _crosshair(x: int, y: int) -> Array:
    arms = [(x - 4.5, y - 0.5, 9, 1), (x - 0.5, y - 4.5, 1, 9)]
    rims = [_box(left - 0.5, top - 0.5, w + 1, h + 1, rgba("00000050")) for left, top, w, h in arms]
    return np.concatenate(rims + [_box(*arm, WHITE) for arm in arms])


@lru_cache(maxsize=16)
def _hotbar(blocks: tuple[BlockType, ...], chosen: int, middle: int, top: int) -> Array:
    left = middle - len(blocks) * _SLOT // 2
    parts = [_box(left - 1, top - 1, len(blocks) * _SLOT + 2, _SLOT + 2, _PANEL)]
    for slot, block in enumerate(blocks):
        x = left + slot * _SLOT
        if slot == chosen:
            parts += [_box(x, top, _SLOT, _SLOT, GOLD), _box(x + 1, top + 1, _SLOT - 2, _SLOT - 2, rgba("485060"))]
        else:
            parts.append(_box(x + 1, top + 1, _SLOT - 2, _SLOT - 2, rgba("ffffff1c")))
        parts.append(_icon(block).copy())
        parts[-1]["position"] += (x + _SLOT / 2, top + _SLOT / 2)
    return np.concatenate(parts)


@lru_cache(maxsize=64)
def _icon(block: BlockType) -> Array:
    """The block's own quads, seen from above a corner and painted from back to front."""
    quads = [quad for quad in quads_of(block) if quad.normal.dot(_ICON_AXES[2]) > 0]
    quads.sort(key=lambda quad: float(np.mean(quad.corners, axis=0) @ _ICON_AXES[2]))
    vertices = np.zeros((len(quads), 4), HUD_VERTEX)
    for row, quad in zip(vertices, quads, strict=True):
        light = min(_ICON_LIGHT.dot(map(abs, quad.normal)), 1)
        row["position"] = (np.array(quad.corners) - 0.5) @ _ICON_AXES[:2].T * _SLOT / 2
        row["texel"] = [(u, 1 - v, TILES[quad.paint.tile]) for u, v in quad.uvs]
        row["color"] = (*(channel * light for channel in quad.paint.color[:3]), quad.paint.color[3])
    if quads:
        vertices["position"] -= (vertices["position"].min(axis=(0, 1)) + vertices["position"].max(axis=(0, 1))) / 2
    return vertices[:, [0, 1, 2, 0, 2, 3]].ravel()


def _panel_size(rows: tuple[Row, ...]) -> tuple[int, int]:
    """The width of its labels, and its whole width. A row that has only a label may span both columns."""
    indent = max((len(row.label) + 2 for row in rows if row.text), default=0)
    longest = max(indent + len(row.text) if row.text else len(row.label) for row in rows)
    return indent * _ADVANCE, longest * _ADVANCE + 2 * _PADDING


@lru_cache(maxsize=4)
def _panel(rows: tuple[Row, ...], left: int) -> Array:
    indent, width = _panel_size(rows)
    pieces = []
    for number, row in enumerate(rows):
        x, y = left + _PADDING, _MARGIN + _PADDING + number * _LINE_HEIGHT
        pieces += [(row.label, x, y, row.color), (row.text, x + indent, y, WHITE)]
    height = len(rows) * _LINE_HEIGHT + 2 * _PADDING - 2
    return np.concatenate([_box(left, _MARGIN, width, height, _PANEL), _text(pieces)])


def _text(pieces: list[tuple[str, int, int, Color]]) -> Array:
    texts, lefts, tops, colors = zip(*pieces, strict=True)
    lengths = np.array([len(text) for text in texts])
    codes = np.frombuffer("".join(texts).encode("ascii", "replace"), np.uint8).astype(np.intp)
    codes[(codes < font.FIRST) | (codes > font.LAST)] = ord("?")
    columns = np.arange(len(codes)) - np.repeat(lengths.cumsum() - lengths, lengths)
    places = np.repeat(np.column_stack([lefts, tops]), lengths, axis=0) + columns[:, None] * (_ADVANCE, 0)
    corners = _UNIT_SQUARE * (font.WIDTH, font.HEIGHT)
    vertices = np.empty((len(codes), 6), HUD_VERTEX)
    vertices["position"], vertices["color"] = places[:, None] + corners, np.repeat(colors, lengths, axis=0)[:, None]
    vertices["texel"][..., :2], vertices["texel"][..., 2] = corners / SIZE, (codes - font.FIRST + FIRST_GLYPH)[:, None]
    return vertices.ravel()


def _box(left: float, top: float, width: float, height: float, color: Color) -> Array:
    vertices = np.empty(6, HUD_VERTEX)
    vertices["position"] = _UNIT_SQUARE * (width, height) + (left, top)
    vertices["texel"], vertices["color"] = (0.5, 0.5, TILES["blank"]), color
    return vertices
