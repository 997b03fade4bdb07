"""Text files as editors and exporters save them."""

from __future__ import annotations

import codecs


def plain_text(data: bytes) -> bytes:
    """The text without a byte order mark, with "\\n" between lines, in an encoding that extends ASCII."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    elif data[:32:2].count(0) == 0 and data[1:32:2].count(0) == 16:
        data = data.decode("utf-16-le", "replace").encode()
    return data.replace(codecs.BOM_UTF8, b"").replace(b"\r\n", b"\n").replace(b"\r", b"\n").rstrip(b"\x1a")
