"""What the Rules tab lists."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ersm.frontend import ColumnRule, Rule, Rules, counted
from ersm_tui.content.rows import Fold, Listing, Row, Step, plain_listing
from ersm_tui.state.exploration import Exploration

KINDS = {
    "strongest": "what goes with what, each story once",
    "exceptions": "only rules that some rows break",
    "columns": "columns that determine another, or nearly",
    "unfolded": "the strongest, with those that repeat them",
    "basis": "the Duquenne–Guigues basis of implications",
}
CONFIDENCES = (0, 0.1, 0.25, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1)
PAGE = 100

_MIN_SIZE = 10
_CONFLICTS = 200


@dataclass(frozen=True)
class RuleSettings:
    kind: str = "strongest"
    then: str | None = None  # the name of the concept that the rules lead to
    confidence: float = 0.9
    count: int | None = None  # how many to list; None for a first screen
    opened: frozenset[str] = frozenset()  # the rules between columns whose offending values are shown


@dataclass(frozen=True)
class RuleRow(Row):
    """Its `cells` are its figures."""

    broken: Step | None = None  # the step to the resources that break it
    is_more: bool = False


def min_size(state: Exploration) -> int:
    """Among few resources, the usual 10 would leave no rule."""
    return max(2, min(_MIN_SIZE, state.space.card // 10))


def rules_of(state: Exploration, settings: RuleSettings) -> Rules:
    if settings.kind == "basis":
        return state.lattice.rules(state.space, then=settings.then, basis=True)
    return state.lattice.rules(
        state.space,
        min_size(state),
        settings.confidence,
        then=settings.then,
        broken=settings.kind == "exceptions",
        columns=settings.kind == "columns",
    )


def found_rules(state: Exploration, settings: RuleSettings) -> tuple[list[Rule], list[str], bool]:
    """The rules to list, the notes on them, and whether there are more."""
    is_first_screen = settings.count is None and settings.kind in ("strongest", "exceptions")
    limit = None if is_first_screen else settings.count or PAGE
    rules, notes, is_cut = rules_of(state, settings).digest(limit, folds=settings.kind != "unfolded")
    return list(rules), notes, is_cut


def rule_listing(
    state: Exploration, settings: RuleSettings, rules: list[Rule], notes: list[str], is_cut: bool
) -> Listing:
    """It does not touch the lattice, so opening a rule costs no search."""
    rows: list[Row] = [row for rule in rules for row in _rows(state, rule, settings)]
    if is_cut:
        rows.append(RuleRow("… more", "dim", note="List more rules", is_more=True))
    rows += [Row(note, "dim", note=note) for note in notes]
    listing = plain_listing(rows, _caption(state, settings, bool(rules) or is_cut))
    listing.name = state.place.terms, settings.kind, settings.then, settings.confidence
    return listing


def _caption(state: Exploration, settings: RuleSettings, has_rules: bool) -> str:
    if not state.space.card:
        return "No rows, so no rules."
    if settings.kind == "basis":
        return "The basis: every rule without exceptions follows from these." if has_rules else "Nothing follows here."
    often = f"at least {settings.confidence:.0%} of the time" if settings.confidence else "more often than usual"
    if not has_rules:
        what = f"Nothing leads to {settings.then}" if settings.then else "No rule holds"
        return f"{what} {often} on {min_size(state)} rows or more."
    if settings.then:
        return f"What leads to {settings.then}, {often}:"
    subject = {"columns": "Columns that determine another", "exceptions": "Rules with exceptions that hold"}
    return f"{subject.get(settings.kind, 'Rules that hold')} {often}, the strongest evidence first:"


def _narrowing(terms: Callable[[], list[str]]) -> Step:
    return lambda state: state.narrow(terms())


def _rows(state: Exploration, rule: Rule, settings: RuleSettings) -> Iterator[Row]:
    broken = _narrowing(lambda: rule.broken_terms) if rule.exceptions else None
    note = f"{rule.card:,} of {counted(rule.card + rule.exceptions, 'row')} follow it" if rule.card else ""
    if not isinstance(rule, ColumnRule):
        concept = state.lattice.schema.finder.exact[rule.conclusion[0]]
        go = _narrowing(lambda: rule.terms) if rule.card else None
        yield RuleRow(rule.sentence, cells=rule.figures, go=go, broken=broken, concept=concept, note=note)
        return
    is_open = rule.sentence in settings.opened
    fold = Fold(rule.sentence, is_open) if rule.exceptions else None
    yield RuleRow(rule.sentence, cells=rule.figures, fold=fold, broken=broken, note=note)
    if is_open:
        yield from (_conflict_row(rule, at) for at in range(min(len(rule.conflicts), _CONFLICTS)))
        if len(rule.conflicts) > _CONFLICTS:
            yield Row(f"… and {len(rule.conflicts) - _CONFLICTS:,} more", "dim", go=broken, depth=1)


def _conflict_row(rule: ColumnRule, at: int) -> Row:
    conflict = rule.conflicts[at]
    every, odd = _narrowing(lambda: rule.terms_of(conflict)), _narrowing(lambda: rule.terms_of(conflict, only_odd=True))
    return RuleRow(conflict.sentence, go=every, broken=odd, depth=1, to_parent=at + 1, note=conflict.sentence)
