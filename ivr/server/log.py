"""The server's log of calls: the way that each one went, and nothing that a caller said."""

import logging

from ivr.call.report import Acted, Began, Ended, Heard, Report
from ivr.dialog.messages import Failure, Hangup, Transfer
from ivr.grammar.answer import Answer

_log = logging.getLogger(__name__)


def log_report(call: int, report: Report) -> None:
    match report:
        case Began(caller, callee):
            _log.info("call %d: from %r to %r", call, caller, callee)
        case Heard(state, Answer() as answer):
            best = f" ({answer.nbest[0].confidence:.2f})" if answer.nbest else ""
            _log.info("call %d: %s: %s%s", call, state, answer.status, best)
        case Heard(state, Failure(reasons)):
            _log.warning("call %d: %s: failed (%s)", call, state, ", ".join(reasons))
        case Acted(state, Transfer(uri=uri)):
            _log.info("call %d: %s: transfer to %s", call, state, uri)
        case Acted(_, Hangup(fault=str(fault))):
            _log.warning("call %d: %s", call, fault)
        case Ended(outcome):
            _log.info("call %d: %s", call, outcome)
