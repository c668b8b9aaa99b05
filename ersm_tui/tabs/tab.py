"""What the browser needs from a tab. The lattice panel, and a page over the panes, are tabs too."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import IO, NamedTuple

from ersm_tui.panes.pane import Pane
from ersm_tui.prompts.prompt import Choice, Prompt


class Export(NamedTuple):
    """Something that `x` can write. `write(file, is_json)` runs on the worker, and returns how many rows it wrote."""

    name: str
    about: str
    write: Callable[[IO[str], bool], int]


class Tab(ABC):
    """A subclass is made with the `Browser`, sets `pane`, and overrides what it has. It runs on the UI thread."""

    title: str
    pane: Pane

    @abstractmethod
    def load(self) -> None:
        """Asks the worker for what the pane lacks. It is called after every key while the tab is on screen."""

    @abstractmethod
    def footer(self) -> Sequence[str]:
        """The commands to show, most useful first: `"name"`, or `"name:label"`."""

    @property
    def needs_room(self) -> bool:
        """Whether it takes the whole of a narrow screen while it has the focus."""
        return False

    def move(self, across: int, down: int) -> None:
        self.pane.move(across, down)

    def go(self) -> bool:
        """Enter. Returns False to have the row under the cursor take its step."""
        return False

    def leave(self) -> bool:
        """Esc. Returns whether the tab had something to leave, such as a filter."""
        return False

    def filter_prompt(self) -> Prompt | None:
        """What `f` asks. With none, it filters the lattice panel."""
        return None

    def sort_choices(self) -> Sequence[Choice]:
        """What `o` offers. With none, it sorts the lattice panel."""
        return ()

    def sort_by(self, title: str) -> None:
        """A click on a column's title."""
        for choice in self.sort_choices():
            if choice.name == title:
                choice.act()

    def exports(self) -> Sequence[Export]:
        return ()
