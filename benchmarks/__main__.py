"""Runs ersm and its peers side by side, checks that they agree, and prints Markdown tables.

Those of databases need servers, and have their own command: python -m benchmarks.databases
"""

import argparse
import compileall
import importlib
import os
import tempfile
from pathlib import Path

PARTS = [
    "mining",
    "auto",
    "wide",
    "lattice_tools",
    "browser",
    "target",
    "first_rows",
    "features",
    "browser_features",
    "reading",
    "findings",
    "rules",
    "large_tables",
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    for package in ("ersm", "ersm_tui"):
        compileall.compile_dir(Path(__file__).parent.with_name(package), quiet=1)  # as pip does for the peers
    with tempfile.TemporaryDirectory() as state:
        os.environ.update(ERSM_STATE_DIR=state, ERSM_CONFIG_DIR=state)
        for part in parser.parse_args().parts or PARTS:
            importlib.import_module(f"benchmarks.{part}").main()
