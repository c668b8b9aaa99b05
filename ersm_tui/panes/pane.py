"""What every pane can do."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ersm.frontend import Space, Spaces
from ersm_tui.content.rows import Row
from ersm_tui.lines import Line, wrapped

WORKING = "working…"


class Window(NamedTuple):
    """The part of a pane's rows that is on screen, for its scrollbar."""

    first: int = 0
    shown: int = 0
    total: int = 0


class Pane(ABC):
    @property
    @abstractmethod
    def row(self) -> Row | None:
        """What is under the cursor."""

    @property
    @abstractmethod
    def problem(self) -> str | None:
        """Why its content could not be made."""

    @abstractmethod
    def retry(self) -> None:
        """Forgets a problem, so that the content is asked for again."""

    @abstractmethod
    def draw(self, width: int, height: int, is_focused: bool, marks: Collection[Space]) -> list[Line]: ...

    @abstractmethod
    def move(self, across: int, down: int) -> None: ...

    @abstractmethod
    def point(self, x: int, y: int) -> None:
        """Puts the cursor under the mouse."""

    def title_at(self, x: int, y: int) -> str | None:
        """The column whose title is under the mouse."""
        return None

    @property
    def window(self) -> Window:
        return Window()

    @property
    def spaces(self) -> Sequence[Spaces]:
        """The spaces that it lists."""
        return ()

    def scroll(self, rows: int) -> None:
        """The wheel, or the scrollbar."""
        self.move(0, rows)

    def turn_page(self, pages: int) -> None:
        self.move(0, pages * max(1, self.window.shown - 2))


def waiting_lines(problem: str | None, width: int) -> list[Line]:
    return wrapped(problem, width, "problem") if problem else wrapped(WORKING, width, "dim")
