"""Every command, with the keys that it has unless the user's settings give it others."""

from typing import NamedTuple


class Command(NamedTuple):
    keys: tuple[str, ...]
    about: str
    group: str


def _group(group: str, **commands: tuple[str, str]) -> dict[str, Command]:
    return {name: Command(tuple(keys.split()), about, group) for name, (keys, about) in commands.items()}


COMMANDS = {
    **_group(
        "Finding",
        search=("/", "find concepts; !a, a|b, col>60 and col~text narrow too"),
        go=("enter", "go to the space, value, view or cell under the cursor"),
        exclude=("!", "leave out the concept under the cursor"),
        back=("u backspace", "go back"),
        forward=("U", "go forward"),
        root=("0", "go to all resources"),
        bookmark=("b", "bookmark this space, or forget it"),
        bookmarks=("B", "list the bookmarks"),
    ),
    **_group(
        "Operations",
        expand=("e", "the largest supersets nearer than δ"),
        shrink=("s", "the smallest subsets nearer than δ"),
        maxsim=("m", "the largest overlapping spaces nearer than δ"),
        nearer=("<", "a smaller δ"),
        farther=(">", "a larger δ"),
        distance=("w", "measure distance by card or by weight"),
        mark=("space", "mark the space under the cursor, or unmark it"),
        mark_here=(".", "mark this space, or unmark it"),
        unmark=("c", "clear the marks"),
        join=("J", "the smallest space that contains the marked"),
        meet=("M", "the resources that the marked share"),
        interval=("I", "every space between the marked two"),
        filter=("f", "keep part of the list; in Facets, find by name"),
        sort=("o", "order the list, the facets or the resources"),
        leave=("escape", "cancel slow work; leave a result, a filter or a page"),
    ),
    **_group(
        "Tabs",
        facets=("1", "the schema as a tree, with counts here"),
        resources=("2", "the resources, heaviest first"),
        views=("3", "the closed view and the irreducible views"),
        grid=("4", "this space along one to three concepts"),
        map=("5", "the neighbourhood as a Hasse diagram"),
        whole_schema=("a", "Facets: show dead ends too"),
        pin=("p", "Grid: pin what is under the cursor as an axis"),
        axes=("g", "Grid: name the axes"),
        amount=("v", "Grid: show card, weight, or a sum or mean"),
        previous_slice=("[", "Grid: the slice before, on the third axis"),
        next_slice=("]", "Grid: the slice after"),
    ),
    **_group(
        "Moving",
        down=("j down", "move down"),
        up=("k up", "move up"),
        left=("h left", "move left; close a facet"),
        right=("l right", "move right; open a facet"),
        page_down=("pagedown", "a page down"),
        page_up=("pageup", "a page up"),
        first=("home", "to the top"),
        last=("G end", "to the end"),
        switch=("tab shift+tab", "switch between the lattice and the tab"),
        zoom=("z", "give the pane the whole width, or share it"),
    ),
    **_group(
        "The rest",
        copy=("y", "copy the command that reopens this space"),
        export=("x", "write the resources, the list or the grid to a file"),
        refresh=("r", "read the source again; retry what failed"),
        info=("i", "how the source was read; with --show-sql, its queries"),
        theme=("t", "dark or light"),
        help=("?", "this list"),
        palette=(": ctrl+p", "find a command by name"),
        quit=("q ctrl+c", "quit"),
    ),
}

_KEY_TITLES = {"escape": "Esc", "pagedown": "PgDn", "pageup": "PgUp", "up": "↑", "down": "↓", "left": "←", "right": "→"}


def key_title(key: str) -> str:
    return _KEY_TITLES.get(key, key if len(key) == 1 else key.title().replace("+", "-"))
