"""The search bar."""

from ersm.frontend import split_terms, visible
from ersm_tui.browser import Browser
from ersm_tui.content.completion import Completer, ended, split_fragment
from ersm_tui.content.rows import Listing, Row, plain_listing
from ersm_tui.prompts.prompt import Prompt
from ersm_tui.state.exploration import Exploration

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
        listing = plain_listing([*recalled, *self.completer.suggestions(text)])
        listing.start = len(recalled)
        return listing

    def take(self, row: Row | None) -> None:
        """On the row of an error, Tab takes the nearest name, which is under it."""
        if row and not row.value:
            self.browser.suggestions.move(0, 1)
        super().take(self.browser.suggestions.row)

    def submit(self, row: Row | None) -> None:
        super().take(row)
        if not (row and row.value.endswith(("~", ">"))):  # a test of a column still needs its value
            self.run(self.text)

    def run(self, text: str) -> None:
        def arrive(found: tuple[Exploration, list[str]]) -> None:
            state, remarks = found
            self.browser.close_prompt()
            self.browser.adopt(state)
            if state.place.text:
                self.browser.memory.add_search(state.place.text)
            if remarks:
                self.browser.say(" ".join(remarks), "problem")

        state = self.browser.state
        self.browser.run(lambda: (state.search(text), state.lattice.parser.remarks(text)), arrive)
