"""Values and tags that differ only in letter case. Baskets use this too, so it does not import Arrow."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from ersm.core.notes import Caveat

_LONGEST_CODE = 3  # letters: `mW` is not `MW`, nor `us` `US`


def merge_case(
    names: Collection[str],
    counts: Callable[[], Mapping[str, float]],
    declared: Collection[str],
    place: str,
    remedy: str = "",
) -> tuple[dict[str, str], list[Caveat]]:
    """The spelling to use for each name that is merged into another, and what to tell the user about `place`.

    The commonest spelling wins. `counts` gives how often each name occurs, and is called only if some are merged.
    A name that a schema has `declared` is never respelled. `remedy` says how to merge short codes too.
    """
    if len({name.casefold() for name in names}) == len(names):
        return {}, []
    groups = defaultdict(list)
    for name in sorted(names):
        groups[name.casefold()].append(name)
    count_of = counts()
    spellings: dict[str, str] = {}
    codes = []
    for group in (group for group in groups.values() if len(group) > 1):
        if sum(map(str.isalpha, group[0])) <= _LONGEST_CODE:
            codes.append(group)
            continue
        winner = max([name for name in group if name in declared] or group, key=count_of.__getitem__)
        spellings |= {name: winner for name in group if name != winner and name not in declared}
    return spellings, _caveats(spellings, count_of, codes, place, remedy)


def _caveats(
    spellings: Mapping[str, str], count_of: Mapping[str, float], codes: Sequence[Sequence[str]], place: str, remedy: str
) -> list[Caveat]:
    caveats = []
    if spellings:
        example = max(spellings, key=count_of.__getitem__)
        more = f", and {len(spellings) - 1:,} more likewise" if len(spellings) > 1 else ""
        caveats.append(
            Caveat(
                f"{place}: {example[:40]!r} is read as {spellings[example][:40]!r}{more}; --keep-case keeps them apart"
            )
        )
    if codes:
        text = f"{place}: short codes such as {codes[0][0]!r} and {codes[0][1]!r} stay apart"
        caveats.append(Caveat(f"{text}; {remedy}" if remedy else text))
    return caveats
