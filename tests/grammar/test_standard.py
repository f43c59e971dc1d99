from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ivr.errors import UserError
from ivr.grammar.answer import match_keys
from ivr.grammar.automaton import FINAL
from ivr.grammar.loader import load_grammar

ABNF = "#ABNF 1.0 UTF-8;\nlanguage en-US;\nroot $r;\n"
XML = '<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0" xml:lang="en" root="r">'
TRIPS = {
    "trip.gram": ABNF
    + """tag-format <semantics/1.0>;
    $r = [please] to $<city.grxml> {out.city = rules.r} [for $n {out.seats = rules.n}];
    $n = /2/ one {out = 1} | two {out = 2} | (a pair)!en {out = 1 + 1};""",
    "trip.grxml": XML
    + """<rule id="r"><item repeat="0-1">please</item> to <ruleref uri="city.grxml#r"/>
    <tag>out.city=rules.latest();</tag><item repeat="0-1">for <one-of>
    <item weight="2">one<tag>out.seats=1</tag></item><item>two<tag>out.seats=2</tag></item>
    </one-of></item></rule></grammar>""",
}
CITY = """<rule id="r" scope="public"><one-of><item>"New York"<tag>out="NYC"</tag></item>
<item>Boston</item></one-of></rule></grammar>"""


def value(name, text):
    return next(iter(load_grammar(name).parse(text)), None)


@pytest.mark.parametrize("name", TRIPS)
def test_srgs_with_references_and_semantics(write, name):
    write("city.grxml", XML + CITY)
    write(name, TRIPS[name])
    assert value(name, "please to new york for two") == {"city": "NYC", "seats": 2}
    assert value(name, "to Boston") == {"city": "boston"}
    assert value(name, "to Paris") is None


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('out["a b"] = rules["n"] /* quoted */', {"a b": "5"}),
        ("out = parseInt(rules.n, 10) * 2 - Number('.5')", 9.5),
        ("out = new Array(); out.push(rules.n); out.push(1)", ["5", 1]),
        ("out = 0; out += rules.n; out = [out, (1 + 1).toString()]", ["05", "2"]),
        ("$.first = $n; $.last = $$", {"first": "5", "last": "5"}),
    ],
)
def test_scripts_as_voicexml_grammars_write_them(write, script, expected):
    write("g.gram", f"{ABNF}$r = $n {{{script}}}; $n = five {{5}};")
    assert value("g.gram", "five") == expected


def test_lines_that_end_in_a_lone_carriage_return(write):
    write("g.gram", f"{ABNF}// a comment\n$r = tea;".replace("\n", "\r"))
    assert value("g.gram", "tea") == "tea"


def test_jsgf_with_an_import(write):
    write("colours.jsgf", "#JSGF V1.0;\ngrammar colours;\npublic <colour> = red {R} | blue {B};")
    main = "grammar m;\nimport <colours.*>;\npublic <m> = very* <colour> <NULL> | none+;"
    write("main.gram", f"#JSGF V1.0;\n{main}")
    assert value("main.gram", "very very blue") == "B"
    assert value("main.gram", "none none") == "none none"


def test_viavoice(write):
    rules = '<polite> = please .\n<question> = where is it:"where" | when+ . // a comment'
    write("v.bnf", f"<request> = <polite>? <question> | start over .\n{rules}")
    assert value("v.bnf", "please where is it") == "where"
    assert value("v.bnf", "start over") == "start over"
    assert value("v.bnf#polite", "please") == "please"


def test_dtmf_mode_and_builtin_references(write):
    write("k.gram", '#ABNF 1.0;\nmode dtmf;\npublic $r = "*" (1 | 2)<2> | $<builtin:dtmf/boolean>;')
    assert match_keys([load_grammar("k.gram")], "*21").match.value == "*21"
    assert match_keys([load_grammar("k.gram")], "2").match.value == "no"


@pytest.mark.parametrize(
    "rules",
    [
        "$r = $d {out = rules.d} | $d $r {out = rules.d + rules.r};",
        "$r = $d {out = rules.d} | $r $d {out = rules.r + rules.d};",
        "$r = $d {out = rules.d} [$s {out += rules.s}]; $s = $r;",
    ],
    ids=["right", "left", "mutual"],
)
def test_finite_state_recursion(write, rules):
    grammar = load_grammar(str(write("g.gram", f"{ABNF}{rules} $d = one {{1}} | two {{2}};")))
    assert grammar.parse("one two two") == ["122"]
    assert FINAL in grammar.spoken.automaton.after(("one", "two", "two"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_as_windows_saves_it(write, tmp_path, encoding):
    (tmp_path / "g.gram").write_bytes(f"{ABNF}$r = café;".replace("\n", "\r\n").encode(encoding))
    assert value("g.gram", "cafe") == "cafe"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("$r = a $r b | c;", "4:1: rule 'r' has itself in its middle, which is not finite-state"),
        ("$r = $citty; $city = x;", "4:6: unknown rule 'citty'; did you mean 'city'?"),
        ("$r = a\n$s = b;", "5:4: unexpected '='; does the rule before end with ';'?"),
        (
            "$r = $city {out = rules.citty}; $city = x;",
            "4:12: in the tags of 'r': unknown rule 'citty'; did you mean 'city'?",
        ),
        ("$r = a<3-1>;", "4:7: a repeat is written as 3, 1-3 or 1-, not as '3-1'"),
        ("$r = $<gone.gram>;", "4:7: there is no grammar file gone.gram"),
        (
            "$r = $<http://127.0.0.1/g.gram>;",
            "4:7: http://127.0.0.1/g.gram is remote, and is never fetched;"
            " save it beside this file",
        ),
        (
            "$r = a {out = alert(1)};",
            "4:8: cannot use the script 'out = alert(1)': tags may be literal text, and assignments"
            ' such as out="x" or out.city=rules.city',
        ),
    ],
)
def test_refusals(write, rules, message):
    with pytest.raises(UserError) as error:
        load_grammar(str(write("g.gram", ABNF + rules)))
    assert str(error.value) == f"g.gram:{message}"


def test_a_grammar_too_large_to_expand_is_refused(write):
    with pytest.raises(UserError, match=r"g\.gram:1:1: the grammar is too large"):
        load_grammar(str(write("g.gram", ABNF + "$r = ((a<1000>)<1000>)<1000>;")))


def test_xml_reads_no_other_file(write, tmp_path):
    write("private.txt", "hidden")
    doctype = f'<!DOCTYPE grammar [<!ENTITY x SYSTEM "{tmp_path}/private.txt">]>'
    with pytest.raises(UserError, match="not valid XML"):
        load_grammar(str(write("g.grxml", f'{doctype}{XML}<rule id="r">&x;</rule></grammar>')))


PIECES = "a b $r $s $NULL $VOID $GARBAGE ( ) [ ] | /2/ <0-2> <1-> {x} {out=rules.r} ; $s="


@given(st.lists(st.sampled_from(PIECES.split()), max_size=12))
def test_any_abnf_parses_text_or_is_refused(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.gram"
    path.write_text(f"{ABNF}$r = {' '.join(pieces)};")
    with suppress(UserError):
        language = load_grammar(str(path)).spoken
        for words in ("a",), ("a", "b"), ("a", "a", "a"):
            assert bool(language.values(words)) == (FINAL in language.automaton.after(words))
