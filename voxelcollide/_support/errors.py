"""The library's own errors and warnings."""


class FormatError(ValueError):
    """A file cannot be read. The message names the file and the cause."""

    __module__ = "voxelcollide"
