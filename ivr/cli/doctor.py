import asyncio
import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ivr.caller.doctor import examine
from ivr.caller.echo import echo_test
from ivr.site.site import load_site


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dialog", type=Path, nargs="?", default=Path(), help="a file, or a site (default: here)"
    )
    parser.add_argument("--listen", metavar="HOST:PORT", help="if `ivr serve` is given one")
    parser.add_argument(
        "--wait",
        type=float,
        metavar="SECONDS",
        help="with the server stopped, wait for one real call and echo it",
    )


def run(options: Namespace) -> bool:
    logging.basicConfig(format="log      %(message)s", level=logging.INFO)
    config = load_site(options.dialog).config
    config = config.model_copy(update={"listen": options.listen or config.listen})

    async def report() -> bool:
        failed = False
        async for finding in echo_test(config, options.wait) if options.wait else examine(config):
            print(finding, flush=True)
            failed |= finding.level == "problem"
        return failed

    return asyncio.run(report())
