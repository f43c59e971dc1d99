"""The results of dialog tests, for people and for CI."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from ivr.evaluation.suite import Result, Suite


def describe(suite: Suite, results: list[Result]) -> Iterator[str]:
    yield str(suite.path)
    for result in results:
        yield f"  {'FAIL' if result.failure else 'ok  '}  {result.name}"
        if result.failure:
            yield from (f"          {line}" for line in result.transcript)
            yield f"        {result.failure}"
    failed = sum(bool(result.failure) for result in results)
    yield f"{len(results) - failed} passed, {failed} failed"
    states, missed = len(suite.site.dialogs["else"].graph.states), suite.unvisited(results)
    covered = states - len(missed)
    line = f"state coverage: {covered} of {states} ({100 * covered // states}%)"
    yield line + (f"; not visited: {', '.join(missed)}" if missed else "")


def write_junit(path: Path, outcomes: list[tuple[Suite, list[Result]]]) -> None:
    root = Element("testsuites")
    for suite, results in outcomes:
        failures = sum(bool(result.failure) for result in results)
        counts = {"tests": str(len(results)), "failures": str(failures), "errors": "0"}
        parent = SubElement(root, "testsuite", counts, name=_legal(str(suite.path)))
        for result in results:
            case = SubElement(
                parent, "testcase", name=_legal(result.name), time=f"{result.seconds:.3f}"
            )
            case.set("classname", _legal(suite.site.dialogs["else"].name))
            if result.failure:
                failure = SubElement(case, "failure", message=_legal(result.failure))
                failure.text = _legal("\n".join(result.transcript))
    indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree(root).write(path, "utf-8", xml_declaration=True)


def _legal(text: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return re.sub(r"[\x00-\x08\x0b-\x1f]", "?", text)
