"""Text files, however they were saved."""

from __future__ import annotations

import codecs
import re

from voxelcollide._support import forks

_UNICODE = "utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"
# chardet misses UTF-16 that has no mark and is mostly not ASCII. But each of these formats begins in ASCII.
_UTF_16_START = re.compile(rb"([\t-~]\0)|\0[\t-~]")
# Keywords and numbers are ASCII, so Latin-1 will do for any code page, also where one is mixed with UTF-8.
_AS_LATIN_1 = "voxelcollide.latin-1"


def _as_latin_1(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("latin-1"), error.end


codecs.register_error(_AS_LATIN_1, _as_latin_1)


def plain_text(data: bytes) -> str:
    """The text, with "\\n" between lines, and without byte order marks or DOS's end mark."""
    with forks.importing:  # chardet and the codecs load their parts on first use
        import chardet

        encoding = chardet.detect(data, include_encodings=_UNICODE, no_match_encoding="utf-8")["encoding"]
        codec = codecs.lookup(encoding or "utf-8")  # it names none for data that is no text
        if codec.name == "utf-8" and (start := _UTF_16_START.match(data)):
            codec = codecs.lookup("utf-16-le" if start[1] else "utf-16-be")
    text = data.decode(codec.name, _AS_LATIN_1)
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
