"""From a file, a frame or a list to a `Context`. `source.read` is the way in."""
