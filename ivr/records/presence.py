"""Tells a live call from one whose server was killed: a running server holds a lock on a file."""

import fcntl
from pathlib import Path
from typing import BinaryIO


def lock_path(folder: Path, server: str) -> Path:
    return folder / f"server-{server}.lock"


def announce(folder: Path, server: str) -> BinaryIO:
    """The server counts as running until this file is closed."""
    file = lock_path(folder, server).open("wb")
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def is_running(folder: Path, server: str) -> bool:
    try:
        with lock_path(folder, server).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
