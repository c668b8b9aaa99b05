"""The operations of the papers, their settings and marks, and sorting and filtering."""

from dataclasses import replace
from functools import partial

from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.content.operations import OPERATIONS


def _list_results(name: str, browser: Browser) -> None:
    browser.adopt(browser.state.listing(operation=name))
    browser.focus_on(browser.panel)


def _operation(name: str, key: str, synonyms: str) -> Command:
    return Command(name, key, OPERATIONS[name].meaning, partial(_list_results, name), synonyms)


def _step_delta(steps: int, browser: Browser) -> None:
    browser.adopt(browser.state.step_delta(steps))


def _distance(browser: Browser) -> None:
    browser.adopt(replace(browser.state, weighted=not browser.state.weighted))
    if not browser.state.lattice.counts.is_weighted:
        browser.say("every resource weighs 1, so the two distances agree")


def _exact(browser: Browser) -> None:
    browser.adopt(replace(browser.state.listing(operation=None), is_exact=not browser.state.is_exact))
    browser.focus_on(browser.panel)


def _mark(browser: Browser) -> None:
    if browser.row and (go := browser.row.go):
        browser.step(lambda state: state.toggle_mark(go(state).place))
    else:
        _mark_here(browser)


def _mark_here(browser: Browser) -> None:
    browser.adopt(browser.state.toggle_mark(browser.state.place))


def _unmark(browser: Browser) -> None:
    browser.adopt(replace(browser.state, marks=(), marked_rows=()))


def _filter(browser: Browser) -> None:
    if prompt := browser.front.filter_prompt() or browser.panel.filter_prompt():
        browser.ask(prompt)


def _sort(browser: Browser) -> None:
    browser.choose("sort by", browser.front.sort_choices() or browser.panel.sort_choices())


def _leave(browser: Browser) -> None:
    if browser.front.leave():
        return
    if browser.page:
        browser.show_page(None)
    else:
        browser.panel.leave()


FEATURE = Feature(
    "Operations",
    [
        _operation("expand", "e", "generalize broaden roll up"),
        _operation("shrink", "s", "specialize refine"),
        _operation("maxsim", "m", "alike overlap synonym"),
        Command(
            "exact", "n", "list the exact predecessors and successors, or the plain steps", _exact, "neighbours covers"
        ),
        Command("nearer", "<", "a smaller δ", partial(_step_delta, -1), "delta"),
        Command("farther", ">", "a larger δ", partial(_step_delta, 1), "delta"),
        Command("distance", "w", "measure distance by card or by weight", _distance, "jaccard"),
        Command("mark", "space", "mark the space under the cursor, or unmark it", _mark, "select tag"),
        Command("mark_here", ".", "mark this space, or unmark it", _mark_here),
        Command("unmark", "c", "clear the marks", _unmark, "unselect"),
        _operation("join", "J", "union or supremum"),
        _operation("meet", "M", "intersection and infimum"),
        _operation("interval", "I", "path"),
        Command("filter", "f", "keep part of the list; in Facets, find by name", _filter, "having"),
        Command("sort", "o", "order the list, the facets or the resources", _sort, "order by arrange"),
        Command("leave", "escape", "cancel slow work; leave a result, a filter or a page", _leave, keeps_page=True),
    ],
)
