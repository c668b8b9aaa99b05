"""Spaces and the operations on them, written once over any back end."""
