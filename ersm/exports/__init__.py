"""Results in formats that other tools open. Every writer streams to a text file."""
