"""The window and OpenGL: the only code that imports pyglet. `display` must prepare it before the rest is imported."""
