"""What a column's name says about its cells."""

import re
from typing import NamedTuple


def _word(choices: str) -> str:
    return rf"(?:^|[\W_])(?:{choices})(?:$|[\W_])"


def _last_word(choices: str) -> str:
    return rf"(?:^|[\W_])(?:{choices})$"


_AMOUNT_OF = re.compile(r"(?i)(?:^|[\W_])(?:no|nr)[\W_]+of[\W_]")
_KEY = re.compile(rf"(?i:{_word('id|key|uuid|zip|postal|code|phone|isbn|no|nr')})|[a-z](?:Id|ID|Code|No)$")
_NAME = re.compile(r"(?i)^(?:column 1|unnamed: 0|index|object|label)$|" + _last_word("name|title"))
_CODE = re.compile(
    "(?i:"
    + _last_word("number|num|(?:post|postal|zip|bar|pin)code|plz|cep|fips|geoid|naics|sku|ean|upc|gtin|ssn|pmid")
    + "|^(?:flight|route|ticket|invoice|account|tract|sic)$)|[a-z](?:Num|Number)$"
)
_CODE_OR_COUNT = re.compile(rf"[a-z](?:Code|No|Num|Number)$|(?i:{_last_word('number|num')})")
_DATE = re.compile(rf"(?i:{_word('date|datum|timestamp')}|_at$)|[a-z](?:Date|At)$")
_TIME = re.compile(r"(?i)date|day|time|when|created|updated|modified|born|dob|due|start|end")
_YEAR = re.compile(rf"(?i:year|jahr|{_word('yr|année|annee|año|ano|anno|built|founded|born|died|released')})")
_TEXT = re.compile(r"(?i)version$|" + _word("ver|tel|telephone|phone|fax"))
_PROSE = re.compile(r"(?i)(?:comment|note|remark|description|summary|abstract|address|url)s?$")
_LIST = re.compile(
    "(?i)"
    + _last_word(
        "cast|crew|starring|(?:actor|author|director|writer|artist|creator|inventor|keyword|genre)s?"
        "|tags|labels|topics|subjects|categories|skills|ingredients|members|terms"
    )
)


class NameHints(NamedTuple):
    is_key: bool  # it may name the resources
    is_code: bool  # its numbers are labels, not amounts
    may_be_count: bool  # though named as a code, as `IncomeTaxCode` and `visit_number` are
    is_date: bool  # even where its cells are plain numbers
    is_time: bool  # less surely so
    is_year: bool
    is_name: bool
    is_text: bool  # even where its cells look like numbers
    is_prose: bool
    is_list: bool


def hints_of(name: str) -> NameHints:
    is_key = bool(_KEY.search(name)) and not _AMOUNT_OF.search(name)
    is_name = bool(_NAME.search(name))
    return NameHints(
        is_key=is_key or is_name,
        is_code=is_key or bool(_CODE.search(name)),
        may_be_count=bool(_CODE_OR_COUNT.search(name)),
        is_date=bool(_DATE.search(name)),
        is_time=bool(_DATE.search(name) or _TIME.search(name)),
        is_year=bool(_YEAR.search(name)),
        is_name=is_name,
        is_text=bool(_TEXT.search(name)),
        is_prose=bool(_PROSE.search(name)),
        is_list=bool(_LIST.search(name)),
    )
