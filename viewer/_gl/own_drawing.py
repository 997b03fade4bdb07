"""Lending OpenGL to a game's `on_draw`."""

from __future__ import annotations

from typing import Any

from pyglet import gl
from pyglet.math import Mat4

from voxelcollide.viewer._play.play import Play

_BLEND_FACTORS = gl.GL_BLEND_SRC_RGB, gl.GL_BLEND_DST_RGB, gl.GL_BLEND_SRC_ALPHA, gl.GL_BLEND_DST_ALPHA
_DEPTH_RANGE = -8192, 8192  # pyglet's own


def call_on_draw(play: Play, window: Any, size: tuple[int, int]) -> None:
    """Set pyglet up to draw in pixels from the bottom left. Then restore the state that the renderer sets once."""
    play.size = size
    if play.on_draw is None:
        return
    blend_factors, depth_test = [_setting(name) for name in _BLEND_FACTORS], _setting(gl.GL_DEPTH_FUNC)
    window.projection = Mat4.orthogonal_projection(0, size[0], 0, size[1], *_DEPTH_RANGE)
    gl.glActiveTexture(gl.GL_TEXTURE0)
    play.draw()
    gl.glBlendFuncSeparate(*blend_factors)
    gl.glDepthFunc(depth_test)


def _setting(name: int) -> int:
    value = gl.GLint()
    gl.glGetIntegerv(name, value)
    return value.value
