"""One finished frame, written to a PNG file."""

from __future__ import annotations

import math
import struct
import zlib
from pathlib import Path

import numpy as np
from pyglet import gl

from voxelcollide.viewer._gl.display import DisplayError, open_window
from voxelcollide.viewer._gl.objects import create
from voxelcollide.viewer._gl.own_drawing import call_on_draw
from voxelcollide.viewer._gl.renderer import Renderer
from voxelcollide.viewer._play.composer import FrameComposer
from voxelcollide.viewer._play.draw_list import DrawList
from voxelcollide.viewer._play.options import MAX_SIZE
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._render.arrays import Array


def take_screenshot(play: Play, path: Path) -> None:
    """The frame is drawn at twice the size where that fits, and scaled down to smooth its edges."""
    width, height = play.options.size
    scale = 2 if max(width, height) <= MAX_SIZE // 2 else 1
    size = width * scale, height * scale
    play.update(play.tick_seconds)
    play.interpolator.match_entities()
    window = open_window((64, 64))
    try:
        composer = FrameComposer(play)
        renderer, framebuffer = Renderer(composer, shadows=play.options.shadows), offscreen_framebuffer(size)
        for _ in range(2):  # the lines and widgets of `on_draw` show only in the next frame
            renderer.draw(composer.compose(size, 0.0, budget=math.inf, pixel_ratio=scale), framebuffer)
            call_on_draw(play, window, (width, height))
            if play.frame_draws == DrawList():
                break
        pixels = np.empty((size[1], size[0], 4), np.uint8)
        gl.glReadPixels(0, 0, *size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
    finally:
        window.close()
    blocks = pixels[::-1, :, :3].reshape(height, scale, width, scale, 3)
    path.write_bytes(_png(np.rint(blocks.mean(axis=(1, 3), dtype=np.float32)).astype(np.uint8)))


def offscreen_framebuffer(size: tuple[int, int]) -> int:
    """A hidden window need not own its pixels, so the frame is drawn elsewhere."""
    framebuffer = create(gl.glGenFramebuffers)
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
    for storage, role in (gl.GL_RGBA8, gl.GL_COLOR_ATTACHMENT0), (gl.GL_DEPTH_COMPONENT24, gl.GL_DEPTH_ATTACHMENT):
        buffer = create(gl.glGenRenderbuffers)
        gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, buffer)
        gl.glRenderbufferStorage(gl.GL_RENDERBUFFER, storage, *size)
        gl.glFramebufferRenderbuffer(gl.GL_FRAMEBUFFER, role, gl.GL_RENDERBUFFER, buffer)
    if gl.glCheckFramebufferStatus(gl.GL_FRAMEBUFFER) != gl.GL_FRAMEBUFFER_COMPLETE:
        raise DisplayError("OpenGL cannot draw a picture this large; choose a smaller size")
    return framebuffer


def _png(pixels: Array) -> bytes:
    height, width, _ = pixels.shape
    rows = pixels.reshape(height, -1)
    # Filter 2 stores each row as its difference from the one above, which packs far better.
    filtered = np.insert(np.diff(rows, axis=0, prepend=np.zeros_like(rows[:1])), 0, 2, axis=1)
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(filtered.tobytes()), b"IEND"
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
