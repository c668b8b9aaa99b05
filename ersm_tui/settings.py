"""The user's browser.yaml: keys, the theme, ASCII and the mouse."""

import locale
import os
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from ersm.frontend import ErsmError, suggestions, yaml_json
from ersm_tui.keys import COMMANDS, key_title

THEMES = ("dark", "light")


@dataclass
class Settings:
    theme: str = THEMES[0]
    ascii: bool = False
    mouse: bool = True
    keys: dict[str, str] = field(default_factory=lambda: {k: name for name, own in COMMANDS.items() for k in own.keys})

    def keys_of(self, command: str) -> list[str]:
        return [key_title(key) for key, name in self.keys.items() if name == command]


def settings_path() -> Path:
    return Path(os.environ.get("ERSM_CONFIG_DIR") or platformdirs.user_config_path("ersm")) / "browser.yaml"


def load_settings() -> Settings:
    settings, path = Settings(ascii="utf" not in locale.getencoding().lower()), settings_path()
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
        if command not in COMMANDS:
            raise ErsmError(f"{path}: there is no command {command!r}.{suggestions(command, COMMANDS)}")
        for written in (yaml_json.text_of(key, f"{path}: {command}") for key in yaml_json.list_of(keys)):
            key = written if len(written) == 1 else written.lower().replace("-", "+")
            if len(key) > 1 and not key.startswith("alt+") and key not in {own.value for own in Keys}:
                raise ErsmError(f"{path}: {written!r} is no key; write one such as x, f2, space or ctrl+x")
            if chosen.setdefault(key, command) != command:
                raise ErsmError(f"{path}: {written} is the key of both {chosen[key]} and {command}")
    settings.keys = {key: name for key, name in settings.keys.items() if name not in dict(remapped)} | chosen
    return settings
