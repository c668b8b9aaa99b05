"""The Textual widgets. Each renders by line, and sends only the lines that changed."""
