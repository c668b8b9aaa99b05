"""Tables of text cells: finding one in rows as people save them, and making resources of it."""
