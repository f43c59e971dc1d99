"""Takes a person through a dialog by typing. Its backend is the real one."""

import asyncio
import re
from collections.abc import Callable, Mapping

from ivr.call.backend import Backend
from ivr.call.interpreter import Interpreter
from ivr.dialog.messages import (
    Done,
    Event,
    Failure,
    Fetch,
    Hangup,
    Listen,
    Record,
    Request,
    Transfer,
)
from ivr.dialog.prompts import written
from ivr.dialog.session import Session
from ivr.evaluation import typed
from ivr.evaluation.rehearsal import transfer_failure
from ivr.grammar.answer import Answer

_KEYS = re.compile(r"(?:press )?([0-9*#]+)", re.IGNORECASE)


def chat(
    session: Session,
    read: Callable[[], str],
    show: Callable[[str], None],
    transfers: Mapping[str, str],
) -> str | None:
    """Gives the dialog's mistake, if one ends the call. `read` raises EOFError to hang up."""
    interpreter, action = Interpreter(), session.start()
    while True:
        if action.prompt:
            show(f"ivr: {written(action.prompt, reveal=True)}")
        event: Event | None
        match action:
            case Listen() | Record():
                if isinstance(action, Record):
                    show("     (recording; a typed message is not delivered)")
                event = _understand(action, read().strip(), interpreter)
            case Fetch(request=request):
                event = asyncio.run(_fetch(request))
                outcome = event.reasons[0] if isinstance(event, Failure) else "ok"
                show(f"     ({request.method} {session.redact(request.url)}: {outcome})")
            case Transfer(uri=uri, destination=name):
                event = transfer_failure(transfers.get(name, "answered"))
                if not event:
                    show(f"     (transferred to {name}, {session.redact(uri)})")
                    return None
                show(f"     (transfer to {name}: {event.reasons[0]})")
            case Hangup(fault=fault):
                show(f"     (hung up{f': {fault}' if fault and not action.is_mistake else ''})")
                return fault if action.is_mistake else None
        action = session.handle(event)


def _understand(action: Listen | Record, text: str, interpreter: Interpreter) -> Event:
    """Bare digits are keys, unless they make sense only as words."""
    if keys := _KEYS.fullmatch(text):
        event, ahead = typed.press(action, keys[1])
        if isinstance(event, Answer) and ahead:
            event = Answer(keys[1], keyed=True)
        understood = isinstance(event, Answer) and event.match
        if understood or not (text.isdecimal() and getattr(action, "hears_speech", True)):
            return event
    return typed.say(action, text, interpreter)


async def _fetch(request: Request) -> Done | Failure:
    backend = Backend()
    try:
        return await backend.fetch(request)
    finally:
        await backend.close()
