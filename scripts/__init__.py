"""Programs for working on the library: the soak, the wandering, and the makers of tables and of the reference."""
