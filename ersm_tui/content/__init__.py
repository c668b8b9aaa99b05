"""What each pane lists. All of it runs on the engine thread."""
