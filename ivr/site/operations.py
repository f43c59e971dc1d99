"""The part of `ivr.yaml` that says how the server runs."""

from pathlib import Path
from typing import Literal

from ivr.source.schema import Schema, Seconds


class OperationsConfig(Schema):
    data: Path = Path("data")  # the call log and messages; relative to the site
    retention: Seconds | None = None  # calls older than this leave the log
    keep_audio: bool = False
    max_call_length: Seconds = 3600.0
    drain_timeout: Seconds = 300.0
    monitor: str | None = None  # HOST:PORT of /healthz and /metrics
    log_format: Literal["text", "json"] = "text"
