"""All compiled code: buffers and numbers in, buffers and numbers out. Private; see docs/architecture.md."""
