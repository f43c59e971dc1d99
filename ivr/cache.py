"""The folder for what is slow to make, and can always be made again."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("IVR_CACHE") or user_cache_path("ivr"))


def cached(kind: str, key: bytes, make: Callable[[], bytes]) -> bytes:
    """What `make` gave for the same `key` before, or else gives now."""
    path = cache_folder() / kind / hashlib.sha256(key).hexdigest()
    with suppress(OSError):
        return path.read_bytes()
    content, temporary = make(), path.with_name(uuid4().hex)
    with suppress(OSError):  # with a full or read-only cache, the next start is only slower
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.write_bytes(content)
        temporary.replace(path)
    return content
