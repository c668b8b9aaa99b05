"""The front matter and the `#tags` of a Markdown note."""

import re
from collections.abc import Iterator
from typing import Any

from ersm.core.errors import ErsmError
from ersm.readers.yaml_json import Pairs, from_python, is_empty, list_of, load_yaml

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n((?:[^\n]*\n)*?)(?:\1|\.\.\.)[ \t]*(?:\n|$)")
_NOT_PROSE = re.compile(
    r"(?ms)^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)"  # fenced code
    r"|^(?: {4}|\t)[ \t]*+(?![-*+] |[0-9]+[.)] )[^\n]*"  # indented code, but not a nested list
    r"|\]:\s+#\S*|\]\(\s+#\S*"  # a link to a heading
    r"|`[^`\n]*`|<!--.*?(?:-->|\Z)|<[A-Za-z][^<>\n]*>|\[\[[^\[\]\n]*\]\]"
)
_TAG = re.compile(r"(?<![^\s,])#(\w[\w/-]*)")
_NO_TAG = re.compile(r"[0-9/-]+|(?=.*[0-9])(?:[0-9a-fA-F]{3}){1,2}")  # an issue's number, or a colour


def read_note(text: str, name: str) -> tuple[Pairs, list[str], str | None]:
    """The front matter but for its tags; all tags; and why the front matter could not be read, if it could not."""
    fields, problem = Pairs(), None
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        try:
            fields = _load_front_matter(front[2], front[1] == "+++", name)
        except ErsmError as error:
            problem = str(error)
    tags = [tag for key, value in fields if _is_tags(key) for tag in _listed_tags(value)]
    tags += [tag.rstrip("/-") for tag in _TAG.findall(_NOT_PROSE.sub("_", text)) if not _NO_TAG.fullmatch(tag)]
    others = Pairs(
        (key, None if is_empty(value) else value) for key, value in dict(fields).items() if not _is_tags(key)
    )
    return others, list(dict.fromkeys(tags)), problem


def _load_front_matter(text: str, is_toml: bool, name: str) -> Pairs:
    if is_toml:
        import tomllib

        try:
            document = from_python(tomllib.loads(text))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise ErsmError(f"{name}: {error}") from error
    else:
        document = load_yaml("\n" + text, name)  # the blank line keeps the line numbers true
    return document if isinstance(document, Pairs) else Pairs()  # else the dashes were rules around some text


def _is_tags(key: str) -> bool:
    return key.lower() in ("tags", "tag")


def _listed_tags(value: Any) -> Iterator[str]:
    """From a list, or from one text such as `a, b` or `a b`."""
    members = (
        value.split("," if "," in value else None) if isinstance(value, str) and not is_empty(value) else list_of(value)
    )
    return filter(None, (member.strip().lstrip("#") for member in members if isinstance(member, str)))
