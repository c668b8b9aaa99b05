"""Rules among the resources of a space: the strongest, all of them, the basis, and those between columns."""
