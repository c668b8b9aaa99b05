"""Counts in SQL: a table explored where it lies."""
