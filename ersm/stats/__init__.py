"""Tail probabilities and intervals. They know nothing of lattices, and import scipy only when called."""
