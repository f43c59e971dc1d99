"""Types through a dialog."""

from ivr.dialog.messages import Failure
from ivr.dialog.prompts import written
from ivr.grammar.answer import Answer, Hypothesis, match_keys, match_text


class Talk:
    def __init__(self, site, caller="100"):
        self.session = site.session({"from": caller, "to": "200", "id": "x"})
        self.action = self.session.start()

    @property
    def prompt(self):
        return written(self.action.prompt, reveal=True)

    def _handle(self, event):
        self.action = self.session.handle(event)
        return self

    def says(self, text, confidence=1.0):
        found = match_text(self.action.grammars, text).nbest
        nbest = tuple(Hypothesis(h.grammar, h.value, h.text, confidence) for h in found)
        return self._handle(Answer(text, nbest))

    def presses(self, keys):
        return self._handle(match_keys(self.action.grammars, keys))

    def waits(self):
        return self._handle(Answer())

    def fails(self, *reasons):
        return self._handle(Failure(reasons))
