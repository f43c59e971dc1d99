import pytest
from hypothesis import given
from hypothesis import strategies as st

from ivr.telephony.sip import MalformedError, Message, host_of, parameter, uri_of, user_of

INVITE = (
    b"INVITE sip:a@h SIP/2.0\r\nv: SIP/2.0/UDP one;branch=z1,\r\n SIP/2.0/UDP two\r\n"
    b'f: "A; <b>" <sip:+1412;npdi@h;tag=no>;tag=9\r\nt: sip:a@h\r\ni: x\r\nCSEQ: 1 INVITE\r\n'
    b"\r\nbody"
)


def test_compact_folded_and_listed_headers():
    message = Message.parse(INVITE)
    assert message.all("via") == ["SIP/2.0/UDP one;branch=z1", "SIP/2.0/UDP two"]
    assert user_of(uri_of(message.get("from"))) == "+1412"
    assert parameter(message.get("from"), "tag") == "9"
    assert (message.method, message.sequence, message.body) == ("INVITE", 1, b"body")


@pytest.mark.parametrize(
    ("uri", "user", "host"),
    [
        ("sip:%2B1412%23@pbx:5080;user=phone", "+1412#", "pbx:5080"),
        ("tel:+1412;phone-context=x", "+1412", ""),
        ("sip:pbx?X-A=b", "", "pbx"),
        ("SIP:Jos%C3%A9@pbx", "José", "pbx"),
    ],
)
def test_the_parts_of_a_uri(uri, user, host):
    assert (user_of(uri), host_of(uri)) == (user, host)


def test_a_response_keeps_the_vias_and_gains_a_tag():
    response = Message.parse(bytes(Message.parse(INVITE).response("486 Busy Here", "t1")))
    assert (response.status, response.method, len(response.all("via"))) == (486, "INVITE", 2)
    assert parameter(response.get("to"), "tag") == "t1"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"SIP/2.0\r", b"HTTP/1.1\r", "not a SIP request or response"),
        (b"i: x\r\n", b"", "no call-id header"),
        (b"i: x", b"i: x\nInjected: y", "a bad header line"),
        (b"1 INVITE", b"INVITE", "a bad CSeq header"),
    ],
)
def test_malformed(old, new, cause):
    with pytest.raises(MalformedError, match=cause):
        Message.parse(INVITE.replace(old, new))


@given(st.integers(0, len(INVITE)), st.integers(0, 9), st.binary(max_size=6))
def test_a_damaged_message_is_refused_or_survives_a_round_trip(at, cut, junk):
    try:
        message = Message.parse(INVITE[:at] + junk + INVITE[at + cut :])
    except MalformedError:
        return
    assert Message.parse(bytes(message)) == message
