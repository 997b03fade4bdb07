"""The systems that run over the columns of `Entities`."""
