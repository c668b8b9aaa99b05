"""Lays the browser out as lines: two at the top, the panes under their titles, and three at the bottom."""

from itertools import zip_longest

from ersm.frontend import ANY, rounded_text
from ersm_tui.browser import LATTICE, TABS, Browser
from ersm_tui.lines import Line, fit_line, spread, width_of, wrapped
from ersm_tui.panes.lists import WORKING

BODY_TOP = 3
_OTHER_LINES = 6
_NARROWEST_SPLIT = 60

_EVERYWHERE = ("back", "help", "quit")
_FOOTERS = {
    LATTICE: ("go", "search", "expand", "shrink", "maxsim", "filter", "mark", "sort", "switch", "bookmark", "export"),
    "result": ("go", "leave", "nearer", "farther", "distance", "filter", "sort", "mark", "export"),
    "marks": ("go", "mark", "join", "meet", "interval", "unmark", "search"),
    "Facets": ("go", "search", "right", "exclude", "pin", "sort", "filter", "whole_schema", "switch", "mark"),
    "Resources": ("go", "search", "sort", "right", "export", "switch", "zoom"),
    "Views": ("go", "search", "pin", "exclude", "switch", "zoom"),
    "Grid": ("go", "axes", "amount", "next_slice", "export", "search", "switch", "zoom"),
    "Map": ("go", "search", "mark", "sort", "switch", "zoom"),
}
_SHORT = {"right": "open", "whole_schema": "all", "next_slice": "slice", "switch": "pane", "leave": "return"}
_SHORT_IN = {"Resources": {"go": "details", "right": "columns"}, "Facets": {"filter": "find"}}


def left_width(browser: Browser) -> int:
    """Of the lattice pane: none, all or a part of the screen's."""
    width = browser.size[0]
    if browser.is_wide or width < _NARROWEST_SPLIT:
        return width if browser.focus == LATTICE else 0
    return min(72, int(width * (0.45 if width < 120 else 0.4)))


def tab_titles(browser: Browser) -> list[tuple[str, str]]:
    is_cramped = browser.size[0] < 78
    titles = [str(at) if is_cramped and tab != browser.tab else f"{at} {tab}" for at, tab in enumerate(TABS, 1)]
    return [(tab, f"[{title}]" if tab == browser.tab else f" {title}") for tab, title in zip(TABS, titles, strict=True)]


def tabs_start(browser: Browser) -> int:
    width, left = browser.size[0], left_width(browser)
    return min(left + 1 if 0 < left < width else width, width - sum(len(title) for _, title in tab_titles(browser)))


def title_at(browser: Browser, x: int) -> str:
    start, found = tabs_start(browser), LATTICE
    for tab, title in tab_titles(browser):
        found, start = tab if x >= start else found, start + len(title)
    return found


def body_height(browser: Browser) -> int:
    return max(0, browser.size[1] - _OTHER_LINES)


def draw(browser: Browser) -> list[Line]:
    width, height = browser.size
    message = wrapped(browser.message[0], width, browser.message[1])[:3] if browser.message else []
    room = body_height(browser)
    body = _body(browser, room)
    notes = message or [_preview(browser)]
    lines = [
        _search_bar(browser),
        _also_true(browser),
        _titles(browser),
        *body[: max(0, room + 1 - len(notes))],
        *notes,
    ]
    return [fit_line(line, width) for line in [*lines, _status(browser), _footer(browser)]][:height]


def _body(browser: Browser, height: int) -> list[Line]:
    width, left, marks = browser.size[0], left_width(browser), [mark.space for mark in browser.state.marks]

    def pane(name: str | None, size: int) -> list[Line]:
        lines = (browser.panes[name] if name else browser.popup).draw(
            size, height, name in (None, browser.focus), marks
        )
        return [fit_line(line or [], size) for line, _ in zip_longest(lines[:height], range(height))]

    if browser.prompt or browser.page:
        return pane(None, width)
    if left in (0, width):
        return pane(browser.focus, width)
    sides = zip(pane(LATTICE, left), pane(browser.tab, width - left - 1), strict=True)
    return [[*one, ("│", "dim"), *other] for one, other in sides]


def _search_bar(browser: Browser) -> Line:
    if browser.prompt:
        return [(f" {browser.prompt.label} ", "key")]
    state, space = browser.state, browser.state.space
    facts = [f" of {state.lattice.root.card:,}"]
    facts += [f"weight {rounded_text(space.weight)}"] * state.lattice.counts.is_weighted
    facts += [f"hits {browser.memory.hits.get(state.place.key, 0)} "]
    query = (state.place.text, "heading") if state.place.terms else (ANY, "dim")
    counts = [(f"  {space.card:,}", "heading" if space.card else "problem"), (" · ".join(facts), "dim")]
    return spread([(" / ", "key"), query], counts, browser.size[0])


def _also_true(browser: Browser) -> Line:
    slot = browser.also_true
    if browser.prompt:
        return []
    if slot.value:
        return [(" also true: ", "dim"), (", ".join(slot.value), "held")]
    return [(" also true: " + (slot.problem or (WORKING if slot.value is None else "nothing more")), "dim")]


def _titles(browser: Browser) -> Line:
    width = browser.size[0]
    if browser.prompt or browser.page:
        return [("─", "dim"), (f" {browser.page[0]} " if browser.page else "", "heading"), *[("─", "dim")] * width]
    title, start = (" Lattice ", "focus" if browser.focus == LATTICE else "dim"), max(0, tabs_start(browser))
    rule = ["─"] * start
    if 0 < (left := left_width(browser)) < start:
        rule[left] = "┬"
    line = fit_line([("─", "dim"), title, ("".join(rule[10:]), "dim")], start)
    for tab, text in tab_titles(browser):
        line.append((text, "focus" if tab == browser.focus else "heading" if tab == browser.tab else "dim"))
    gap = width - sum(width_of(text) for text, _ in line)
    return [*line, ((" " + "─" * gap)[:gap], "dim")]


def _preview(browser: Browser) -> Line:
    row = browser.pane.row
    if row is None or browser.prompt or browser.page:
        return []
    more = browser.preview.value
    return [(f" {row.note or row.text}", ""), (f" · {more}" if more else "", "dim")]


def _status(browser: Browser) -> Line:
    state, width = browser.state, browser.size[0]
    settings = f"  δ {state.delta:.2f} by {'weight' if state.weighted else 'card'} · "
    right = [(settings, "dim"), (f"marked {len(state.marks)} ", "mark" if state.marks else "dim")]
    if (seconds := browser.engine.busy_for) is not None:
        cancels = "".join(f" · {key} cancels" for key in browser.settings.keys_of("leave")[:1])
        return spread([(f" {WORKING} {seconds:.0f} s{cancels}", "mark")], right, width)
    crumbs, room = state.breadcrumbs(), width - len(settings) - 14
    while len(crumbs) > 2 and width_of(" › ".join(crumbs)) > room:
        crumbs = ["…", *crumbs[2:]]
    return spread([(" " + "".join(f"{crumb} › " for crumb in crumbs[:-1]), "dim"), (crumbs[-1], "")], right, width)


def _footer(browser: Browser) -> Line:
    if browser.prompt:
        return [(f" {browser.prompt.keys}", "dim")]
    context = browser.focus
    if context == LATTICE:
        context = "result" if browser.state.listed.operation else "marks" if browser.state.marks else LATTICE
    short = _SHORT | _SHORT_IN.get(context, {})
    own, last = (("down", "up", "leave"), ("quit",)) if browser.page else (_FOOTERS[context], _EVERYWHERE)
    if browser.has_problem:
        own, short = ("refresh", *own), short | {"refresh": "retry"}

    def entry(command: str) -> Line:
        keys = browser.settings.keys_of(command)
        keys = ["⏎" if key == "Enter" and not browser.settings.ascii else key for key in keys]
        return [(f" {keys[0]}", "key"), (f" {short.get(command, command)} ", "dim")] if keys else []

    line: Line = []
    end = [span for command in last for span in entry(command)]
    for command in own:
        if sum(len(text) for text, _ in [*line, *entry(command), *end]) <= browser.size[0]:
            line += entry(command)
    return [*line, *end]
