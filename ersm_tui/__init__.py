"""The keyboard browser. Only `app` and `canvas` know Textual."""
