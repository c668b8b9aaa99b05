"""The records that a module gives to the registry."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from ersm_tui.browser import Browser
from ersm_tui.content.rows import Column
from ersm_tui.lines import Line
from ersm_tui.state.exploration import Exploration
from ersm_tui.tabs.tab import Tab


class Command(NamedTuple):
    name: str  # in the palette, the footer and browser.yaml
    keys: str  # its usual keys, with spaces between
    about: str
    run: Callable[[Browser], None]
    synonyms: str = ""  # what other tools call it, for the palette
    # If set, its keys are its own only while this holds, and other commands may have them too.
    applies: Callable[[Browser], bool] | None = None
    keeps_page: bool = False  # other commands close a page first, unless its footer names them


class TabClass(Protocol):
    @property
    def title(self) -> str: ...

    def __call__(self, browser: Browser) -> Tab: ...


class Feature(NamedTuple):
    """All that one module adds to the browser."""

    group: str  # the heading of its commands in the help
    commands: Sequence[Command]
    tab: TabClass | None = None
    # These two run on the worker, whenever `Exploration.subject` changes.
    columns: Callable[[Exploration], Sequence[Column]] | None = None  # for every list of spaces or concepts
    headlines: Callable[[Exploration], Sequence[Line]] | None = None  # under the search bar


def in_tab(*kinds: type[Tab]) -> Callable[[Browser], bool]:
    """For `Command.applies`: while one of these tabs or pages has the focus."""
    return lambda browser: isinstance(browser.front, kinds)


def _is_in_footer(command: Command, tab: Tab) -> bool:
    return any(entry.partition(":")[0] == command.name for entry in tab.footer())


def perform(browser: Browser, command: Command) -> None:
    """Runs a command, as its key does."""
    if command.applies and not command.applies(browser):
        browser.say(f"{command.name.replace('_', ' ')} does not apply here. {command.about}", "problem")
        return
    if browser.page and not (command.keeps_page or command.applies or _is_in_footer(command, browser.page)):
        browser.show_page(None)
    command.run(browser)
