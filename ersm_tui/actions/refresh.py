"""Reading the source again."""

import os

from ersm.frontend import ErsmError, Lattice, Source
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.state.exploration import Exploration


def _read_again(old: Lattice, source: Source) -> Lattice:
    if old.counts.is_live:
        return old.refreshed()
    if source.is_several_files:
        return source.open()
    if source.path != "-" and not os.path.exists(source.address):
        raise ErsmError(f"{source.address} is gone; this is still what was read before")
    if not source.can_be_read_again:
        raise ErsmError("a pipe cannot be read again; this is still what was read before")
    return source.open()


def _refresh(browser: Browser) -> None:
    before, source = browser.state, browser.source
    update_notes: list[str] = []

    def read(state: Exploration) -> Exploration:
        if changed := source.changed_files():
            names = ", ".join(map(os.path.basename, changed))
            update_notes.extend([f"Updated the index from {names}.", *source.update()])
        return state.refreshed(_read_again(state.lattice, source))

    def tell_outcome() -> None:
        told = "\n".join(update_notes)
        if lost := before.lost_in(browser.state):
            browser.say(f"{told or 'Read again.'} Dropped, as the data no longer has it: {', '.join(lost)}", "problem")
        else:
            browser.say(told or "read again")
            if browser.state.lattice.caveats != before.lattice.caveats:
                browser.say_caveats("Read again. ")

    browser.retry()
    browser.step(read, tell_outcome)


FEATURE = Feature(
    "The rest",
    [
        Command(
            "refresh", "r", "read the source again, or update the index; retry what failed", _refresh, "reload update"
        )
    ],
)
