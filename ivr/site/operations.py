"""The part of `ivr.yaml` that says how the server runs."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator

from ivr.source.schema import Schema, Seconds, shorthand

_SHORTEST_RETENTION_S = 3600


def _not_a_slip(seconds: float | None) -> float | None:
    """Someone who writes 30 or 6m means days or months, and would lose the whole log."""
    if seconds is not None and seconds < _SHORTEST_RETENTION_S:
        raise ValueError("expected `forever`, or at least an hour, such as 12h or 90d")
    return seconds


Retention = Annotated[
    Seconds | None,
    shorthand(lambda text: None if text.lower() == "forever" else text),
    AfterValidator(_not_a_slip),
]


class OperationsConfig(Schema):
    data: Path = Path("data")  # the call log and messages; relative to the site
    retention: Retention = None  # calls older than this leave the log
    keep_audio: bool = False
    max_call_length: Seconds = 3600.0
    drain_timeout: Seconds = 300.0
    monitor: str | None = None  # HOST:PORT of /healthz and /metrics
    log_format: Annotated[Literal["text", "json"], shorthand(str.lower)] = "text"
