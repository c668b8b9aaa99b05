"""A space split along one to three concepts: its cells are counted, and then laid out as a cross table."""
