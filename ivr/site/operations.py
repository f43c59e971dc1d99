"""The part of `ivr.yaml` that says how the server runs."""

from pathlib import Path

from ivr.source.schema import Schema


class OperationsConfig(Schema):
    data: Path = Path("data")
