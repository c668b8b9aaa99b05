"""The inner loops. Only scalars and flat arrays appear here, so that numba can compile them as they are."""
