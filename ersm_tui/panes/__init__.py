"""Cursors and drawing: a pane asks the worker for its content, and turns it into lines."""
