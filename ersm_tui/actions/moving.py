"""Commands that move the cursor and the focus."""

from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature

_FAR = 1 << 40


def _move(name: str, keys: str, about: str, across: int, down: int) -> Command:
    return Command(name, keys, about, lambda browser: browser.front.move(across, down), keeps_page=True)


def _turn(name: str, key: str, about: str, pages: int) -> Command:
    return Command(name, key, about, lambda browser: browser.pane.turn_page(pages), keeps_page=True)


def _switch(browser: Browser) -> None:
    browser.focus_on(browser.tab if browser.focus is browser.panel else browser.panel)


def _zoom(browser: Browser) -> None:
    browser.zoomed = not browser.is_wide


FEATURE = Feature(
    "Moving",
    [
        _move("down", "j down", "move down", 0, 1),
        _move("up", "k up", "move up", 0, -1),
        _move("left", "h left", "move left; close a facet", -1, 0),
        _move("right", "l right", "move right; open a facet", 1, 0),
        _turn("page_down", "pagedown", "a page down", 1),
        _turn("page_up", "pageup", "a page up", -1),
        _move("first", "home", "to the top", 0, -_FAR),
        _move("last", "G end", "to the end", 0, _FAR),
        Command("switch", "tab shift+tab", "switch between the lattice and the tab", _switch, "focus pane"),
        Command("zoom", "z", "give the pane the whole width, or share it", _zoom, "maximize fullscreen"),
    ],
)
