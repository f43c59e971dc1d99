"""The server's own log: the way that each call went, and nothing that a caller said."""

import atexit
import json
import logging
import re
from collections.abc import Callable
from datetime import UTC, datetime
from logging.handlers import QueueHandler, QueueListener
from queue import Queue

from ivr.call.report import Acted, Began, Ended, Heard, Report
from ivr.dialog.messages import Failure, Transfer
from ivr.grammar.answer import Answer
from ivr.records.cards import mask_cards

_log = logging.getLogger(__name__)

_MAX_UNWRITTEN = 10_000
_BARE = re.compile(r"[\w.:/@+-]+", re.ASCII)


class _Formatter(logging.Formatter):
    """One line an event, whatever its fields hold."""

    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        at = datetime.fromtimestamp(record.created, UTC).isoformat("T", "milliseconds")
        message = record.getMessage() + (self.formatException(e) if (e := record.exc_info) else "")
        fields = {k: v for k, v in getattr(record, "fields", {}).items() if v is not None}
        if self._as_json:
            return json.dumps({"at": at, "level": record.levelname, "message": message, **fields})
        pairs = [
            f"{k}={v if _BARE.fullmatch(str(v)) else json.dumps(v)}" for k, v in fields.items()
        ]
        line = message if message.isprintable() else json.dumps(message)
        return " ".join([at, record.levelname, line, *pairs])


class _Handler(QueueHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """Nobody is reading the log, and to say so would block as well."""


def log_to_stderr(*, as_json: bool) -> None:
    """From a thread, so that a stalled reader stalls no call."""
    lines: Queue[logging.LogRecord] = Queue(_MAX_UNWRITTEN)
    handler, listener = _Handler(lines), QueueListener(lines, logging.StreamHandler())
    handler.setFormatter(_Formatter(as_json=as_json))
    logging.getLogger().addHandler(handler)
    logging.getLogger("ivr").setLevel(logging.INFO)
    listener.start()
    atexit.register(lambda: None if lines.full() else listener.stop())


def log_report(call: str, report: Report, redact: Callable[[str], str]) -> None:
    def log(level: int, message: str, **fields: object) -> None:
        _log.log(level, message, extra={"fields": {"call": call, **fields}})

    match report:
        case Began(caller, callee, call_id, dialog):
            log(
                logging.INFO, "call began", caller=caller, callee=callee, dialog=dialog, sip=call_id
            )
        case Heard(state, Answer() as answer):
            confidence = round(answer.nbest[0].confidence, 2) if answer.nbest else None
            log(logging.INFO, "answer", state=state, status=answer.status, confidence=confidence)
        case Heard(state, Failure(reasons)):
            log(logging.WARNING, "failed", state=state, reason=reasons[0])
        case Acted(state, Transfer(uri=uri)):
            log(logging.INFO, "transfer", state=state, to=mask_cards(redact(uri)))
        case Ended(outcome, fault):
            level = logging.WARNING if fault else logging.INFO
            log(level, "call ended", outcome=outcome, fault=fault and mask_cards(redact(fault)))
