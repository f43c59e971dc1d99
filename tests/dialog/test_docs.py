"""Every YAML example in the tutorial and the reference is checked, and its tests are run."""

import asyncio
import re
import shutil
import textwrap
from pathlib import Path

import pytest

from ivr.call.interpreter import Interpreter
from ivr.dialog.schema import State
from ivr.errors import SourceError
from ivr.evaluation.checking import check
from ivr.evaluation.results import describe
from ivr.evaluation.suite import Suite
from ivr.site.example import examples

DOCS = Path(__file__).parents[2] / "docs"
AROUND = "\n  menu: {hangup: true}\n  nurse: {hangup: true}\n  goodbye: {hangup: true}\n"


def blocks(page):
    for block in re.findall(r"```yaml\n(.*?)```", (DOCS / page).read_text(), re.DOTALL):
        named = re.match(r"# (\S+\.yaml)\n", block)
        yield named and named[1], block


def run_tests(path):
    suite = Suite(Path(path))
    results = asyncio.run(suite.run_typed(Interpreter()))
    assert [result.failure for result in results] == [None] * len(results)
    return "\n".join(describe(suite, results))


def test_the_tutorial_works_at_each_step_and_prints_what_it_shows(write):
    page = (DOCS / "tutorial.md").read_text()
    for name, block in blocks("tutorial.md"):
        write(name, block)
        assert check(Path())[1] == []
    assert run_tests("dialogs/shop.test.yaml") in page

    name, first = next(blocks("tutorial.md"))
    with pytest.raises(SourceError) as error:
        check(write(name, first.replace("goto: hours", "goto: huors")))
    assert str(error.value) in page


def test_the_reference(write):
    shutil.copytree(examples()["utility"] / "audio_prompts", "audio_prompts")
    shutil.copyfile("audio_prompts/es/adios.wav", "audio_prompts/cuenta.wav")
    for name, block in blocks("dialogs.md"):
        if name:
            write(name, block)
    assert check(Path())[1] == []
    run_tests("dialogs/line.test.yaml")
    fragments = [block for name, block in blocks("dialogs.md") if not name]
    assert fragments
    for block in fragments:
        assert check(write("dialogs/part.yaml", f"states:\n{textwrap.indent(block, '  ')}{AROUND}"))


def test_the_reference_names_every_key_of_a_state():
    page = (DOCS / "dialogs.md").read_text()
    keys = [field.alias or name for name, field in State.model_fields.items()]
    assert [key for key in keys if not re.search(rf"`{key}[`:]", page)] == []
