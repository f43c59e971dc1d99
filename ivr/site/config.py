"""`ivr.yaml`."""

from pydantic import Field

from ivr.site.operations import OperationsConfig
from ivr.source.text import Text
from ivr.telephony.config import TelephonyConfig


class Config(TelephonyConfig, OperationsConfig):
    numbers: dict[Text, Text] = Field(default_factory=dict)  # dialled number: dialog file
