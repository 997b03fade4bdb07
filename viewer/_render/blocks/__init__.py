"""From blocks to textured quads."""
