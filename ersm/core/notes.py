"""What a reader says about its choices. A note is a line of text; a caveat is one that the user must see."""

from collections.abc import Iterable


class Caveat(str):
    """A note that changes what the data means: something was skipped, merged or guessed."""


def caveats_among(notes: Iterable[str]) -> list[str]:
    return [note for note in notes if isinstance(note, Caveat)]
