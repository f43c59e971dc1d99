"""The command line."""

import os
import sys
from argparse import ArgumentParser, Namespace
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

from ivr.errors import SourceError, UserError

COMMANDS = {
    "demo": "start the example, place a real SIP call to it, and print the conversation",
    "init": "write a working site",
    "serve": "answer calls",
    "call": "place a call, and answer each prompt with the next of the replies",
    "check": "report every mistake in a dialog",
    "chat": "type through a dialog",
    "test": "run a dialog's tests",
    "graph": "draw a dialog",
    "schema": "print the JSON Schema of a kind of file, for editors",
    "recognize": "recognize recordings as a call would",
    "parse": "the same for text",
    "phrases": "list what a grammar accepts, and what in it is ambiguous or sounds alike",
    "evaluate": "measure a grammar on labelled recordings or text",
    "adapt": "learn how this site's callers sound, from labelled recordings",
    "calls": "list, show and export the call log",
    "console": "see where callers struggle, and fix it, in a browser",
    "doctor": "say why calls do not arrive, or have no audio",
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _options() -> Namespace:
    parser = _Parser(prog="ivr", description="A self-hosted telephone voice-response system.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if sys.argv[1:2] == [name]:
            module = import_module(f"ivr.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(sys.argv[1:] or ["--help"])


def main() -> NoReturn:
    # Our matrices are small, and idle BLAS threads spin on the cores that calls need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options = _options()
        sys.exit(options.run(options))
    except SourceError as error:
        sys.exit(str(error))
    except UserError as error:
        sys.exit(f"ivr: {error}")
    except BrokenPipeError:
        os._exit(1)  # the reader has gone, so flushing at exit would fail again
    except OSError as error:
        sys.exit(f"ivr: {error.filename}: {error.strerror}" if error.filename else f"ivr: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
