"""The inner loops of the searches for rules. They keep to the rules of `ersm.kernels`."""
