"""The models that all calls share."""

from dataclasses import dataclass, field

from ivr.call.interpreter import Interpreter
from ivr.call.passes import Passes, usable_cores
from ivr.voice.voice import Voice


@dataclass(frozen=True)
class Engines:
    voice: Voice = field(default_factory=Voice)
    interpreter: Interpreter = field(default_factory=Interpreter)
    passes: Passes = field(default_factory=lambda: Passes(usable_cores()))
