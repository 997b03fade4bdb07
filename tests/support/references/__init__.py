"""Independent ways to the answers that the library gives."""
