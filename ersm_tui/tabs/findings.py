"""The Findings tab: the few groups of the current space in which the target is highest or lowest."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

from ersm.frontend import Finding, Findings, counted, write_result
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature, in_tab
from ersm_tui.content.findings import OPTIONS, Ranking, finding_rows, likely_rows, options_row
from ersm_tui.content.rows import Row
from ersm_tui.panes.pane import WORKING
from ersm_tui.panes.report import ReportPane, bar_width
from ersm_tui.prompts.prompt import Choice, Prompt
from ersm_tui.prompts.ranking import IgnorePrompt, options_prompt
from ersm_tui.prompts.target import TargetPrompt
from ersm_tui.tabs.tab import Export, Tab
from ersm_tui.worker import Slot

_RANKINGS_KEPT = 16  # so that going back does not search again
_TYPED = "typed"  # the value of the row that asks for another target


class FindingsTab(Tab):
    title = "Findings"
    needs_room = True
    pane: ReportPane

    def __init__(self, browser: Browser) -> None:
        self.browser = browser
        self._work: Slot[Any] = Slot(browser.worker)
        self.pane = ReportPane(self._work)
        self._rankings: dict[object, Ranking] = {}
        self._listed: dict[str, Finding] = {}  # by the value of its row
        self._shown: object = None  # what the pane's rows were made from

    @property
    def _key(self) -> object:
        state = self.browser.state
        return state.place.terms, state.target, state.ranking

    @property
    def findings(self) -> Findings | None:
        """Those found so far."""
        ranking = self._rankings.get(self._key)
        return ranking.findings if ranking else None

    @property
    def finding(self) -> Finding | None:
        """The one under the cursor."""
        return self._listed.get(self.pane.row.value) if self.pane.row else None

    def load(self) -> None:
        if self.browser.state.target is None:
            self._load_likely_targets()
        else:
            self._load_findings()

    def _load_likely_targets(self) -> None:
        state, self._listed = self.browser.state, {}
        likely = self._work.want(state.place, lambda: likely_rows(state))
        if self._shown == (shown := (state.place, likely is None, self._work.problem)):
            return
        self._shown = shown
        rows = [Row("What do you want to explain?", "heading")]
        if likely is None:
            rows.append(Row(self._work.problem or WORKING, "problem" if self._work.problem else "dim"))
        else:
            rows += [*likely, Row("something else…", value=_TYPED, note="Type a value, a search or a column")]
        self.pane.show(state.place.terms, rows)

    def _load_findings(self) -> None:
        state, key = self.browser.state, self._key
        ranking = self._rankings.pop(key, None) or Ranking(state)
        recent = list(self._rankings.items())[-_RANKINGS_KEPT:]
        self._rankings = {old: kept for old, kept in recent if kept.state.lattice is state.lattice} | {key: ranking}
        self._work.want(key, ranking.finish)

        depth, findings, problem = ranking.depth, ranking.findings, self._work.problem
        if self._shown == (shown := (key, depth, problem, state.marks, self.browser.size)):
            return
        self._shown, self._listed = shown, {str(at): finding for at, finding in enumerate(findings or ())}
        rows = [options_row(state)]
        if depth < state.ranking.depth:
            rows.append(_unfinished_row(depth, problem))
        if findings is not None:
            rows += finding_rows(state, findings, bar_width(self.browser.size[0]))
        self.pane.show(key, rows, start=1)

    def footer(self) -> Sequence[str]:
        if self.browser.state.target is None:
            return "go:choose", "name_target:type one", "search", "switch:pane"
        turned = "direction:highest" if self.browser.state.ranking.low else "direction:lowest"
        return "go", turned, "ignore", "filter:options", "name_target:target", "export", "mark", "compare", "search"

    def go(self) -> bool:
        value = self.pane.row.value if self.pane.row else None
        if value in (OPTIONS, _TYPED):
            self.browser.ask(self.filter_prompt())
        return value in (OPTIONS, _TYPED)

    def filter_prompt(self) -> Prompt:
        return options_prompt(self.browser) if self.browser.state.target else TargetPrompt(self.browser)

    def sort_choices(self) -> list[Choice]:
        adopt, state = self.browser.adopt, self.browser.state
        return [
            Choice(name, f"where the target is {name}", partial(adopt, state.with_ranking(low=name == "lowest")))
            for name in ("highest", "lowest")
        ]

    def exports(self) -> list[Export]:
        ranking = self._rankings.get(self._key)
        if ranking is None or (findings := ranking.findings) is None:
            return []
        about = "the findings" if ranking.is_done else f"the findings so far, of up to {counted(ranking.depth, 'term')}"
        return [Export("findings", about, lambda file, is_json: write_result(file, findings, is_json))]


def _unfinished_row(depth: int, problem: str | None) -> Row:
    so_far = f"These have up to {counted(depth, 'term')}"
    if problem:
        return Row(f"{so_far}. The longer search stopped: {problem}" if depth else problem, "problem")
    return Row(f"{so_far}; looking for longer ones…" if depth else WORKING, "caption")


def _direction(browser: Browser) -> None:
    browser.adopt(browser.state.with_ranking(low=not browser.state.ranking.low))


def _ignore(browser: Browser) -> None:
    """Of a finding's several columns it asks which, starting with the one that most findings use."""
    tab = browser.tab_of(FindingsTab)

    def ignore(name: str) -> None:
        undo = browser.settings.hint("filter", "; {} Enter undoes that")
        browser.step(lambda state: state.ignoring([name]), lambda: browser.say(f"ignoring {name}{undo}"))

    if tab.finding is None or tab.findings is None:
        browser.ask(IgnorePrompt(browser))
        return
    uses = Counter(source for finding in tab.findings for source in set(finding.sources))
    sources = sorted(dict.fromkeys(tab.finding.sources), key=lambda source: -uses[source])
    if len(sources) == 1:
        ignore(sources[0])
        return
    choices = [Choice(name, f"in {counted(uses[name], 'finding')}", partial(ignore, name)) for name in sources]
    browser.choose("ignore", choices, f"What gives the answer away in {', '.join(tab.finding.words)}?")


FEATURE = Feature(
    "Findings",
    [
        Command(
            "findings",
            "6",
            "the groups in which the target is highest",
            lambda browser: browser.show_tab(FindingsTab),
            "rank subgroup discovery drivers key influencers segments explain insights why slices decision tree",
        ),
        Command(
            "direction",
            "d",
            "Findings: lowest or highest",
            _direction,
            "low high reverse",
            applies=in_tab(FindingsTab),
        ),
        Command(
            "ignore",
            "X",
            "Findings: do without a column that gives it away",
            _ignore,
            "leakage drop feature",
            applies=in_tab(FindingsTab),
        ),
    ],
    tab=FindingsTab,
)
