from argparse import ArgumentParser, Namespace
from pathlib import Path

from ivr.dialog.drawing import FORMATS, draw, save
from ivr.site.site import load_site


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dialog", type=Path, nargs="?", default=Path(), help="a file, or a site (default: here)"
    )
    parser.add_argument("--format", choices=FORMATS, help="default: dot, for Graphviz")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="an .svg, .png or .pdf needs Graphviz"
    )


def run(options: Namespace) -> None:
    graph = load_site(options.dialog).dialogs["else"].graph
    if options.output:
        save(graph, options.output, options.format)
    else:
        print(draw(graph, options.format or "dot"), end="")
