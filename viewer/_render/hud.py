"""The flat overlay: crosshair, hotbar and text, as triangles in pixels from the top left."""

from __future__ import annotations

import itertools
import textwrap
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
WHITE = rgba("ffffff")
GOLD = rgba("ffd866")
GRAY = rgba("b8c2d0")

# Lengths are in dots, each a whole number of pixels.
_ADVANCE = font.WIDTH + 1
_LINE_HEIGHT = font.HEIGHT + 2
_MARGIN = 4
_PADDING = 4
_GAP = 2
_SLOT = 24
_BAR_WIDTH, _BAR_HEIGHT = 100, 7
_LEAST_WIDTH, _LEAST_HEIGHT = 480, 300  # in which everything fits
_CROSSHAIR = 5  # from its middle to its rim
_PANEL = rgba("10141cb4")
_UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])
_ICON_AXES = np.array([(-0.707, 0, -0.707), (0.354, -0.866, -0.354), (0.612, 0.5, -0.612)])  # right, down, nearer
_ICON_LIGHT = Vec3(0.6, 1.0, 0.8)  # of faces across each axis


class PanelRow(NamedTuple):
    label: str
    text: str = ""
    color: Color = GOLD


class Caption(NamedTuple):
    """A game's text. `x` and `y` run from 0, against the left and top edges, to 1, against the right and bottom."""

    text: str
    x: float
    y: float
    color: Color


class Bar(NamedTuple):
    """A game's gauge, placed as a `Caption` is."""

    fraction: float
    x: float
    y: float
    color: Color


class Overlay(NamedTuple):
    """All that it shows. Its triangles are rebuilt only when this changes."""

    width: int
    height: int
    dot: int
    hotbar: tuple[BlockType, ...]
    slot: int
    notice: str = ""
    prompt: str = ""
    left_panel: tuple[PanelRow, ...] = ()
    right_panel: tuple[PanelRow, ...] = ()
    widgets: tuple[Bar | Caption, ...] = ()


def dot_size(width: int, height: int) -> int:
    """The most pixels to a dot with which both panels fit side by side."""
    return max(1, min(width // _LEAST_WIDTH, height // _LEAST_HEIGHT))


def hud_vertices(overlay: Overlay) -> Array:
    vertices = np.frombuffer(bytearray().join(part.tobytes() for part in parts_of(overlay)), HUD_VERTEX)
    vertices["position"] *= overlay.dot
    return vertices


def parts_of(overlay: Overlay) -> list[Array]:
    """The vertices of each thing, in dots, from back to front.

    The panels keep to their halves. They and the prompt make way for a game's widgets, or else lie behind them.
    """
    width, height = overlay.width // overlay.dot, overlay.height // overlay.dot
    hotbar_top = height - _MARGIN - _SLOT
    notice_top = hotbar_top - 21
    lowest_prompt = notice_top - 16
    widgets = [_widget(widget, width, height) for widget in overlay.widgets]
    columns = (max(width, _LEAST_WIDTH) // 2 - _CROSSHAIR - _MARGIN - 2 * _PADDING) // _ADVANCE
    most_lines = max((lowest_prompt - _MARGIN - 2 * _PADDING) // _LINE_HEIGHT, 1)
    panels = [
        _clear_of(_panel(rows, columns, most_lines, side, width), widgets, hotbar_top)
        for side, rows in enumerate((overlay.left_panel, overlay.right_panel))
        if rows
    ]
    parts = [_crosshair(width // 2, height // 2), *panels]
    if overlay.hotbar:
        parts.append(_hotbar(overlay.hotbar, overlay.slot, width // 2, hotbar_top))
    if overlay.notice:
        parts.append(_centered(overlay.notice, width, notice_top))
    if overlay.prompt:
        prompt = _centered(overlay.prompt, width, min(height // 2 + 21, lowest_prompt))
        parts.append(_clear_of(prompt, panels + widgets, notice_top))
    return parts + widgets


def _clear_of(part: Array, others: list[Array], floor: int) -> Array:
    """It moves up or down to the nearest gap between the others. With none above `floor`, it stays."""
    (left, top), (right, bottom) = _corners(part)
    # The shifts between `low` and `high` would leave it on one of them.
    blocked = [(y0 - bottom, y1 - top) for (x0, y0), (x1, y1) in map(_corners, others) if x0 < right and left < x1]
    for shift in sorted([0, *(end for low, high in blocked for end in (low - _GAP, high + _GAP))], key=abs):
        if _MARGIN - top <= shift <= floor - bottom and not any(low < shift < high for low, high in blocked):
            part = part.copy()
            part["position"][:, 1] += shift
            break
    return part


def _corners(part: Array) -> list[list[float]]:
    """The top left and the bottom right of a panel, a plate or a bar. Each starts with the box that is its ground."""
    corners: list[list[float]] = part["position"][0:3:2].tolist()
    return corners


def _centered(text: str, width: int, top: int) -> Array:
    shown = [text[: width // _ADVANCE - 2]]
    return _plate(shown, (width - _plate_size(shown)[0]) // 2, top, WHITE)


@lru_cache(maxsize=256)
def _widget(widget: Bar | Caption, width: int, height: int) -> Array:
    def corner(own_width: int, own_height: int) -> tuple[int, int]:
        spare_width, spare_height = width - 2 * _MARGIN - own_width, height - 2 * _MARGIN - own_height
        return _MARGIN + round(widget.x * spare_width), _MARGIN + round(widget.y * spare_height)

    if isinstance(widget, Bar):
        left, top = corner(_BAR_WIDTH + 2, _BAR_HEIGHT + 2)
        filled = _box(left + 1, top + 1, _BAR_WIDTH * widget.fraction, _BAR_HEIGHT, widget.color)
        return np.concatenate([_box(left, top, _BAR_WIDTH + 2, _BAR_HEIGHT + 2, _PANEL), filled])
    columns = (width - 2 * _MARGIN - 2 * _PADDING) // _ADVANCE
    lines = [part for line in widget.text.splitlines() for part in _wrapped(line, columns)]
    return _plate(lines, *corner(*_plate_size(lines)), widget.color)


def _plate_size(lines: list[str]) -> tuple[int, int]:
    return max(map(len, lines)) * _ADVANCE + 2 * _PADDING - 1, len(lines) * _LINE_HEIGHT + 3


def _plate(lines: list[str], left: int, top: int, color: Color) -> Array:
    """Text on a dark ground."""
    pieces = [(line, left + _PADDING, top + 3 + number * _LINE_HEIGHT, color) for number, line in enumerate(lines)]
    return np.concatenate([_box(left, top, *_plate_size(lines), _PANEL), _text(pieces)])


def _wrapped(text: str, columns: int) -> list[str]:
    return [text] if len(text) <= columns else textwrap.wrap(text, columns) or [""]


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


@lru_cache(maxsize=4)
def _panel(rows: tuple[PanelRow, ...], columns: int, most_lines: int, side: int, window_width: int) -> Array:
    """At the left edge for a `side` of 0, and at the right for 1. A row that has only a label spans both columns."""
    label_columns = min(max((len(row.label) for row in rows if row.text), default=0), columns // 2)
    text_columns = max(len(row.text) for row in rows)
    indent = label_columns + (2 if label_columns + 2 + text_columns <= columns else 1)
    lines = [
        PanelRow(label, text, row.color)
        for row in rows
        for label, text in itertools.zip_longest(
            _wrapped(row.label, label_columns if row.text else columns),
            _wrapped(row.text, columns - indent),
            fillvalue="",
        )
    ][:most_lines]
    width = max(indent + len(line.text) if line.text else len(line.label) for line in lines) * _ADVANCE + 2 * _PADDING
    left = window_width - _MARGIN - width if side else _MARGIN
    pieces = []
    for number, line in enumerate(lines):
        x, y = left + _PADDING, _MARGIN + _PADDING + number * _LINE_HEIGHT
        pieces += [(line.label, x, y, line.color), (line.text, x + indent * _ADVANCE, y, WHITE)]
    height = len(lines) * _LINE_HEIGHT + 2 * _PADDING - 2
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
    vertices["position"] = places[:, None] + corners
    vertices["color"] = np.repeat(colors, lengths, axis=0)[:, None]
    vertices["texel"][..., :2] = corners / SIZE
    vertices["texel"][..., 2] = (codes - font.FIRST + FIRST_GLYPH)[:, None]
    return vertices.ravel()


def _box(left: float, top: float, width: float, height: float, color: Color) -> Array:
    vertices = np.empty(6, HUD_VERTEX)
    vertices["position"] = _UNIT_SQUARE * (width, height) + (left, top)
    vertices["texel"] = (0.5, 0.5, TILES["blank"])
    vertices["color"] = color
    return vertices
