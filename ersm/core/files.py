"""Writing a file whole or not at all."""

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from ersm.core.errors import ErsmError


@contextmanager
def replacing(path: Path, *, text: bool = False) -> Iterator[IO[Any]]:
    """Writes beside `path`, and takes its place only once everything is on disk."""
    target = path.resolve()
    _sweep(target)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("x", encoding="utf-8", newline="") if text else partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise ErsmError(f"cannot write {path}: {error.strerror}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _sweep(target: Path) -> None:
    """Removes what killed writers left behind."""
    import psutil

    for partial in target.parent.glob(glob.escape(f".{target.name}.") + "*.partial"):
        writer = partial.name[len(target.name) + 2 :].removesuffix(".partial")
        if writer.isdecimal() and (int(writer) == os.getpid() or not psutil.pid_exists(int(writer))):
            with suppress(OSError):
                partial.unlink()
