"""Tables of text cells: finding one in saved rows, and making resources of it. Importing these loads Arrow."""
