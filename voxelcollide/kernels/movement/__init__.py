"""Moving a body through a world. docs/movement.md describes the method."""
