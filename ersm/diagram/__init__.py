"""The line diagram of a lattice: its reduced labels, its layout, and its drawing as SVG, TikZ or DOT."""
