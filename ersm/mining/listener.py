"""How a build reports to its caller."""


class Listener:
    """Hears how a build is going. This one ignores it."""

    def note(self, text: str) -> None:
        pass

    def progress(self, spaces: int, fraction: float) -> None:
        pass
