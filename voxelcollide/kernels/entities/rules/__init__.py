"""Minecraft's rules for entities that are no walkers. Each is a component, and a file with its figures."""
