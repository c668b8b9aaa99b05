"""What the top line asks: a line of text, over a list of suggestions."""
