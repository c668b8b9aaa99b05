"""The user's browser.yaml: keys, the theme, ASCII and the mouse."""

import locale
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from ersm.frontend import ErsmError, suggestions, yaml_json

THEMES = ("dark", "light")
_KEY_TITLES = {"escape": "Esc", "pagedown": "PgDn", "pageup": "PgUp", "up": "↑", "down": "↓", "left": "←", "right": "→"}


def key_title(key: str) -> str:
    return _KEY_TITLES.get(key, key if len(key) == 1 else key.title().replace("+", "-"))


@dataclass
class Settings:
    keys: Mapping[str, Sequence[str]]  # by command
    theme: str = THEMES[0]
    ascii: bool = False
    mouse: bool = True

    def keys_of(self, command: str) -> list[str]:
        """As the screen names them."""
        return [key_title(key) for key in self.keys[command]]

    def hint(self, command: str, wording: str) -> str:
        """`wording` with the command's key in place of `{}`, or nothing if it has no key."""
        return wording.format(*self.keys_of(command)) if self.keys[command] else ""


def settings_path() -> Path:
    return Path(os.environ.get("ERSM_CONFIG_DIR") or platformdirs.user_config_path("ersm")) / "browser.yaml"


def load_settings(usual_keys: Mapping[str, Sequence[str]]) -> Settings:
    """The defaults, changed by browser.yaml if there is one. A key that it gives is taken from its usual command."""
    settings, path = Settings(usual_keys, ascii="utf" not in locale.getencoding().lower()), settings_path()
    if not path.is_file():
        return settings
    from textual.keys import Keys

    fields = yaml_json.fields_of(yaml_json.read_yaml(path), ("theme", "ascii", "mouse", "keys"), str(path))

    def choice(name: str, *choices: str) -> str:
        if (text := yaml_json.text_of(fields[name], f"{path}: {name}").lower()) not in choices:
            raise ErsmError(f"{path}: {name} must be {' or '.join(choices)}, not {text!r}")
        return text

    for name in fields.keys() - {"keys"}:
        setattr(settings, name, choice(name, *THEMES) if name == "theme" else choice(name, "true", "false") == "true")
    chosen: dict[str, str] = {}
    for command, keys in (remapped := yaml_json.pairs_of(fields.get("keys"), f"{path}: keys")):
        if command not in usual_keys:
            raise ErsmError(f"{path}: there is no command {command!r}.{suggestions(command, usual_keys)}")
        for written in (yaml_json.text_of(key, f"{path}: {command}") for key in yaml_json.list_of(keys)):
            key = written if len(written) == 1 else written.lower().replace("-", "+")
            if len(key) > 1 and not key.startswith("alt+") and key not in {known.value for known in Keys}:
                raise ErsmError(f"{path}: {written!r} is no key; write one such as x, f2, space or ctrl+x")
            if chosen.setdefault(key, command) != command:
                raise ErsmError(f"{path}: {written} is the key of both {chosen[key]} and {command}")
    kept = {name: () if name in dict(remapped) else keys for name, keys in usual_keys.items()}
    settings.keys = {
        name: [*(key for key in keys if key not in chosen), *(key for key in chosen if chosen[key] == name)]
        for name, keys in kept.items()
    }
    return settings
