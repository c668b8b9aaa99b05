"""Database URLs, and the secrets in them. This loads on every open, so it imports no driver."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from ersm.core.errors import ErsmError
from ersm.core.signature import database_kind

_ENGINES = {"postgres": "postgresql", "mariadb": "mysql", "sc": "spark"}
_ENGINES |= {name: name for name in ("sqlite", "duckdb", "postgresql", "mysql")}
_FILE_ENGINES = ("sqlite", "duckdb")
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9]*)(?:\+\w+)?://")
_SECRET_NAME = re.compile(r"(?i)pass(?!file)|pwd|token|secret|authorization|api[-_]?key|_key$")
_FIRST_PARAMETER = re.compile(r"[?;][\w%-]+=")
_HOST = re.compile(r"(?:\[[^]]*\]|[^:]*)(?::[0-9]+)?")
_PARAMETER = re.compile(r"[?;&](?=[\w%-]+=)")


@dataclass(frozen=True)
class Address:
    engine: str
    scheme: str
    location: str  # a file's absolute path, or host:port/database
    user: str = ""
    password: str = field(default="", repr=False)
    parameters: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # like the rest, still percent-encoded

    @property
    def public(self) -> str:
        if self.engine in _FILE_ENGINES:
            return f"{self.scheme}:///{self.location}" if self.scheme else self.location
        kept = [f"{name}={value}" for name, value in self.parameters if not _SECRET_NAME.search(unquote(name))]
        first, between = ";;" if self.engine == "spark" else "?&"
        user = f"{self.user}@" if self.user else ""
        return f"{self.scheme}://{user}{self.location}{first if kept else ''}{between.join(kept)}"

    @property
    def secrets(self) -> list[str]:
        written = [self.password, *(value for name, value in self.parameters if _SECRET_NAME.search(unquote(name)))]
        return [spelling for secret in written if secret for spelling in (secret, unquote(secret))]


def is_database(source: object) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    text = os.fspath(source)
    match = _SCHEME.match(text)
    return match[1].lower() in _ENGINES if match else database_kind(os.path.expanduser(text)) is not None


def public_address(source: str) -> str:
    """The address with no password or token, and with a file's path made absolute."""
    return parse_address(source).public


def parse_address(source: str) -> Address:
    source = os.fspath(source)
    if not (match := _SCHEME.match(source)):
        if (engine := database_kind(os.path.expanduser(source))) is None:
            raise ErsmError("that is neither a database URL nor a SQLite or DuckDB file")
        return Address(engine, "", os.path.abspath(os.path.expanduser(source)))
    scheme, rest = match[1].lower(), source[match.end() :]
    if (engine := _ENGINES.get(scheme)) is None:
        raise ErsmError(f"{scheme}:// is no known database; the schemes are {', '.join(sorted(_ENGINES))}")
    if engine in _FILE_ENGINES:
        return Address(engine, scheme, os.path.abspath(os.path.expanduser(rest.removeprefix("/"))))
    login, rest = _split_login(rest)
    user, _, password = login.partition(":")
    location, *parameters = _PARAMETER.split(rest)
    pairs = tuple((name, value) for name, _, value in (parameter.partition("=") for parameter in parameters))
    return Address(engine, scheme, location, user, password, pairs)


def _split_login(rest: str) -> tuple[str, str]:
    """People paste passwords that hold @, / and ? unescaped, so the login ends at the last @ that can end it."""
    end = rest.rfind("@")
    if (parameter := _FIRST_PARAMETER.search(rest)) and parameter.start() < end:
        hosts = rest[: parameter.start()].rpartition("@")[2].partition("/")[0]
        path_follows = re.match(r"@[^?;&=]*/", rest[end:]) and ":" in rest[: parameter.start()]
        is_in_password = path_follows and not _SECRET_NAME.search(parameter[0])
        if not is_in_password and all(map(_HOST.fullmatch, hosts.split(","))):
            end = rest.rfind("@", 0, parameter.start())
    return rest[: max(end, 0)], rest[end + 1 :]
