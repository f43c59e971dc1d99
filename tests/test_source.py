from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ivr.errors import SourceError
from ivr.source.document import load_yaml
from ivr.source.text import with_drafts


def test_scalars_stay_as_typed(write):
    document = load_yaml(write("a.yaml", "{yes: no, n: 010, t: 17:00, x: null, f: 1.10}"))
    assert document == {"yes": "no", "n": "010", "t": "17:00", "x": "null", "f": "1.10"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_files_read_the_same(tmp_path, encoding):
    (tmp_path / "a.yaml").write_bytes("say: café\r\nto: b\r\n".encode(encoding))
    document = load_yaml(tmp_path / "a.yaml")
    assert document == {"say": "café", "to": "b"}
    assert (document["to"].place.line, document["to"].place.column) == (2, 5)


def test_anchors_merge(write):
    document = load_yaml(write("a.yaml", "a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}"))
    assert document["b"] == {"x": "1", "y": "3"}


def test_text_pasted_from_a_web_page_reads_the_same(write):
    assert load_yaml(write("a.yaml", "a:\n\xa0\xa0b:\xa0c\n\t\n")) == {"a": {"b": "c"}}


def test_a_draft_stands_in_for_its_file(write):
    path = write("a.yaml", "a: saved")
    with with_drafts({path.resolve(): b"a: draft"}):
        assert load_yaml(path) == {"a": "draft"}
    assert load_yaml(path) == {"a": "saved"}


BOMB = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("```yaml\na: 1\nb: 2", "a.yaml:1:1: this line is Markdown, not YAML; remove it"),
        (
            'a: "b\nc: d',
            "a.yaml:2:5: not valid YAML: found unexpected end of stream; "
            "the quote on line 1 is never closed",
        ),
        ("# nothing", "a.yaml:1:1: the file is empty"),
        ("a: 1\na: 2", "a.yaml:2:1: 'a' appears twice; the first is on line 1"),
        ("a: 1\n---\nb: 2", "a.yaml:3:1: a second document; remove the '---' above"),
        ("a: &x [*x]", "a.yaml:1:8: no anchor &x comes before this"),
        ("[" * 99 + "]" * 99, "a.yaml:1:42: nested more than 40 levels deep"),
        (BOMB, "a.yaml:8:10: the file holds more than 1,000,000 values"),
    ],
    ids=lambda text: text[:12],
)
def test_mistakes(write, text, message):
    with pytest.raises(SourceError) as error:
        load_yaml(write("a.yaml", text))
    assert str(error.value) == message


@given(st.text("ab:-[]{},&*#'\"|>?!<\n\t \x00é", max_size=30))
def test_any_text_loads_or_is_refused_at_a_place(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_text(text)
    with suppress(SourceError):
        assert load_yaml(path).place.path == path
