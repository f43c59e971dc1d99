import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ivr.call.interpreter import Interpreter
from ivr.evaluation.report import evaluate
from ivr.site.grammars import load_grammar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "cases", type=Path, nargs="?", help="a CSV with the columns audio or text, and value"
    )
    parser.add_argument("--grammar", required=True, help="a built-in's name, or a file")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument(
        "--misroute",
        type=float,
        default=5,
        metavar="PERCENT",
        help="for a router, find the threshold that misroutes no more (default: 5)",
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the threshold's trade-off")


def run(options: Namespace) -> None:
    grammar, interpreter = load_grammar(options.grammar), Interpreter()
    report = evaluate(grammar, options.cases, interpreter, options.misroute / 100)
    print(json.dumps(report.as_json()) if options.json else "\n".join(report.lines()))
    if options.plot:
        from ivr.evaluation.plot import plot_thresholds  # slow to import

        plot_thresholds(report.score, options.grammar, options.plot)
