"""Making untrusted text safe to show."""


def printable(text: str) -> str:
    """The text with its control characters written as escapes."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
