"""Minecraft's rules for entities other than walkers. Each has a component, and a file with its figures."""
