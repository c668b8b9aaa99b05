"""Cells that the terminal can show as hyperlinks. The browser itself never opens one."""

import os
import re
from pathlib import Path
from urllib.parse import quote

_URL = re.compile(r"(?i)(?:https?|ftp)://[^\s/]\S*")
_PATH = re.compile(r"~?/[^/\s][^\n]*/[^\n]*[^\s/]")
_LONGEST = 500


def link_of(cell: str, folder: str | None = None) -> str:
    """The address of a cell that is a web address or a full path, or a path in `folder`. Else nothing.

    It holds no control character, so it cannot end the escape sequence that carries it.
    """
    if len(cell) > _LONGEST:
        return ""
    if _URL.fullmatch(cell):
        return quote(cell, safe="%/:?#[]@!$&'()*+,=", errors="replace")
    if folder:
        return Path(folder, cell).absolute().as_uri()
    return Path(os.path.expanduser(cell)).absolute().as_uri() if _PATH.fullmatch(cell) else ""
