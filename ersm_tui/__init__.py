"""The keyboard browser. Only `app` and `widgets` know Textual."""

import os

# As numpy loads, its idle threads would spin on the core that is loading Textual.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A finished step would wait for the next frame. Nothing here animates, so frames cost nothing while idle.
os.environ.setdefault("TEXTUAL_FPS", "240")
