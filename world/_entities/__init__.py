"""Many things at once: one class over one table, with its systems beside it."""
