import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from ivr.errors import UserError
from ivr.evaluation.chat import chat
from ivr.evaluation.rehearsal import CALLEE, CALLER
from ivr.evaluation.testfile import TRANSFER_OUTCOMES, moment
from ivr.site.site import load_site


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dialog", type=Path, nargs="?", default=Path(), help="a file, or a site (default: here)"
    )
    parser.add_argument("--from", dest="caller", default=CALLER, metavar="NUMBER")
    parser.add_argument("--to", default=CALLEE, metavar="NUMBER", help="the number dialled")
    parser.add_argument("--at", type=_moment, metavar="TIME", help='such as "2027-03-02 10:00"')
    parser.add_argument(
        "--transfer",
        type=_outcome,
        action="append",
        default=[],
        metavar="NAME=OUTCOME",
        help="such as nurse=no_answer; default: every transfer is answered",
    )


def _moment(text: str) -> datetime:
    try:
        return moment(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _outcome(text: str) -> tuple[str, str]:
    name, _, outcome = text.partition("=")
    if outcome not in TRANSFER_OUTCOMES and not outcome.isdecimal():
        raise ArgumentTypeError(f"expected NAME= and a status, or {', '.join(TRANSFER_OUTCOMES)}")
    return name, outcome


def run(options: Namespace) -> None:
    site = load_site(options.dialog, lambda: options.at or datetime.now(UTC))
    session = site.session({"from": options.caller, "to": options.to, "id": "chat"})
    at_terminal = sys.stdin.isatty()
    if at_terminal:
        print("Type words or keys. An empty line is silence, and Ctrl-D hangs up.")
    with suppress(EOFError):
        mistake = chat(session, lambda: input("you: " * at_terminal), print, dict(options.transfer))
        if mistake:
            raise UserError(mistake)
