"""The `ersm` command: a thin skin on the library."""
