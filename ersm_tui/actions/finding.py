"""Commands that go to another space."""

from collections.abc import Callable
from functools import partial

from ersm.frontend import ALL_ROWS
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.prompts.prompt import Choice
from ersm_tui.prompts.search import Search
from ersm_tui.state.exploration import Exploration


def with_concept(browser: Browser, act: Callable[[int], None]) -> None:
    """Calls `act` with the concept under the cursor, or says that there is none."""
    if browser.row is None or browser.row.concept is None:
        browser.say("there is no concept under the cursor", "problem")
    else:
        act(browser.row.concept)


def _go(browser: Browser) -> None:
    if not browser.front.go() and browser.row and browser.row.go:
        browser.step(browser.row.go)


def _exclude(browser: Browser) -> None:
    def without(concept: int, state: Exploration) -> Exploration:
        name = state.lattice.schema.names[concept]
        return state.search([*(term for term in state.place.terms if term != name), f"!{name}"])

    with_concept(browser, lambda concept: browser.step(partial(without, concept)))


def _back(browser: Browser) -> None:
    if browser.page:
        browser.show_page(None)
    else:
        browser.step(Exploration.back)


def _search_for(text: str, browser: Browser) -> None:
    browser.step(lambda state: state.search(text))


def _bookmark(browser: Browser) -> None:
    browser.run(
        partial(browser.memory.toggle_bookmark, browser.state.place.text),
        lambda is_kept: browser.say("bookmarked" if is_kept else "bookmark forgotten"),
    )


def _bookmarks(browser: Browser) -> None:
    def show(texts: list[str]) -> None:
        choices = [Choice(text or ALL_ROWS, "", partial(_search_for, text, browser)) for text in texts]
        browser.choose("bookmark", choices, "" if texts else "No bookmarks yet.")

    browser.run(browser.memory.bookmarks, show)


FEATURE = Feature(
    "Finding",
    [
        Command(
            "search",
            "/",
            "find concepts; !a, a|b, col>60 and col~text narrow too",
            lambda browser: browser.ask(Search(browser)),
            "query where select grep",
        ),
        Command("go", "enter", "go to the space, value, view or cell under the cursor", _go, "drill", keeps_page=True),
        Command("exclude", "!", "leave out the concept under the cursor", _exclude, "not without negate"),
        Command("back", "u backspace", "go back", _back, "undo history", keeps_page=True),
        Command("forward", "U", "go forward", lambda browser: browser.step(Exploration.forward), "redo"),
        Command("root", "0", "go to all resources", partial(_search_for, ""), "reset clear home top"),
        Command("bookmark", "b", "bookmark this space, or forget it", _bookmark, "save favourite star"),
        Command("bookmarks", "B", "list the bookmarks", _bookmarks, "saved favourites"),
    ],
)
