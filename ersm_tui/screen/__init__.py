"""The whole screen as lines of styled text, with no Textual."""
