"""The search bar."""

from ersm.frontend import split_terms, visible
from ersm_tui.browser import Browser
from ersm_tui.content.completion import Completer, ended, split_fragment
from ersm_tui.content.rows import Listing, Row, plain_listing
from ersm_tui.prompts.prompt import Prompt

_RECALLED = 5


class TermsPrompt(Prompt):
    """A prompt for a list of concepts, which it completes."""

    keys = "Enter go  Tab take  ↑↓ move  Backspace drop a term  ^U clear  Esc leave"

    def __init__(self, browser: Browser, label: str, text: str, hint: str = "") -> None:
        super().__init__(label, text, hint)
        self.browser, self.state, self.completer = browser, browser.state, Completer.of(browser.state.lattice)

    def erase(self) -> bool:
        done, lead, fragment = split_fragment(self.text)
        if done and not lead and not fragment:
            self.text = ended(", ".join(split_terms(done)[:-1]))
            return True
        return False


class Search(TermsPrompt):
    def __init__(self, browser: Browser) -> None:
        super().__init__(browser, "/", ended(browser.state.place.text))

    def suggest(self, text: str) -> Listing:
        """Past searches stand above the cursor, so that Up recalls them."""
        fragment = split_fragment(text)[2].strip().casefold()
        past = [old for old in self.browser.memory.searches() if fragment in old.casefold() and ended(old) != text]
        recalled = [Row(old, "dim", "earlier", value=visible(ended(old))) for old in reversed(past[:_RECALLED])]
        rows = list(self.completer.suggestions(text))
        listing = plain_listing([*recalled, *(rows or [Row("no concept is named like that", "dim")])])
        listing.start = len(recalled)
        return listing

    def submit(self, row: Row | None) -> None:
        self.take(row)
        text = self.text
        if not text.endswith(("~", ">")):
            self.browser.step(lambda state: state.search(text), self._remember)

    def _remember(self) -> None:
        if text := self.browser.state.place.text:
            self.browser.memory.add_search(text)
