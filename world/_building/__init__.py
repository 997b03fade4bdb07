"""Placing, breaking and opening blocks as a player does."""
