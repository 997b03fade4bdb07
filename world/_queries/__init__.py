"""The bodies that a world moves, and the results of its queries."""
