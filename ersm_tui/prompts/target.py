"""Asks for a target."""

from collections.abc import Iterator

from ersm.frontend import ErsmError, quoted, visible
from ersm_tui.browser import Browser
from ersm_tui.content.rows import Listing, Row, plain_listing
from ersm_tui.prompts.search import TermsPrompt

_HINT = "A value, a tag or any search, for its rate; or a column of numbers, for its mean."
_NO_TARGET = "no target"


class TargetPrompt(TermsPrompt):
    keys = "Enter choose  Tab take  ↑↓ move  ^U clear  Esc leave"

    def __init__(self, browser: Browser, text: str = "") -> None:
        super().__init__(browser, "target", text, _HINT)

    def suggest(self, text: str) -> Listing:
        """First what Enter takes: the text itself, a name that holds it, or why it is no target."""
        lattice, typed = self.state.lattice, text.strip().casefold()
        names = lattice.likely_targets(self.state.space)
        names += [f"mean({quoted(column)})" for column, order in lattice.counts.columns.items() if order == "number"]
        rows = [Row(name, value=visible(name)) for name in dict.fromkeys(names) if typed in name.casefold()]
        if typed:
            rows = list(self._completed(text, rows))
        elif self.state.target:
            rows.insert(0, Row(_NO_TARGET, aside=f"clear {self.state.target.name}"))
        return plain_listing(rows, self.hint)

    def _completed(self, text: str, named: list[Row]) -> Iterator[Row]:
        lattice = self.state.lattice
        try:
            offered = list(self.completer.suggestions(text))
        except ErsmError:  # in a term before the last, which reading the target reports too
            offered = []
        values = [row for row in offered if row.concept is not None and not lattice.schema.is_bare[row.concept]]
        first = ""
        try:
            target = lattice.target(text)
            first = target.name
            yield Row(first, aside=f"{target.overall.text(target.overall.mean)} overall", value=visible(first))
        except ErsmError as error:
            is_begun = bool(values) and (values[0] is offered[0] or text.rstrip().endswith("="))
            if not named and not is_begun:
                yield Row(str(error), "problem")
        taken = {first, *(row.text for row in named)}
        yield from (row for row in named if row.text != first)
        yield from (row for row in values if row.text not in taken)

    def submit(self, row: Row | None) -> None:
        if row and not row.value and row.text == _NO_TARGET:
            self.browser.step(lambda state: state.with_target(None))
            return
        self.take(row)
        text = self.text.strip(", ")
        self.browser.step(lambda state: state.with_target(text))
