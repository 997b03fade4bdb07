"""One player: its keys, its profile and its clock."""
