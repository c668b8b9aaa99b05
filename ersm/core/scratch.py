"""The cache folder, and folders in it for work that does not fit in memory."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path

import platformdirs

from ersm.core.errors import ErsmError


def cache_folder() -> Path:
    return Path(os.environ.get("ERSM_CACHE_DIR") or platformdirs.user_cache_path("ersm"))


class Scratch:
    """A private folder, which goes when `remove` is called, when nothing refers to it, or when Python exits."""

    def __init__(self) -> None:
        parent = cache_folder() / "scratch"
        try:
            parent.mkdir(parents=True, exist_ok=True)
            _sweep(parent)
            self.path = Path(tempfile.mkdtemp(prefix=f"{_host()}-{os.getpid()}-", dir=parent))
        except OSError as error:
            raise ErsmError(
                f"cannot write in {parent}: {error.strerror}; ERSM_CACHE_DIR names another folder"
            ) from error
        self.remove = weakref.finalize(self, _remove, self.path, os.getpid())


def _host() -> str:
    """Machines may share a home folder, and each knows only its own processes."""
    import socket

    return socket.gethostname().replace("-", "_")


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a child that was forked from it
        shutil.rmtree(path, ignore_errors=True)


def _sweep(parent: Path) -> None:
    """Removes what killed processes left behind."""
    import psutil

    for folder in parent.glob(f"{_host()}-*-*"):
        owner = folder.name.split("-")[1]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(folder, ignore_errors=True)
