"""The administrator's commands, run on the examples."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from ivr.site.example import examples
from tests.processes import ivr

TESTED = """
destinations: {desk: "sip:desk@127.0.0.1:9"}
states:
  menu:
    ask: Sales or support?
    choices: [{phrases: sales, key: 1, goto: number}, {phrases: support, key: 2, goto: desk}]
  number: {ask: Number?, grammar: "digits?length=3", save: number, goto: send}
  send: {http: {url: "http://127.0.0.1:9/n", json: {n: "{{ number }}"}}, save: r, goto: tell}
  tell: {say: "You owe {{ r.owed | money }}.", hangup: true}
  desk: {transfer: {to: desk, ring: 9s}, failed: {busy: message}}
  message: {say: Speak., record: {max: 2s}, goto: bye}
  bye: {hangup: true}
"""


@pytest.mark.parametrize("name", examples())
def test_each_example_is_written_checks_clean_and_passes_its_tests(tmp_path, models, name):
    assert ivr("init", tmp_path, "--example", name).returncode == 0
    checked, tested = ivr("check", cwd=tmp_path), ivr("test", cwd=tmp_path)
    assert (checked.returncode, checked.stderr) == (0, "")
    assert tested.returncode == 0, tested.stdout + tested.stderr


@contextmanager
def backend(name, folder):
    command = [sys.executable, examples()[name] / "backend.py", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder) as process:
        try:
            yield {**os.environ, f"{name.upper()}_API": process.stdout.readline().strip()}
        finally:
            process.terminate()


def test_chat_books_at_the_clinics_own_backend(tmp_path):
    lines = "1\n\n123456\nJune 18 1968\ndoctor chen tomorrow at 3 pm\nyes\n2\n"
    with backend("clinic", tmp_path) as env:
        chat = ivr("chat", examples()["clinic"], "--at", "2027-03-02 10:00", input=lines, env=env)
    assert "ivr: Sorry, I didn't hear anything." in chat.stdout
    assert "You're booked for Wednesday, March third, at ten AM." in chat.stdout


def test_chat_pays_at_the_utilitys_own_backend(tmp_path):
    lines = "pay my bill\n20481632\n$20\n4111 1111 1111 1111\n1229\n737\nyes\n"
    with backend("utility", tmp_path) as env:
        chat = ivr("chat", examples()["utility"], input=lines, env=env)
    assert "Your confirmation code is K, seven, Q, two." in chat.stdout
    assert "20481632" not in chat.stdout


def test_failures_name_their_line_and_go_to_junit(write):
    write("d.yaml", TESTED)
    tests = """
        http: {POST /n: {json: {owed: 5}}}
        tests:
          - {name: good, steps: [press: "1123#", expect: {prompt: five dollars, ended: true}]}
          - {name: state, steps: [says: sales, expect: {state: desk}]}
          - {name: prompt, steps: [expect: {prompt: sale}]}
          - {name: sent, steps: [press: 1123, expect: {request: {url: /n, json: {n: 124}}}]}
          - {name: late, steps: [says: support, silence]}
          - {name: broken, http: {/n: 200}, steps: [press: 1123]}
        """
    write("d.test.yaml", tests)
    result = ivr("test", "d.yaml", "--junit", "out/junit.xml")
    assert result.returncode == 1
    assert "state coverage: 5 of 7 (71%); not visited: message, bye" in result.stdout
    assert [
        failure.get("message") for failure in ElementTree.parse("out/junit.xml").iter("failure")
    ] == [
        "d.test.yaml:4:56: expected state 'desk', but it is 'number'",
        "d.test.yaml:5:45: expected to hear 'sale', but heard 'Sales or support?'",
        'd.test.yaml:6:63: expected it to send {"n": "124"}, but it sent {"n": "123"}',
        "d.test.yaml:7:41: the call has already ended, in state 'desk'",
        "d.test.yaml:8:12: the dialog could not go on: "
        "d.yaml:8:15: in the template: 'None' has no attribute 'owed'",
    ]


def test_an_unmocked_backend_call_fails_the_test(write):
    write("d.yaml", TESTED)
    write("d.test.yaml", yaml.safe_dump({"tests": [{"name": "a", "steps": [{"press": "1012"}]}]}))
    result = ivr("test", "d.test.yaml")
    assert result.returncode == 1
    assert "nothing under `http` answers POST http://127.0.0.1:9/n" in result.stdout


def test_the_same_tests_run_as_real_calls(write, models):
    write("d.yaml", TESTED)
    tests = """
        http: {POST /n: {json: {owed: 5}}}
        tests:
          - {name: keys, steps: [press: 1, press: 123, expect: {prompt: five dollars, ended: true}]}
          - {name: through, steps: [says: support, expect: {transferred: desk}]}
          - name: busy
            transfers: {desk: busy}
            steps: [press: 2, expect: {state: message}, hangup]
          - {name: wrong, steps: [press: 1, expect: {state: desk}]}
        """
    write("d.test.yaml", tests)
    result = ivr("test", "--audio", "d.yaml", timeout=300)
    assert "  ok    keys\n  ok    through\n  ok    busy\n  FAIL  wrong" in result.stdout, result


def test_check_loads_no_model_and_knows_a_shared_flows_variables(write):
    write("dialogs/tell.yaml", "states: {a: {say: '{{ x }}', return: done}, lost: {return: done}}")
    write(
        "dialogs/d.yaml",
        "states: {a: {set: {x: 1}, dialog: tell.yaml, goto: b}, b: {hangup: true}}",
    )
    result = ivr("check", "dialogs/tell.yaml", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert result.returncode == 0
    assert "dialogs/tell.yaml:1:45: warning: nothing leads to state 'lost'" in result.stderr
    assert " jinja2\n" in result.stderr
    assert not any(name in result.stderr for name in ("numpy", "onnxruntime", "ivr.models"))


def test_check_takes_any_file_of_a_site(write):
    write("dialogs/d.yaml", "states: {a: {hangup: true}}")
    write("dialogs/g.yaml", "phrases: ['(a']")
    write("ivr.yaml", "timezone: UTC")
    assert ivr("check", "ivr.yaml").stdout == "ivr.yaml: ok, 1 state\n"
    assert (
        ivr("check", "dialogs/g.yaml").stderr
        == "dialogs/g.yaml:1:11: '(' is never closed in '(a'\n"
    )


def test_the_graph_as_data(write):
    graph = json.loads(ivr("graph", write("d.yaml", TESTED), "--format", "json").stdout)
    edges = [(e["source"], e["target"], e["kind"], e["label"]) for e in graph["edges"]]
    assert ("menu", "number", "goto", "sales") in edges
    assert ("desk", "message", "failed", "busy") in edges
    assert 's0 -->|"sales"| s1' in ivr("graph", "d.yaml", "--format", "mermaid").stdout


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_the_graph_as_a_picture(tmp_path):
    assert ivr("graph", examples()["utility"], "-o", tmp_path / "g.svg").returncode == 0
    assert "identify/is_it_you" in (tmp_path / "g.svg").read_text()


def test_the_schemas_take_the_examples_and_refuse_a_wrong_key():
    jsonschema = pytest.importorskip("jsonschema")
    kinds = {
        "dialog": "dialogs/*[!t].yaml",
        "test": "dialogs/*.test.yaml",
        "site": "ivr.yaml",
        "grammar": "grammars/*.yaml",
    }
    for kind, pattern in kinds.items():
        validator = jsonschema.Draft202012Validator(json.loads(ivr("schema", kind).stdout))
        paths = [path for site in examples().values() for path in site.glob(pattern)]
        assert paths
        for path in paths:
            document = json.loads(json.dumps(yaml.safe_load(Path(path).read_bytes()), default=str))
            validator.validate(document)
            assert not validator.is_valid({**document, "stats": {}})
