"""Reading the source again."""

import os

from ersm.frontend import ErsmError, Lattice, Source
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature


def _read_again(old: Lattice, source: Source) -> Lattice:
    if old.counts.is_live:
        return old.refreshed()
    if source.is_several_files:
        return source.open()
    if source.path != "-" and not os.path.exists(source.address):
        raise ErsmError(f"{source.address} is gone; this is still what was read before")
    if source.path == "-" or not source.is_regular_file:
        raise ErsmError("a pipe cannot be read again; this is still what was read before")
    return source.open()


def _refresh(browser: Browser) -> None:
    before = browser.state

    def tell_outcome() -> None:
        if lost := before.lost_in(browser.state):
            browser.say(f"Read again. Dropped, as the data no longer has it: {', '.join(lost)}", "problem")
        else:
            browser.say("read again")
            if browser.state.lattice.caveats != before.lattice.caveats:
                browser.say_caveats("Read again. ")

    browser.retry()
    browser.step(lambda state: state.refreshed(_read_again(state.lattice, browser.source)), tell_outcome)


FEATURE = Feature(
    "The rest", [Command("refresh", "r", "read the source again; retry what failed", _refresh, "reload update")]
)
