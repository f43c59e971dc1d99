"""The part of `ivr.yaml` that says how calls arrive."""

from typing import Annotated

from pydantic import Field

from ivr.source.schema import Schema

MAX_CALLS = 1000


class TelephonyConfig(Schema):
    listen: str = "127.0.0.1:5060"
    max_calls: Annotated[int, Field(ge=1, le=MAX_CALLS)] = 20
