"""Draws docs/screen.svg from the real browser: `python -m docs.make_screen`."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from tests.browser.driver import browsing
from tests.conftest import PENGUINS


async def screen() -> str:
    async with browsing(PENGUINS, size=(120, 26)) as browser:
        await browser.press("/", "=gentoo", "enter")
        for _ in range(6):  # folds the columns that are open, from the top
            await browser.press("h", "j")
        await browser.pilot.pause()
        return str(browser.app.export_screenshot(title="ersm-tui samples/penguins.csv"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(ERSM_STATE_DIR=folder, ERSM_CONFIG_DIR=folder)
        picture = asyncio.run(screen())
    without_web_fonts = re.sub(r"@font-face \{.*?\}\s*", "", picture, flags=re.DOTALL)
    with_spaces = without_web_fonts.replace("<svg ", '<svg xml:space="preserve" ', 1)
    Path(__file__).with_name("screen.svg").write_text(with_spaces)
