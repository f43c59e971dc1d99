import asyncio
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ivr.call.interpreter import Interpreter
from ivr.errors import UserError
from ivr.evaluation.results import describe, write_junit
from ivr.evaluation.suite import Suite
from ivr.evaluation.testfile import test_files


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        type=Path,
        nargs="*",
        default=[Path()],
        metavar="DIALOG",
        help="a dialog, its test file, or a site (default: here)",
    )
    parser.add_argument("--audio", action="store_true", help="place real calls, and speak")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML")


def run(options: Namespace) -> int:
    suites = [Suite(file) for path in options.paths for file in test_files(path)]
    if not suites:
        raise UserError("no tests; those of dialogs/NAME.yaml go in dialogs/NAME.test.yaml")
    outcomes, interpreter = [], Interpreter()
    for suite in suites:
        if options.audio:
            from ivr.evaluation.spoken import run_spoken  # slow to import

            results = run_spoken(suite)
        else:
            results = asyncio.run(suite.run_typed(interpreter))
        print("\n".join(describe(suite, results)), flush=True)
        outcomes.append((suite, results))
    if options.junit:
        write_junit(options.junit, outcomes)
    return int(any(result.failure for _, results in outcomes for result in results))
