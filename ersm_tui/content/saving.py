"""What is on screen, to a CSV or JSON file."""

import json
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from ersm.frontend import ErsmError, Source, Spaces, counted, records, replacing, write_csv, write_json, write_resources
from ersm_tui.content.pivot import make_pivot
from ersm_tui.state.exploration import Exploration

SUBJECTS = {"resources": "every resource here", "list": "the spaces in the lattice pane", "grid": "the grid's cells"}


def is_taken(path: Path, source: Source) -> bool:
    """Whether writing there needs the user's leave."""
    source.check_not_input(path)
    if path.suffix.lower() not in (".csv", ".json"):
        raise ErsmError("the name must end in .csv or .json")
    return path.exists()


def save(state: Exploration, listed: Sequence[Spaces], subject: str, path: Path) -> str:
    is_json = path.suffix.lower() == ".json"
    with replacing(path, text=True) as file:
        if subject == "resources":
            count = write_resources(file, state.space.pages(0, None, *(state.sorting or ())), is_json)
        elif subject == "list":
            spaces = chain.from_iterable(listed)
            count = (
                write_json(file, map(records.space_record, spaces))
                if is_json
                else write_csv(file, records.space_rows(spaces))
            )
        elif is_json:
            grid = make_pivot(state).grid
            count = len(grid)
            file.write(json.dumps(records.grid_record(grid)) + "\n")
        else:
            count = write_csv(file, records.grid_rows(make_pivot(state).grid))
    return f"wrote {counted(count, 'row')} to {path}"
