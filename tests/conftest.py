import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from ersm.cli.commands import app

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
BOOKS = SAMPLES / "books.yaml"
PENGUINS = SAMPLES / "penguins.csv"

pytest.register_assert_rewrite("tests.comparison")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--one-seed", action="store_true", help="Run each test that repeats over seeds on its first.")


def pytest_collection_modifyitems(config, items):
    def is_repeat(item):
        seed = item.callspec.params.get("seed") if hasattr(item, "callspec") else None
        return seed != first_seeds.setdefault(item.nodeid.partition("[")[0], seed)

    first_seeds = {}
    if config.getoption("--one-seed"):
        items[:] = [item for item in items if not is_repeat(item)]


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path, monkeypatch):
    """No test sees or changes the bookmarks and keys of whoever runs it."""
    monkeypatch.setenv("ERSM_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("ERSM_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.delenv("NO_COLOR", raising=False)


def require(present, what):
    """Skips a test that lacks something from outside the project, except in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is kept beside the checkout."""
    folder = Path(os.environ.get("ERSM_DATA", ROOT.parent / "shared" / "data"))
    require(folder.is_dir(), "the public data sets; set ERSM_DATA")
    return folder


def run(*arguments, input=None):
    """Runs `ersm` in this process. The result has `exit_code`, `stdout` and `stderr`."""
    return CliRunner().invoke(app, [str(argument) for argument in arguments], input=input, catch_exceptions=False)


def run_json(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def refusal(*arguments):
    """The message with which `ersm` refuses bad input."""
    result = run(*arguments)
    assert result.exit_code == 2, result.output
    return result.stderr.strip().splitlines()[-1]


def command(*arguments):
    """The command line of `ersm` as a process of its own."""
    return [sys.executable, "-m", "ersm", *map(str, arguments)]


def run_process(*arguments, **keywords):
    return subprocess.run(command(*arguments), capture_output=True, text=True, timeout=120, **keywords)
