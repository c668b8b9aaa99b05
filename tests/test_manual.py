"""The manual's examples run, and it has an entry for every command, flag, key, name and limit.

Blocks of `sh`, `python`, `console` and `pycon` run here. Those of `bash` install or browse; `.ci/run` has the README's.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

import ersm
from ersm.cli import commands
from ersm.core import limits
from ersm.readers.formats import FORMAT_NAMES
from ersm_tui import launch
from ersm_tui.registry import COMMANDS, USUAL_KEYS
from ersm_tui.settings import key_title, load_settings, settings_path
from tests.browser.driver import browsing
from tests.conftest import PENGUINS, ROOT, SAMPLES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUN = {"sh", "python", "console", "pycon"}


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def blocks(text):
    return re.findall(r"^```(\w+)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(["bash", "-ec", script], env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, f"{script}\n{done.stderr}"
    return done.stdout


def has_examples(path):
    return any(language in RUN for language, _ in blocks(path.read_text()))


def test_every_block_is_run_or_is_not_code():
    for path in PAGES:
        openings = re.findall(r"(?m)^ *```(.*)", path.read_text())[::2]
        assert openings == [language for language, _ in blocks(path.read_text())], path
        assert set(openings) <= RUN | {"bash", "text", "yaml"}, path
    assert {"cli", "databases", "inputs", "python", "tour"} <= {path.stem for path in PAGES if has_examples(path)}


@pytest.mark.parametrize("path", list(filter(has_examples, PAGES)), ids=lambda path: path.name)
def test_examples(path, tmp_path, monkeypatch):
    shutil.copytree(SAMPLES, tmp_path / "samples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in blocks(path.read_text()):
        if language == "sh":
            shell(code)
        elif language == "python":
            exec(code, names)
        elif language == "console":
            assert code.startswith("$ ")
            for line, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code, re.MULTILINE):
                printed = shell(line)
                assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), printed
        elif language == "pycon":
            examples = doctest.DocTestParser().get_doctest(code, names, path.name, None, 0)
            failed, attempted = doctest.DocTestRunner().run(examples)
            assert attempted and not failed


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links(path):
    for target, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]+))?\)", path.read_text()):
        text = (path.parent / (target or path.name)).read_text()
        headings = [
            re.sub(r"[^\w -]", "", name).lower().replace(" ", "-") for name in re.findall(r"(?m)^#+ (.*)", text)
        ]
        assert not anchor or anchor in headings


async def test_the_tour(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    steps = re.findall(r"(?m)^\| ((?:`|Enter).*?) \|.*\| `(.*)` \|$", page("tour"))
    assert len(steps) > 10
    async with browsing(PENGUINS) as browser:
        for keys, expected in steps:
            for typed, named in re.findall(r"`([^`]+)`|(\w+)", keys):
                await browser.press(named.lower() or f"={typed}")
            assert expected in browser.text, f"{keys}\n{browser.text}"


def test_the_commands_that_the_readme_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text("carrier,origin\n" + "UA,JFK\nUA,EWR\nDL,JFK\n" * 5)
    shutil.copy("data.csv", "flights.csv")
    shown = re.findall(r"(?m)^ersm (?:build|compare) [^#&\n]*", (ROOT / "README.md").read_text())
    assert "origin=EWR,5,0," in shell("\n".join(shown)) and (tmp_path / "lattice.idx").exists()


def test_the_findings_that_the_readme_shows(data, monkeypatch):
    monkeypatch.chdir(data / "tables")
    line, printed = re.findall(r"(?ms)^\$ (ersm rank .*?)\n(.*?)^```", (ROOT / "README.md").read_text())[0]
    assert shell(line) == printed


def test_every_command_and_flag_has_an_entry():
    group, browse = typer.main.get_command(commands.app), typer.main.get_command(launch.app)
    assert all(f"| `ersm {name} " in page("cli") for name in group.commands)
    flags = {flag for tool in (group, browse, *group.commands.values()) for each in tool.params for flag in each.opts}
    written = set(re.findall(r"--?[a-z][a-z-]*", "".join(map(page, ["cli", "inputs", "databases", "keys"]))))
    assert {flag for flag in flags if flag.startswith("-")} <= written


def test_every_key_has_an_entry():
    for name, command in COMMANDS.items():
        assert f"| {' '.join(f'`{key_title(key)}`' for key in command.keys.split())} | `{name}` |" in page("keys")


def test_the_example_settings_load():
    settings_path().parent.mkdir()
    settings_path().write_text(dict(blocks(page("keys")))["yaml"])
    assert load_settings(USUAL_KEYS).keys["expand"] == ["E", "f2"]


def test_every_public_name_has_an_entry():
    assert all(f"`ersm.{name}" in page("python") for name in ersm.__all__)


def test_every_limit_has_an_entry():
    stated = dict(re.findall(r"\| `(\w+)` \| ([0-9,]+) \|", page("limits")))
    assert stated == {name: f"{value:,}" for name, value in vars(limits).items() if name.isupper()}


def test_every_format_has_an_entry():
    rows = re.findall(r"(?m)^\| (`.*?`) \|", page("inputs").split("## Formats")[1].split("\n#")[0])
    assert set(re.findall(r"`(\w+)`", "".join(rows))) == set(FORMAT_NAMES)
