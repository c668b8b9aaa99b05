"""What the bottom line adds about the row under the cursor."""

from ersm_tui.content.rows import Row
from ersm_tui.state.exploration import Exploration

_NAMED_RESOURCES = 3


def preview(state: Exploration, there: Exploration, row: Row) -> str:
    """What would be newly true after the row's step from `state` to `there`, and a few resources."""
    if there.space == state.space or not there.space.card:
        return ""
    known = {*state.wording.also_true(state.space, state.place.asked), *state.wording.concepts(state.space.intent)}
    known.update(row.text.removeprefix("+ ").split(", "))
    parts = []
    if news := [fact for fact in state.wording.also_true(there.space, there.place.asked) if fact not in known]:
        parts.append(f"implies {', '.join(news)}")
    if names := list(filter(None, map(state.wording.identity.name, there.space.top(_NAMED_RESOURCES)))):
        parts.append(f"such as {' · '.join(names)}")
    return " · ".join(parts)
