"""Values on their way out: read aloud, put in URLs and headers, dialled, and masked."""

from datetime import date
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ivr.dialog import readout
from ivr.dialog.prompts import written
from ivr.dialog.redaction import Redactor
from ivr.grammar import builtin
from ivr.site.site import load_site
from ivr.voice import clips
from tests.dialog.talk import Talk, talk_to

CARD = "4111111111111111"


def saying(write, template, value=None):
    dialog = f"""
        states:
          get: {{http: "http://127.0.0.1/", save: x, goto: say}}
          say:
            hangup: true
            say: >-
              {template}
        """
    return talk_to(write("d.yaml", dialog)).gets(value)


@pytest.mark.parametrize(
    ("template", "value", "words"),
    [
        (
            "{{ x | money }}",
            "1,234.5",
            "one thousand two hundred thirty four dollars and fifty cents",
        ),
        ("{{ x | money }}", 0.01, "one cent"),
        ("{{ x | money }}", -1, "minus one dollar"),
        ("{{ x | money('euro') }}", 0, "zero euros"),
        ("{{ x | date }}", "2027-03-03T09:00:00", "Wednesday, March third"),
        ("{{ x }}", "1968-06-18", "June eighteenth, nineteen sixty eight"),
        ("{{ x | time }}", "2027-03-03T09:05:00", "nine oh five AM"),
        ("{{ x }}", "00:30", "twelve thirty AM"),
        ("{{ x | digits }}", "412-555-0100", "four one two, five five five, zero one zero zero"),
        ("{{ x | spell }}", "w2b", "W, two, B"),
        ("{{ x }} or {{ x | ordinal }}", 21, "twenty one or twenty first"),
        ("{{ x }}", 100.0, "one hundred"),
        (
            "{{ x.items }}, {{ x.first_name }}",
            {"items": 2.5, "First Name": "Al"},
            "two point five, Al",
        ),
        ("{% for a in x %}{{ a }}; {% endfor %}", ["{{ 1 }}", None, True], "{{ 1 }}; yes;"),
    ],
)
def test_values_are_read_out(write, template, value, words):
    assert saying(write, template, value).prompt == words


@given(
    st.decimals("0.01", "999999.99", places=2),
    st.dates(date(1920, 1, 1), date(2099, 1, 1)),
    st.times(),
)
def test_read_outs_are_made_of_clips_and_mean_what_they_were(amount, day, time):
    said = [
        readout.money(amount),
        readout.date(day, date(1800, 1, 1)),
        readout.time(f"{time:%H:%M}"),
    ]
    ready = dict.fromkeys(readout.vocabulary(), b"..")
    assert all(clips.join(words, ready) for words in [*said, readout.spell(f"{amount}az"), "012"])
    assert builtin.load("currency").parse(said[0])[0] == f"{amount:.2f}"
    assert builtin.load("time").parse(said[2])[0] == f"{time:%H:%M}"


@pytest.mark.parametrize(
    ("template", "value", "cause"),
    [
        ("{{ x * 999999999 }}", "a", "arithmetic needs numbers; use | int or | float"),
        ("{{ x % 1 }}", "%999999999d", "arithmetic needs numbers; use | int or | float"),
        ("{{ x | replace('a', x) }}", "a" * 9999, "a value is too large"),
        ("{{ x.ljust(999999999) }}", "a", "is not safely callable"),
        ("{{ x.__class__ }}", "a", "is unsafe."),
        ("{{ x }}", "a " * 9999, "it gives more than 5,000 characters to say"),
        ("{{ x | money }}", "1e999999", "the number is out of range"),
        (
            "{% for a in x %}{% for b in x %}{% endfor %}{% endfor %}",
            "a" * 9999,
            "its loops go round more than 10,000 times",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_runaway_template_ends_the_call_with_an_apology(write, template, value, cause):
    talk = saying(write, template, value)
    assert talk.action.fault.endswith(cause)
    assert talk.prompt.startswith("Sorry")


def test_a_value_that_doubles_for_ever_is_stopped(write):
    dialog = """
        states:
          a: {set: {x: [a]}, goto: b}
          b: {set: {x: "{{ [x, x] }}"}, goto: [{if: x, goto: b}, {goto: c}]}
          c: {hangup: true}
        """
    assert talk_to(write("d.yaml", dialog)).action.fault.endswith("a value is too large")


def test_answers_compare_and_count_as_numbers(write):
    dialog = """
        states:
          a:
            ask: How much?
            grammar: currency
            save: x
            goto: [{if: x > 100 and not nobody.here, goto: b}]
          b: {forget: nobody, set: {nobody: 1}, say: "{{ (x * 2) | money }}", hangup: true}
        """
    talk = talk_to(write("d.yaml", dialog))
    assert talk.says("twenty dollars").state == "a"
    assert talk.says("two hundred dollars").prompt == "four hundred dollars"


@pytest.fixture(scope="module")
def sending(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sending")
    (folder / "ivr.yaml").write_text(
        "settings: {api: 'http://127.0.0.1:8/v1'}\nsecrets: {key: a&b/c=d}\n"
        "destinations: {staff: {uri: 'sip:{number}@pbx', allow: ['[0-4]XXX', +1NXX]}}"
    )
    (folder / "d.yaml").write_text("""
        states:
          a:
            http:
              url: "{{ settings.api }}/{{ call.from }}/x?q={{ call.from }}&k={{ secrets.key }}"
              headers: {X-From: "<{{ call.from }}>"}
              json: {from: "{{ call.from }}", n: 5, id: 010, quoted: "5", ok: true}
            goto: b
          b:
            transfer:
              to: staff
              number: "{{ call.from }}"
              ring: 9s
              caller_id: "{{ call.from }}"
              headers: {X-Who: "{{ call.from }}"}
            failed: {not_allowed: c}
          c: {hangup: true}
        """)
    return load_site(folder / "d.yaml")


@given(
    st.text(max_size=12)
    | st.sampled_from(["..", "../a", "a\r\nB: c", "1000@evil", "1000\n", "١٢٣٤"])
)
def test_what_a_caller_sends_stays_text(sending, caller):
    talk = Talk(sending, caller)
    request = talk.action.request
    url = urlsplit(request.url)
    assert url.netloc == "127.0.0.1:8"
    assert [*map(unquote, url.path.split("/"))] == ["", "v1", caller, "x"]
    assert ".." not in url.path.split("/")
    assert parse_qs(url.query, keep_blank_values=True) == {"q": [caller], "k": ["a&b/c=d"]}
    assert request.headers["X-From"].isascii()
    assert request.headers["X-From"].isprintable()
    assert request.json == {"from": caller, "n": 5, "id": "010", "quoted": "5", "ok": True}
    assert request.method == "POST"
    if talk.gets(None).state == "b":
        assert talk.action.uri.removeprefix("sip:").removesuffix("@pbx").lstrip("+").isdigit()


@pytest.mark.parametrize(
    ("number", "uri"),
    [
        ("4999", "sip:4999@pbx"),
        ("+1 412", "sip:+1412@pbx"),
        ("5000", None),
        ("10000", None),
        ("1000\n", None),
        ("1000;x", None),
    ],
)
def test_only_allowed_numbers_are_dialled(sending, number, uri):
    assert getattr(Talk(sending, number).gets(None).action, "uri", None) == uri


PAYMENT = """
states:
  card: {ask: Card?, grammar: creditcard, save: card, confirm: always, goto: born}
  born: {ask: Born?, grammar: date, save: born, secret: true, goto: copy}
  copy:
    set: {tail: "{{ card[-2:] }}", name: Pat}
    http: "http://127.0.0.1/{{ card }}?born={{ born }}"
    save: echo
    goto: tell
  tell:
    say: ["Ends {{ tail }}.", "Born {{ echo.born | date }}.", "Hello {{ name }}."]
    ask: More?
    grammar: boolean
    goto: broken
  broken: {say: "{{ echo[tail] }}", hangup: true}
"""


def test_a_secret_and_all_that_is_made_of_it_is_masked(write):
    talk = talk_to(write("d.yaml", PAYMENT))
    assert talk.action.secret
    assert written(talk.says(CARD).action.prompt) == "I heard, [secret]. Is that right?"
    assert talk.action.secret
    assert CARD in talk.prompt
    assert CARD not in repr(talk.action)
    talk.says("yes").says("June eighteenth nineteen sixty eight")
    assert talk.session.redact(talk.action.request.url) == "[secret]"
    talk.gets({"born": "1968-06-18"})
    assert written(talk.action.prompt) == "Ends [secret]. Born [secret]. Hello Pat. More?"
    assert not any(part.fixed for part in talk.action.prompt if part.secret)
    assert talk.says("yes").action.fault == "d.yaml:14:17: a template that reads a secret failed"
    assert talk.session.confirmed == ()


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"/pay/{CARD}?n=20", "/pay/[secret]?n=20"),
        ("4111-1111 1111.1111", "[secret]"),
        ("it is four one one one, one one", "it is [secret]"),
        ("ending 1111", "ending [secret]"),
        ("pin=0731, or oh seven three one.", "pin=[secret], or [secret]."),
        ("Bearers3%2Fcr%20et!", "Bearer[secret]!"),
        ("W, two, B and w2b", "[secret] and [secret]"),
        ("press one, or 20", "press one, or 20"),
    ],
)
def test_secrets_are_found_however_they_are_written(text, masked):
    redact = Redactor()
    redact.add({"card": CARD, "others": ["0731", "s3/cr et", "W2B", "1"]})
    assert redact(text) == masked
