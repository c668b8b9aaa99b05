"""The parts of the screen. Each keeps a cursor, asks the engine for its content, and draws lines."""
