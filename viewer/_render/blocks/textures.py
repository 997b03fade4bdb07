"""Tiles of 16 x 16 pixels, painted by code.

A tile multiplies the color of what it is drawn on, with 128 for "unchanged", so one pattern serves every kind of
wood or stone. The few tiles that carry colors of their own are drawn on `NEUTRAL`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from voxelcollide.viewer._render import font
from voxelcollide.viewer._render.arrays import Array, rgba

SIZE = 16
NEUTRAL = (128, 128, 128, 255)
ORES = {"coal": "26262b", "iron": "dcb090", "copper": "d9794a", "gold": "f7d843", "redstone": "d9261c"}
ORES |= {"lapis": "2a55c9", "diamond": "6cf0e6", "emerald": "2fd66a"}
PETALS = {"red": "e03a30", "yellow": "fbd93c", "blue": "5b86ee", "white": "f6f6f0", "pink": "ee9ad0"}
_BUBBLES = (2, 3), (5, 12), (9, 7), (13, 2), (13, 11)

_ROW, _COLUMN = np.indices((SIZE, SIZE))
_INSET = np.minimum(np.minimum(_ROW, SIZE - 1 - _ROW), np.minimum(_COLUMN, SIZE - 1 - _COLUMN))


def _noise(seed: int, width: int = 1, height: int = 1) -> Array:
    """Values from -1 to 1, in patches of `width` x `height` pixels."""
    values = np.random.default_rng(seed).uniform(-1, 1, (SIZE, SIZE))
    patches: Array = values[_ROW // height, (_COLUMN + _ROW // height * 5) % SIZE // width]
    return patches


def _stripes(seed: int) -> Array:
    """Values from -1 to 1 that are the same down each column."""
    return _noise(seed, 1, SIZE)


def _tile(shade: Array | float, alpha: Array | float = 1.0) -> Array:
    tile = np.empty((SIZE, SIZE, 4))
    tile[..., :3] = np.asarray(shade)[..., None]
    tile[..., 3] = alpha
    return tile


def _colored(code: str, shade: Array, alpha: Array | float = 1.0) -> Array:
    return _tile(shade, alpha) * (*(channel / 128 for channel in rgba(code)[:3]), 1)


def _over(top: Array, bottom: Array, where: Array) -> Array:
    return np.where(where[..., None], top, bottom)


def _stone() -> Array:
    return 1 + 0.06 * _noise(1, 4, 1) + 0.05 * _noise(2, 3, 2) + 0.025 * _noise(3)


def _dirt() -> Array:
    shade: Array = 1 + 0.08 * _noise(4) + 0.07 * _noise(5, 2, 2) + 0.2 * (_noise(6) > 0.92)
    return shade


def _turf() -> Array:
    return 1 + 0.055 * _noise(7) + 0.045 * _noise(8, 2, 2)


def _grass_side() -> Array:
    fringe = 5.2 + 1.6 * _stripes(9)
    soil = _colored("866043", _dirt() * np.where(fringe + 1 > _ROW, 0.75, 1))
    return _over(_colored("6aa84a", _turf()), soil, fringe > _ROW)


def _cobbles() -> Array:
    """The cells of a Voronoi diagram that wraps around."""
    rng = np.random.default_rng(10)
    centers = (np.indices((3, 3)).reshape(2, -1).T + rng.uniform(0.1, 0.9, (9, 2))) * SIZE / 3
    offsets = (np.stack([_ROW, _COLUMN], axis=-1)[:, :, None] - centers + SIZE / 2) % SIZE - SIZE / 2
    distances = np.linalg.norm(offsets, axis=-1)
    nearest, second = np.moveaxis(np.sort(distances)[..., :2], -1, 0)
    stones = rng.uniform(1.05, 1.3, 9)[distances.argmin(axis=-1)] - 0.04 * nearest
    return _tile(np.where(second - nearest < 0.8, 0.76, stones) + 0.04 * _noise(11))


def _masonry(width: int, height: int, mortar: float) -> Array:
    course = _ROW // height
    along = (_COLUMN + course % 2 * width // 2) % SIZE
    shade = 1.03 + 0.06 * _noise(12)[course, along // width] + 0.04 * _noise(13, 2, 1) + 0.08 * (_ROW % height == 0)
    return _tile(np.where((_ROW % height == height - 1) | (along % width == width - 1), mortar, shade))


def _planks() -> Array:
    board = _ROW // 4
    shade = 1.03 + 0.05 * _noise(14)[board, 0] + 0.05 * _noise(15, 5, 1)
    return _tile(shade - 0.24 * (_ROW % 4 == 3) - 0.14 * ((board * 7 + 3) % SIZE == _COLUMN))


def _bark() -> Array:
    return _tile(1 + 0.13 * _stripes(16) + 0.12 * _noise(17, 5, 1).T)


def _rings() -> Array:
    return _tile(np.where(_INSET == 0, 0.9, 1.5 - 0.2 * (_INSET % 2)) + 0.04 * _noise(18))


def _glass() -> Array:
    glint = np.isin(_ROW + _COLUMN, (7, 10, 24)) & (_INSET > 2)
    return _tile(np.where((_INSET == 0) | glint, 1.15, 1), np.where(_INSET == 0, 2, np.where(glint, 1.5, 0.55)))


def _ladder() -> Array:
    rails = np.isin(_COLUMN, (2, 3, 12, 13))
    rungs = (_ROW % 4 // 2 == 0) & (_COLUMN > 0) & (_COLUMN < 15)
    return _tile(np.where(rungs, 1.1 - 0.25 * (_ROW % 2), 0.8) + 0.05 * _noise(19), rails | rungs)


def _blades(tallest: float) -> Array:
    height = tallest * (0.65 + 0.35 * _stripes(20)) * (1 - (np.abs(_COLUMN - 7.5) / 9) ** 3)
    blade = (height > SIZE - 1 - _ROW) & ((_COLUMN % 2 == 0) | (_ROW > 12))
    return _tile(1.25 - 0.022 * _ROW + 0.08 * _stripes(21), blade & (_COLUMN > 0) & (_COLUMN < 15))


def _flower(code: str) -> Array:
    spread = np.hypot(_ROW - 6, _COLUMN - 8)
    stem = ((_COLUMN == 8) & (_ROW > 6)) | ((np.abs(_COLUMN - 8) == 14 - _ROW) & (_ROW > 11))
    head = _over(_colored("f2b632", 1 + 0 * spread), _colored(code, 1.05 - 0.05 * spread), spread < 1)
    return _over(head, _colored("4c9238", _turf(), stem), spread < 2.4)


def _mushroom() -> Array:
    cap = (np.hypot(_ROW - 11, _COLUMN - 7.5) < 4) & (_ROW < 12)
    return _tile(np.where(cap, 1 + 0.5 * (_noise(22) > 0.7), 1.5), cap | ((np.abs(_COLUMN - 7.5) < 1) & (_ROW > 11)))


def _web() -> Array:
    x, y = np.abs(_COLUMN - 7.5), np.abs(_ROW - 7.5)
    return _tile(1.0, (x == y) | (_ROW == 8) | (_COLUMN == 8) | (x + y == 5) | (x + y == 9))


def _bubbles() -> Array:
    return _tile(1.0, np.any([np.abs(_ROW - row) + np.abs(_COLUMN - column) == 1 for row, column in _BUBBLES], axis=0))


def _ore(code: str) -> Array:
    veins = (_noise(23, 2, 2) > 0.55) & (_INSET > 0)
    return _over(_colored(code, 1 + 0.15 * _noise(24)), _colored("858585", _stone()), veins)


_PAINTERS: dict[str, Callable[[], Array]] = {
    "blank": lambda: _tile(1.0),
    "plain": lambda: _tile(1 + 0.02 * _noise(25) - 0.05 * (_INSET == 0)),
    "stone": lambda: _tile(_stone()),
    "dirt": lambda: _tile(_dirt()),
    "turf": lambda: _tile(_turf()),
    "sand": lambda: _tile(1 + 0.04 * _noise(26)),
    "gravel": lambda: _tile(1 + 0.16 * _noise(27, 2, 2) + 0.07 * _noise(28)),
    "cloth": lambda: _tile(1 + 0.035 * _noise(29, 2, 1) - 0.05 * ((_ROW + _COLUMN // 2) % 2)),
    "panel": lambda: _tile(1.02 + 0.025 * _noise(30, 4, 1) - 0.18 * (_INSET == 0) + 0.07 * (_INSET == 1)),
    "grass_side": _grass_side,
    "cobbles": _cobbles,
    "bricks": partial(_masonry, 8, 4, 1.35),
    "ashlar": partial(_masonry, 16, 8, 0.72),
    "planks": _planks,
    "bark": _bark,
    "bark_across": lambda: _bark().transpose(1, 0, 2),
    "rings": _rings,
    "leaves": lambda: _tile(1 + 0.17 * _noise(31, 2, 2) + 0.12 * _noise(32), _noise(33) + _noise(45, 2, 2) > -0.85),
    "glass": _glass,
    "ice": lambda: _tile(1 + 0.03 * _noise(34, 3, 2) + 0.13 * (((_ROW + _COLUMN) % 8 == 0) & (_noise(35, 4, 4) > 0))),
    "jelly": lambda: _tile(1.08 - 0.2 * (_INSET > 2) - 0.12 * (_INSET == 0) + 0.04 * _noise(36), 1 + (_INSET > 2)),
    "ripples": lambda: _tile(1 + 0.05 * _noise(37, 4, 1)),
    "embers": lambda: _tile(1.05 + 0.2 * _noise(38, 3, 2) + 0.07 * _noise(39)),
    "ladder": _ladder,
    "vines": lambda: _tile(1 + 0.2 * _noise(40), _noise(41, 3, 1).T + 0.5 * _stripes(42) > 0),
    "litter": lambda: _tile(1 + 0.15 * _noise(43), _noise(44, 2, 2) > 0.35),
    "tuft": partial(_blades, 11),
    "stalks": partial(_blades, 19),
    "mushroom": _mushroom,
    "web": _web,
    "bubbles": _bubbles,
    **{f"{name}_flower": partial(_flower, code) for name, code in PETALS.items()},
    **{f"{name}_ore": partial(_ore, code) for name, code in ORES.items()},
}

TILES = {name: layer for layer, name in enumerate(_PAINTERS)}
FIRST_GLYPH = len(TILES)
# Light and sight pass through the holes of these.
CUT_OUT = {"leaves", "ladder", "vines", "litter", "tuft", "stalks", "mushroom", "web", "bubbles"}
CUT_OUT |= {f"{name}_flower" for name in PETALS}


@cache
def tile_colors() -> Array:
    """What stands for each tile where there are no textures: its mean factors for red, green and blue, or 1 if gray."""
    tiles = atlas()[:FIRST_GLYPH] / 128
    means = (tiles[..., :3] * tiles[..., 3:]).sum(axis=(1, 2)) / tiles[..., 3:].sum(axis=(1, 2))
    return np.where(np.ptp(means, axis=1, keepdims=True) > 0, means, 1.0)


@cache
def atlas() -> Array:
    """Every tile and then every glyph, as bytes indexed [layer, row from the top, column, channel]."""
    ink = np.pad(font.glyphs(), ((0, 0), (0, SIZE - font.HEIGHT), (0, SIZE - font.WIDTH)))
    layers = [paint() for paint in _PAINTERS.values()] + [_tile(1.0, glyph) for glyph in ink]
    pixels: Array = np.clip(np.rint(np.array(layers) * 128), 0, 255).astype(np.uint8)
    return pixels
