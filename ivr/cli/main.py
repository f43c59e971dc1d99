"""The command line."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from ivr.errors import SourceError, UserError

MAX_CALLS = 1000


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _call_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= MAX_CALLS:
        raise ArgumentTypeError(f"expected a number from 1 to {MAX_CALLS}")
    return int(text)


def _parser() -> ArgumentParser:
    parser = _Parser(prog="ivr", description="A self-hosted telephone voice-response system.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    command("demo", "start the example, place a real SIP call to it, and print the conversation")

    init = command("init", "write a working site")
    init.add_argument("folder", type=Path, metavar="DIR")

    serve = command("serve", "answer calls")
    serve.add_argument(
        "dialog", type=Path, nargs="?", default=Path(), help="a file, or a site (default: here)"
    )
    serve.add_argument(
        "--listen", default="127.0.0.1:5060", metavar="HOST:PORT", help="default: %(default)s"
    )
    serve.add_argument(
        "--max-calls", type=_call_count, default=20, metavar="N", help="default: %(default)s"
    )

    call = command("call", "place a call, and answer each prompt with the next of the replies")
    call.add_argument("uri", help="such as sip:bank@127.0.0.1:5060")
    for flag, metavar, summary in [
        ("say", "TEXT", "reply in a synthesized voice"),
        ("play", "FILE", "reply with a recording"),
        ("press", "KEYS", "reply with keys"),
    ]:
        call.add_argument(
            f"--{flag}",
            dest="replies",
            action="append",
            type=lambda value, flag=flag: (flag, value),  # type: ignore[misc]
            metavar=metavar,
            help=summary,
        )
    call.add_argument(
        "--silence", dest="replies", action="append_const", const=("silence", ""), help="no reply"
    )
    call.add_argument("--transcribe", action="store_true", help="print the words of each prompt")
    call.add_argument("--record", type=Path, metavar="FILE", help="save what was heard, as WAV")

    recognize = command("recognize", "recognize recordings as a call would")
    recognize.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parse = command("parse", "the same for text")
    parse.add_argument("text", nargs="*", help="default: each line of standard input")
    for either in (recognize, parse):
        either.add_argument("--grammar", required=True, help="a built-in's name, or a file")
        either.add_argument("--json", action="store_true", help="print a line of JSON for each")
    return parser


def main() -> NoReturn:
    options = _parser().parse_args()
    # Our matrices are small, and idle BLAS threads spin on the cores that calls need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        sys.exit(import_module(f"ivr.cli.{options.command}").run(options))
    except SourceError as error:
        sys.exit(str(error))
    except UserError as error:
        sys.exit(f"ivr: {error}")
    except BrokenPipeError:
        os._exit(1)  # the reader has gone, so flushing at exit would fail again
    except OSError as error:
        sys.exit(f"ivr: {error.filename or options.command}: {error.strerror or error}")
    except KeyboardInterrupt:
        sys.exit(130)
