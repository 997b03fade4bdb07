"""Text files as editors and exporters save them."""

from __future__ import annotations

import codecs

# Keywords and numbers are ASCII, so Latin-1 will do for any code page: it garbles only names and comments.
_ANY_BYTES = "latin-1"
_ENCODINGS = "ascii", "utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", _ANY_BYTES


def plain_text(data: bytes) -> str:
    """The text, with "\\n" between lines, and without byte order marks or DOS's end mark."""
    import chardet  # charset-normalizer starts sooner, but takes some valid UTF-8 for a code page or for UTF-16

    data = data.replace(codecs.BOM_UTF8, b"   ")  # files that were joined may have one beside text in a code page
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding=_ANY_BYTES)
    text = data.decode(found["encoding"] or _ANY_BYTES, "replace")  # it names none for binary data
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
