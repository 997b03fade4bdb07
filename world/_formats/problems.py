"""What can be wrong with a file, and the limits that keep a small file from taking all memory."""

from __future__ import annotations

MAX_FILE_BYTES = 1 << 30
MAX_UNPACKED_BYTES = 1 << 29
MAX_VOLUME = 1 << 29  # 1,024 x 384 x 1,024 cells fit
MAX_CHUNKS = 1 << 19  # 4 GiB, if no chunk is uniform
MAX_TRIANGLES = 20_000_000
MAX_INSTANCES = 100_000
MAX_SCENE_DEPTH = 200

USE_AREA = "; load a part of it with `area`"
BEDROCK_REFUSAL = "it is from Bedrock Edition, and only Java Edition's files can be read"


class LoadWarning(UserWarning):
    """A file was loaded, but the world may not be what you expect."""

    __module__ = "voxelcollide.world"


class UnknownBlockWarning(LoadWarning):
    """A file names blocks whose shapes had to be guessed, or property values that became the default."""

    __module__ = "voxelcollide.world"


class NoFloorWarning(LoadWarning):
    """A file has nowhere for the default body to stand, or is too small to walk on."""

    __module__ = "voxelcollide.world"


class BadFile(Exception):
    """The cause of a `FormatError`. `load` adds the name of the file."""


def check_limit(count: int, limit: int, what: str, advice: str = "") -> None:
    if count > limit:
        raise BadFile(f"it has too many {what}: {count:,}, and the limit is {limit:,}{advice}")


def quoted(text: object) -> str:
    """A short piece of a file, for a message."""
    plain = text.decode(errors="replace") if isinstance(text, bytes) else str(text)
    return repr(plain if len(plain) <= 60 else f"{plain[:57]}...")
