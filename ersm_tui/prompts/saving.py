"""Asking for the name of a file to write, and before replacing one."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from ersm.frontend import ErsmError, replacing
from ersm_tui.browser import Browser
from ersm_tui.prompts.prompt import Choice, Question


@dataclass(frozen=True)
class Saving:
    """`write(file, path)` runs on the worker, and returns what to tell the user."""

    browser: Browser
    hint: str
    suffixes: Sequence[str]
    write: Callable[[IO[str], Path], str]

    def ask(self, name: str) -> None:
        self.browser.ask(Question("file", name, self.hint, self._check))

    def _check(self, name: str) -> None:
        browser, path = self.browser, Path(os.path.expanduser(name))

        def is_taken() -> bool:
            browser.source.check_not_input(path)
            if path.suffix.lower() not in self.suffixes:
                raise ErsmError(f"the name must end in {' or '.join(self.suffixes)}")
            return path.exists()

        def save() -> None:
            browser.close_prompt()
            browser.run(partial(self._write, path), browser.say)

        def ask_to_replace() -> None:
            keep = Choice("no", "keep it", partial(self.ask, name))
            browser.choose("replace?", [keep, Choice("yes", "replace it", save)], f"{path} exists.")

        browser.run(is_taken, lambda exists: ask_to_replace() if exists else save())

    def _write(self, path: Path) -> str:
        with replacing(path, text=True) as file:
            return self.write(file, path)
