"""Runs ersm and its peers side by side, checks that they agree, and prints Markdown tables."""

import argparse
import importlib
import os
import tempfile

PARTS = ["mining", "lattice_tools", "browser", "features", "reading"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}, databases")
    with tempfile.TemporaryDirectory() as state:
        os.environ.update(ERSM_STATE_DIR=state, ERSM_CONFIG_DIR=state)
        for part in parser.parse_args().parts or PARTS:
            importlib.import_module(f"benchmarks.{part}").main()
