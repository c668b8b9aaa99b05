"""Which groups matter: a target's rate or mean in any group, the groups that move it most, and comparisons."""
