"""Collects the keys of one answer."""

from dataclasses import replace

from ivr.call.keypad import Press
from ivr.dialog.messages import Listen
from ivr.grammar.answer import Answer, Completeness, match_keys

_END_KEY_TAIL_S = 3.0
_RUN_S = 0.6  # keys this close were typed in one go, without hearing what came between


class Entry:
    def __init__(self, listen: Listen, previous: Answer | None, now_s: float) -> None:
        self.typed: Answer | None = None
        self.last_key_s = now_s
        self.ends_s = now_s
        self._listen = listen
        self._opened_s = now_s
        self._after_number = bool(previous and previous.keyed and len(previous.text) > 1)

    @property
    def is_final(self) -> bool:
        return bool(self.typed and self.typed.completeness is Completeness.FINAL)

    def press(self, press: Press) -> None:
        if not self.typed and self._is_left_over(press):
            return
        keys = self.typed.text if self.typed else ""
        typed = match_keys(self._listen.grammars, keys + press.key)
        if press.key == self._listen.end_key and not typed.match and self.typed:
            typed = replace(self.typed, completeness=Completeness.FINAL)
        self.typed, self.last_key_s = typed, press.at_s
        wait_s = 0 if self.is_final else self._listen.key_timeout_s
        self.ends_s = max(press.at_s, self._opened_s) + wait_s

    def _is_left_over(self, press: Press) -> bool:
        after_number, self._after_number = self._after_number, False
        if self._listen.after_error and (press.at_s < self._opened_s or press.gap_s < _RUN_S):
            return True
        # People press # after a number that was already complete.
        is_end_key = press.key in (self._listen.end_key, "#")
        return after_number and is_end_key and press.gap_s < _END_KEY_TAIL_S
