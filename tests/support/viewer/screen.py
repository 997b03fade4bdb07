"""Drawing the viewer's frames without showing a window."""

import math

import numpy as np

from voxelcollide.viewer._gl.display import open_window
from voxelcollide.viewer._play.composer import FrameComposer

SIZE = 320, 200
TEXELS = 2048


class Screen:
    """A renderer in a context of its own."""

    def __init__(self, play, **options):
        from voxelcollide.viewer._gl.renderer import Renderer
        from voxelcollide.viewer._gl.screenshot import offscreen_framebuffer

        self.window = open_window((64, 64))
        self.composer = FrameComposer(play)
        self.renderer, self.framebuffer = Renderer(self.composer, **options), offscreen_framebuffer(SIZE)

    def draw(self):
        from pyglet import gl

        self.window.switch_to()
        self.renderer.draw(self.composer.compose(SIZE, 0.0, budget=math.inf), self.framebuffer)
        pixels = np.empty((SIZE[1], SIZE[0], 4), np.uint8)
        gl.glReadPixels(0, 0, *SIZE, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
        return pixels[..., :3]

    def maps(self):
        """The depths of the static map and of the moving one."""
        from pyglet import gl

        depths = np.empty((2, TEXELS, TEXELS), np.uint16)
        for unit in 1, 2:
            gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
            gl.glGetTexImage(
                gl.GL_TEXTURE_2D, 0, gl.GL_DEPTH_COMPONENT, gl.GL_UNSIGNED_SHORT, depths[unit - 1].ctypes.data
            )
        return depths
