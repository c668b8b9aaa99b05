"""Where the user is and has been, with no UI."""
