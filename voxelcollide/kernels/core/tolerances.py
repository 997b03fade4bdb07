"""The limits and tolerances of movement, each with its reason."""

# Minecraft's world border lies at 3e7. Floats are 2^-27 apart there, which the tolerances below allow for.
MAX_COORDINATE = 2.0**25
MAX_CELL = int(MAX_COORDINATE)

# Bounds the time that one call can take: Ctrl-C cannot stop a kernel.
MAX_MOTION = 100_000.0
MAX_BODY_SIZE = 64.0
MIN_BODY_SIZE = 1e-3

ALL_LAYERS = 0xFFFFFFFF
"""The mask that accepts each of the 32 layers."""

# An overlap this small counts as touching. It is Minecraft's figure, and 27 float64 spacings at 3e7.
TOUCH = 1e-7

# An overlap beyond this is real. Twice TOUCH, so that rounding a position that touches never makes it overlap.
OVERLAP = 2 * TOUCH

# The gap kept from a surface that is not axis-aligned: 256 spacings at 3e7. Aligned faces are met flush.
SKIN = 2.0**-20

# A slide that moves this far has made progress, and forgets the planes that it met before.
PROGRESS = 16 * SKIN

# Motion towards a plane by less than this share of its length is parallel to it: projections round by about 1e-16.
PARALLEL = 1e-12

# How far down a body is swept to learn whether it is supported. Long enough to meet nearly upright walls.
SUPPORT_PROBE = 2.0**-10

# A body cannot be inside a solid as it is in a ladder's cell, so one that is this near counts as touching it.
WALL_REACH = 1 / 16

# An overlap up to this deep is pushed out. Rounding a position to float32 causes no more within 2^21 of the origin.
SHALLOW = 1 / 16

# As a share of a coordinate: twice what rounding it to float32 can move it.
FLOAT32_SPACING = 2.0**-23

# Long paths gather obstacles in legs of this length, so that their cost follows the path and not its bounding box.
LEG = 4.0

# Among triangles a body returns to the ground after each stride, or a fast one would leave a ramp and clear walls.
STRIDE = 0.5
