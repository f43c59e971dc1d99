"""Downloads one file from the model hub, carrying on where an earlier try stopped.

The hub's own client starts again from nothing, which is hard on a 2.4 GB file.
"""

import hashlib
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import httpx2
from huggingface_hub import get_session, hf_hub_url

from ivr.errors import UserError
from ivr.models.catalog import Download, Model

_TIMEOUT_S = 60


def fetch(model: Model, file: Download, folder: Path, on_size: Callable[[int], None]) -> None:
    """Completes `folder / file.name`, and reports its size as it grows."""
    path = folder / file.name
    path.touch()
    url = hf_hub_url(model.repository, file.remote, revision=model.revision)
    while (before := path.stat().st_size) < file.size:
        try:
            _append(url, path, on_size)
            cause = "the file is too short"
        except httpx2.HTTPStatusError as error:
            cause = f"the server answered {error.response.status_code}"
        except (httpx2.HTTPError, ConnectionError) as error:
            cause = str(error) or type(error).__name__
        if path.stat().st_size <= before:
            raise UserError(f"cannot download {url}: {cause}")
    on_size(file.size)
    with path.open("rb") as content:
        if hashlib.file_digest(content, "sha256").hexdigest() != file.sha256:
            path.unlink()
            raise UserError(f"{url} arrived damaged; run the command again")


def _append(url: str, path: Path, on_size: Callable[[int], None]) -> None:
    headers = {"Range": f"bytes={path.stat().st_size}-", "Accept-Encoding": "identity"}
    with get_session().stream(
        "GET", url, headers=headers, timeout=_TIMEOUT_S, follow_redirects=True
    ) as response:
        response.raise_for_status()
        with path.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as out:
            for chunk in response.iter_bytes():
                out.write(chunk)
                on_size(out.tell())
