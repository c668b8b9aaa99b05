"""The two ways to know a lattice: mined, or on demand from counts. `protocols` says what each must give."""
