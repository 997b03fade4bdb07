"""The only code that owns a world's memory."""
