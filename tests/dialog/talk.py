"""Types through a dialog."""

from dataclasses import replace
from datetime import datetime

from ivr.dialog.messages import Done, Failure
from ivr.dialog.prompts import written
from ivr.grammar.answer import Answer, Hypothesis, match_keys, match_text
from ivr.site.site import load_site

TUESDAY = datetime(2027, 3, 2, 10)


def talk_to(path, **call):
    return Talk(load_site(path, lambda: TUESDAY), **call)


class Talk:
    def __init__(self, site, caller="100"):
        self.session = site.session({"from": caller, "to": "200", "id": "x"})
        self.action = self.session.start()

    @property
    def prompt(self):
        return written(self.action.prompt, reveal=True)

    @property
    def state(self):
        return self.session.path[-1]

    def handle(self, event):
        self.action = self.session.handle(event)
        return self

    def says(self, text, confidence=1.0, **slot_confidence):
        found = match_text(self.action.grammars, text).nbest
        nbest = (replace(h, confidence=confidence, slot_confidence=slot_confidence) for h in found)
        return self.handle(Answer(text, tuple(nbest)))

    def mumbles(self, *texts_and_confidences):
        nbest = [
            replace(match_text(self.action.grammars, text).nbest[0], confidence=confidence)
            for text, confidence in texts_and_confidences
        ]
        return self.handle(Answer(nbest[0].text, tuple(nbest)))

    def routed(self, in_passing=None, **confidences):
        router = self.action.grammars[0]
        nbest = [
            Hypothesis(router, label, "a request", confidence, in_passing=in_passing or {})
            for label, confidence in confidences.items()
        ]
        return self.handle(Answer("a request", tuple(nbest)))

    def presses(self, keys):
        return self.handle(match_keys(self.action.grammars, keys))

    def waits(self):
        return self.handle(Answer())

    def gets(self, value):
        return self.handle(Done(value))

    def fails(self, *reasons):
        return self.handle(Failure(reasons))
