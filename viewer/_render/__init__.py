"""What there is to draw, as arrays: textures, chunk meshes, figures and the overlay. Nothing here needs a window."""
