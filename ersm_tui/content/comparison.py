"""A comparison as rows: what is more common on each side, their means, and what could be chance."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from ersm.frontend import (
    SIGNIFICANT,
    ConceptDifference,
    Difference,
    ErsmError,
    MeasureDifference,
    checkpoint,
    counted,
    lift_text,
    p_text,
    rounded_text,
    share_text,
)
from ersm_tui.content.rows import Fold, Row
from ersm_tui.lines import Line, bar
from ersm_tui.state.exploration import Exploration, Terms

_MOST_DOUBTFUL = 50
_RATIO_WIDTH = 7
_SIDE_STYLES = "higher", "lower"
_BAR_STYLES = "side_a", "side_b"


def _negated(terms: Terms) -> str:
    return f"!({' & '.join(f'({term})' for term in terms)})"


class Contrast:
    """Two sets of rows compared, given as searches. With no `b`, B is all other rows. Make it on the worker.

    Where one holds the other, the smaller is compared with the rest of the larger.
    """

    def __init__(self, state: Exploration, a: Terms, b: Terms | None) -> None:
        search = state.lattice.search
        card_a, card_b, shared = (search(terms).card for terms in (a, b or (), (*a, *(b or ()))))
        everything = state.lattice.root.card
        if card_a == card_b == everything:
            raise ErsmError("there is nothing to compare all rows with: go to a space, or mark one")
        if card_a == everything and b:
            a, b = b, None
        elif card_b == everything or card_a == card_b == shared > 0:
            b = None
        self.asked_a = a  # before any rows of B are taken out of it

        # Each side's own rows, which a step from the page leads to.
        if b is None:
            self.terms: tuple[Terms, Terms] = a, (_negated(a),)
        elif shared:
            self.terms = (
                a if shared == card_a else (*a, _negated(b)),
                b if shared == card_b else (*b, _negated(a)),
            )
            a, b = self.terms if shared in (card_a, card_b) else (a, b)
        else:
            self.terms = a, b
        self.comparison = state.lattice.compare(search(a), None if b is None else search(b))

        self.by_name = {concept.concept: concept for concept in self.comparison.concepts}
        self.numbers = state.lattice.schema.finder.exact
        self.measures = self.comparison.telling_measures()
        self.clear: list[Difference] = []
        self.doubtful: list[Difference] = []
        for difference in takewhile(lambda _: len(self.doubtful) < _MOST_DOUBTFUL, self.comparison.telling_concepts()):
            checkpoint()
            (self.doubtful if difference.concept.q > SIGNIFICANT else self.clear).append(difference)

    def shares(self, concept: ConceptDifference) -> tuple[float, float]:
        return concept.a / self.comparison.a.card, concept.b / self.comparison.b.card

    def side_with_more(self, concept: ConceptDifference) -> int:
        a, b = self.shares(concept)
        return int(b > a)


class _Section(NamedTuple):
    title: str
    items: Sequence[Difference | MeasureDifference]
    titles: Sequence[str]  # of its three columns


class ComparisonRows:
    """Lays a contrast out so that the top of each section is on a screen of `height` lines. `opened` names folds."""

    def __init__(self, contrast: Contrast, opened: Collection[str], bar_width: int, height: int) -> None:
        self._contrast, self._opened, self._bar_width, self._height = contrast, opened, bar_width, height
        listed = [difference.concept for difference in (*contrast.clear, *contrast.doubtful)]
        self._largest = max((share for concept in listed for share in contrast.shares(concept)), default=1)
        means = [_mean_text(mean) for measure in contrast.measures for mean in (measure.a, measure.b)]
        self._width = max([4, *map(len, means)])

    def __iter__(self) -> Iterator[Row]:
        contrast, comparison = self._contrast, self._contrast.comparison
        for side, (name, card) in enumerate((comparison.a, comparison.b)):
            figures = [[(f"{counted(card, 'row')} ", "")]]
            go = partial(Exploration.search, space=contrast.terms[side])
            only = f", and not {'BA'[side]}" if comparison.both else ""
            yield Row(
                f"{'AB'[side]}: {name}{only}", _SIDE_STYLES[side], figures=figures, go=go, note="Go to these rows"
            )
        if comparison.both:
            yield Row(f"{counted(comparison.both, 'row')} in both, left out", "caption")

        sections = [section for section in self._sections() if section.items]
        if not sections:
            yield Row("Nothing clearly tells them apart, but for what defines them.", "caption")
        for section, shown in zip(sections, self._shares_of_screen(sections), strict=True):
            yield Row(section.title, "heading", figures=[self._titles(section.titles)])
            yield from self._items(section.items[:shown])
            if rest := section.items[shown:]:
                yield from self._folded(section.title, f"{len(rest):,} more", rest)
        doubtful: list[Difference | MeasureDifference] = [*filter(_is_doubtful, contrast.measures), *contrast.doubtful]
        if doubtful:
            is_cut = len(contrast.doubtful) == _MOST_DOUBTFUL
            count = f"{len(doubtful):,}, and more in the export" if is_cut else f"{len(doubtful):,}"
            yield from self._folded("chance", f"Could be chance: {count}", doubtful)

    def _sections(self) -> Iterator[_Section]:
        contrast = self._contrast
        for side, name in enumerate("AB"):
            items = [each for each in contrast.clear if contrast.side_with_more(each.concept) == side]
            yield _Section(f"More common in {name}", items, ("A", "B", "times"))
        yield _Section("Means", [each for each in contrast.measures if not _is_doubtful(each)], ("A", "B", "A − B"))

    def _shares_of_screen(self, sections: Sequence[_Section]) -> list[int]:
        """How many items each section shows before its fold. A short section leaves its lines to the others."""
        lines = self._height - 3 - bool(self._contrast.comparison.both) - len(sections)
        shown = [0] * len(sections)
        for done, at in enumerate(sorted(range(len(sections)), key=lambda at: len(sections[at].items))):
            share = max(3, lines // (len(sections) - done))
            shown[at] = len(sections[at].items) if len(sections[at].items) <= share else share - 1
            lines -= min(share, len(sections[at].items))
        return shown

    def _folded(self, name: str, text: str, items: Sequence[Difference | MeasureDifference]) -> Iterator[Row]:
        fold = Fold(name, name in self._opened)
        yield Row(text, "dim", fold=fold, note="Hide them" if fold.is_open else "Show them")
        if fold.is_open:
            yield from self._items(items)

    def _items(self, items: Sequence[Difference | MeasureDifference]) -> Iterator[Row]:
        for item in items:
            if isinstance(item, MeasureDifference):
                yield self._measure_row(item)
                continue
            name = item.concept.concept
            fold = Fold(f"under {name}", f"under {name}" in self._opened) if item.folded else None
            yield self._concept_row(item.concept, fold, f"{len(item.folded):,} related" if fold else "")
            if fold and fold.is_open:
                relatives = sorted((self._contrast.by_name[other] for other in item.folded), key=lambda each: each.p)
                yield from (self._concept_row(relative, depth=1) for relative in relatives)

    def _titles(self, titles: Sequence[str]) -> Line:
        a, b, last = titles
        gap = " " * (self._bar_width + 1)
        sides = [(f" {title:>{self._width}}{gap}", style) for title, style in zip((a, b), _SIDE_STYLES, strict=True)]
        return [*sides, (f"{last:>{_RATIO_WIDTH}} ", "dim")]

    def _figures(self, texts: Sequence[str], shares: Sequence[float], last: str, is_doubtful: bool) -> Line:
        line, plain = [], "dim" if is_doubtful else ""
        for text, share, style in zip(texts, shares, _BAR_STYLES, strict=True):
            line += [(f" {text:>{self._width}} ", plain), (bar(share, self._bar_width), plain or style)]
        return [*line, (f"{last:>{_RATIO_WIDTH}} ", plain)]

    def _concept_row(
        self, concept: ConceptDifference, fold: Fold | None = None, aside: str = "", depth: int = 0
    ) -> Row:
        contrast, name, is_doubtful = self._contrast, concept.concept, concept.q > SIGNIFICANT
        shares, side = contrast.shares(concept), contrast.side_with_more(concept)
        ratio = lift_text(max(shares) / min(shares) if min(shares) else concept.lift)
        bars = [share / self._largest for share in shares]
        counts = (
            f"{concept.a:,} of A's {contrast.comparison.a.card:,}, {concept.b:,} of B's {contrast.comparison.b.card:,}"
        )
        return Row(
            name,
            "dim" if is_doubtful else "",
            aside,
            figures=[self._figures([_share_text(share) for share in shares], bars, ratio, is_doubtful)],
            go=partial(Exploration.search, space=(*contrast.terms[side], name)),
            fold=fold,
            depth=depth,
            concept=contrast.numbers[name],
            note=f"{counts} · q {p_text(concept.q)}{', could be chance' if is_doubtful else ''}",
        )

    def _measure_row(self, measure: MeasureDifference) -> Row:
        a, b, is_doubtful = measure.a or 0, measure.b or 0, _is_doubtful(measure)
        bars = [mean / max(a, b) for mean in (a, b)] if min(a, b) >= 0 and max(a, b) else [0, 0]
        difference = ("+" if a > b else "") + _mean_text(a - b)
        return Row(
            f"mean({measure.column})" if is_doubtful else measure.column,
            "dim" if is_doubtful else "",
            figures=[self._figures([_mean_text(a), _mean_text(b)], bars, difference, is_doubtful)],
            go=partial(Exploration.search, space=self._contrast.terms[b > a]),
            note=f"{rounded_text(a)} in A, {rounded_text(b)} in B · p {p_text(measure.p)}",
        )


def _is_doubtful(measure: MeasureDifference) -> bool:
    return measure.p is None or measure.p > SIGNIFICANT


def _mean_text(mean: float | None) -> str:
    if mean is None:
        return "-"
    return rounded_text(float(f"{mean:.3g}") if abs(mean) < 100 else round(mean)).replace("-", "−", mean < 0)


def _share_text(share: float) -> str:
    """With a decimal for the small shares that an enrichment is about."""
    return f"{share:.1%}" if 0.0005 <= share < 0.0995 else "<.1%" if 0 < share < 0.0005 else share_text(share)
