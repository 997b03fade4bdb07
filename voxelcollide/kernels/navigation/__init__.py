"""Finding the way and following it. docs/navigation.md describes the method."""
