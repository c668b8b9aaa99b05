"""The kinds of prompt. `Browser.ask` opens one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ersm.frontend import visible
from ersm_tui.content.rows import Listing, Row, plain_listing


class Prompt(ABC):
    keys = "Enter go  Esc leave"

    def __init__(self, label: str, text: str = "", hint: str = "") -> None:
        self.label, self.text, self.hint = label, visible(text), hint

    def suggest(self, text: str) -> Listing:
        """The list under the line, for the text so far. It runs on the worker."""
        return plain_listing([], self.hint)

    def take(self, row: Row | None) -> None:
        """Tab, on a suggestion."""
        if row and row.value:
            self.text = row.value

    def erase(self) -> bool:
        """Backspace at the end of the line. Returns False to have it drop a letter."""
        return False

    @abstractmethod
    def submit(self, row: Row | None) -> None:
        """Enter, with the suggestion under the cursor."""


class Question(Prompt):
    """Asks for free text, and passes it to `answer`. It stays open until a step succeeds or it is closed."""

    def __init__(self, label: str, text: str, hint: str, answer: Callable[[str], None]) -> None:
        super().__init__(label, text, hint)
        self._answer = answer

    def submit(self, row: Row | None) -> None:
        self._answer(self.text.strip())


class Choice(NamedTuple):
    name: str
    about: str
    act: Callable[[], None]
    synonyms: str = ""  # further words that find it


class Picker(Prompt):
    """Offers choices, which typing narrows. `Browser.choose` opens one."""

    keys = "Enter choose  ↑↓ move  type to narrow  Esc leave"

    def __init__(self, label: str, choices: Iterable[Choice], hint: str, close: Callable[[], None]) -> None:
        super().__init__(label, "", hint)
        self._choices, self._close = list(choices), close

    def suggest(self, text: str) -> Listing:
        typed = text.casefold().strip()
        words = typed.replace("(", " ").replace(")", " ").split()  # so that `mean(price)` finds the mean of price
        found = [
            (choice.name.casefold() != typed, not choice.name.casefold().startswith(typed), at)
            for at, choice in enumerate(self._choices)
            if all(word in f"{choice.name} {choice.about} {choice.synonyms}".casefold() for word in words)
        ]
        rows = [Row(self._choices[at].name, aside=self._choices[at].about, value=str(at)) for *_, at in sorted(found)]
        return plain_listing(rows, self.hint if rows or not typed else "Nothing matches.")

    def take(self, row: Row | None) -> None:
        self.submit(row)

    def submit(self, row: Row | None) -> None:
        if row:
            self._close()
            self._choices[int(row.value)].act()
