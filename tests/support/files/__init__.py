"""Building, damaging and comparing files."""
