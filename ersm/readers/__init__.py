"""From a file, a frame or a list to a `Context`. `reading.read` is the way in."""
