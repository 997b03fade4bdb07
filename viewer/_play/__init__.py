"""The game behind the window: keys in, a changed world out. Nothing here needs a window."""
