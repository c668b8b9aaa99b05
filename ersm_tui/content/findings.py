"""What the Findings tab lists: the groups in which the target is highest or lowest, or likely targets."""

from collections.abc import Iterator, Sequence
from functools import partial

from ersm.frontend import Finding, Findings, counted, p_text, share_text
from ersm_tui.content.rows import Row
from ersm_tui.content.target import span_text
from ersm_tui.lines import Line, bar
from ersm_tui.state.exploration import Exploration

OPTIONS = "options"  # the value of the row that shows them


class Ranking:
    """One search. The worker runs it, and the screen shows `findings`, which deepen meanwhile."""

    def __init__(self, state: Exploration) -> None:
        self.state = state
        self.findings: Findings | None = None
        self.depth = 0  # the most terms that `findings` has looked at

    @property
    def is_done(self) -> bool:
        return self.depth == self.state.ranking.depth

    def finish(self) -> None:
        state, depths = self.state, iter(range(1, self.state.ranking.depth + 1))

        def keep(findings: Findings) -> None:
            if (depth := next(depths)) > self.depth:  # a search that was interrupted starts again from one term
                self.findings, self.depth = findings, depth

        if state.target and not self.is_done:
            keep(state.lattice.rank(state.space, state.target, **vars(state.ranking), on_partial=keep))


def likely_rows(state: Exploration) -> list[Row]:
    """Targets to choose from. It runs on the worker."""

    def row(name: str) -> Row:
        figures = []
        if not state.lattice.counts.is_live:  # where each would cost a scan
            here = state.lattice.target(name).population(state.space)
            figures.append([(f"{here.text(here.mean)} ", "")])
        note = f"Find where {name} is highest"
        return Row(name, figures=figures, go=lambda state: state.with_target(name), note=note)

    return [row(name) for name in state.lattice.likely_targets(state.space)] if state.space.card else []


def options_row(state: Exploration) -> Row:
    settings = state.ranking
    facts = [f"up to {counted(settings.depth, 'term')}", f"at least {counted(settings.min_size, 'row')}"]
    if settings.plain:
        facts.append("plain")
    if settings.ignore:
        facts.insert(0, f"ignoring {', '.join(settings.ignore)}")
    return Row(" · ".join(facts), "caption" if settings.ignore else "dim", value=OPTIONS, note="Change how to search")


class _Figures:
    """Lays out a group's size, mean, interval and bar, in columns as wide as the findings need."""

    def __init__(self, findings: Findings, bar_width: int) -> None:
        self._text, self._bar_width = findings.population.text, bar_width
        self._population, self._noun = findings.population, findings.target.noun
        means = [findings.population.mean, *(finding.mean for finding in findings)]
        self._least, self._greatest = min(0, *means), max(0, *means)
        self._widths = (
            max(4, len(f"{findings.population.card:,}")),
            max(4, *(len(self._text(mean)) for mean in means)),
            max([6, *(len(self._interval(finding.interval)) for finding in findings)]),
        )

    def _interval(self, interval: tuple[float, float]) -> str:
        return span_text(self._population, *interval, self._text)

    def _aligned(self, texts: Sequence[str], styles: Sequence[str]) -> Line:
        return [(f" {text:>{width}}", style) for text, width, style in zip(texts, self._widths, styles, strict=True)]

    def titles(self) -> Line:
        line = self._aligned(["rows", self._noun, "95% CI"], ["dim"] * 3)
        return [*line, (" " * (self._bar_width + 1), "")]

    def of(self, card: int, mean: float, interval: tuple[float, float] | None, style: str) -> Line:
        texts = [f"{card:,}", self._text(mean), self._interval(interval) if interval else ""]
        share = (mean - self._least) / (self._greatest - self._least)
        is_dim = style == "dim"
        line = self._aligned(texts, ["dim" if is_dim else "", style, "dim"])
        return [*line, (" " + bar(share, self._bar_width), "dim" if is_dim else "bar")]


def finding_rows(state: Exploration, findings: Findings, bar_width: int) -> Iterator[Row]:
    """A heading, the whole for comparison, and the findings; those that could be chance come last, apart."""
    population, figures = findings.population, _Figures(findings, bar_width)
    doubtful = [at for at, finding in enumerate(findings) if finding.could_be_chance]
    title = f"Where it is {'lowest' if findings.low else 'highest'}"
    yield Row(
        f"{title}, beyond chance" if len(doubtful) < len(findings) else title, "heading", figures=[figures.titles()]
    )
    whole = "all rows here" if state.place.terms else "all rows"
    yield Row(whole, "dim", figures=[figures.of(population.card, population.mean, None, "dim")])

    def row(at: int, style: str) -> Row:
        finding = findings[at]
        return Row(
            ", ".join(finding.words),
            "dim" if finding.could_be_chance else "",
            aside="◆" if _is_marked(state, finding) else "",
            figures=[figures.of(finding.card, finding.mean, finding.interval, style)],
            go=partial(Exploration.narrow, terms=finding.words),
            note=_note(findings, finding),
            value=str(at),
            cells=finding.words,
        )

    yield from (row(at, "lower" if findings.low else "higher") for at in range(len(findings)) if at not in doubtful)
    if len(doubtful) == len(findings):
        yield Row(f"No group is clearly {'below' if findings.low else 'above'} that.", "caption")
    if doubtful:
        yield Row("Could be chance, in a search this wide", "heading")
        yield from (row(at, "dim") for at in doubtful)


def _is_marked(state: Exploration, finding: Finding) -> bool:
    words, here = set(finding.words), set(state.place.terms)
    return any(words <= set(mark.terms) <= words | here for mark in state.marks)


def _note(findings: Findings, finding: Finding) -> str:
    """How much of the whole the group accounts for, and the evidence."""
    population = findings.population
    size = f"{share_text(finding.card / population.card)} of the rows"
    if findings.target.is_rate:
        size += f", with {share_text(finding.card * finding.mean / population.sum)} of the cases"
    else:
        size += f" · {population.text(finding.mean - population.mean, signed=True)} from the mean"
    return f"{size} · z {finding.z:.1f}, p {p_text(finding.p)}"
