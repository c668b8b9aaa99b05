"""The index file. docs/index-format.md describes it."""
