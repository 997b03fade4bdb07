"""Text files as editors and exporters save them."""

from __future__ import annotations

import json


def plain_text(data: bytes, errors: str = "replace") -> str:
    """UTF-8, UTF-16 or UTF-32 as text, with "\\n" between lines, and without byte order marks or DOS's end mark.

    Keywords and numbers are ASCII, so a file in a code page such as Latin-1 loses only names, which nothing reads.
    """
    text = data.decode(json.detect_encoding(data), errors)
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
