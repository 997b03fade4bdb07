"""Programs whose results are compared between compiled code and plain Python."""
