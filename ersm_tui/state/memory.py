"""Hits, bookmarks and past searches. A thread of their own saves them, so a slow or locked disk delays no step."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ersm.frontend import Space, UserState, hit_key
from ersm_tui.state.exploration import Place

T = TypeVar("T")


class Memory:
    def __init__(self, saved: UserState) -> None:
        self._saved = saved
        self._thread = ThreadPoolExecutor(1)
        self.hits = self._wait(saved.hits)

    def _wait(self, work: Callable[[], T]) -> T:
        return self._thread.submit(work).result()

    @property
    def problem(self) -> str | None:
        return self._saved.problem

    def hits_of(self, space: Space) -> int:
        return self.hits.get(hit_key(space.terms), 0) if space.card else 0

    def add_hit(self, place: Place) -> None:
        if place.space.card:
            self.hits[place.key] = self.hits.get(place.key, 0) + 1
            self._thread.submit(self._saved.add_hit, place.key)

    def add_search(self, text: str) -> None:
        self._thread.submit(self._saved.add_search, text)

    def searches(self) -> list[str]:
        return self._wait(self._saved.searches)

    def bookmarks(self) -> list[str]:
        return self._wait(self._saved.bookmarks)

    def toggle_bookmark(self, text: str) -> bool:
        return self._wait(lambda: self._saved.toggle_bookmark(text))

    def close(self) -> None:
        self._thread.shutdown()
        self._saved.close()
