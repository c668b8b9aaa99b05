"""Plumbing that knows nothing of lattices: arrays, errors, limits, cancelling, files and text."""
